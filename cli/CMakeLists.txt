# heddle::main is the whole command line. Link it with your protocols to get a heddle of your own.
heddle_part(main FOLDERS commands
  USES heddle_campaign heddle_model heddle_mpi heddle_threads heddle_cuda heddle_verbs
       heddle_probe heddle_report CLI11::CLI11)
add_library(heddle::main ALIAS heddle_main)

add_executable(heddle $<TARGET_OBJECTS:heddle_protocols>)
target_link_libraries(heddle PRIVATE heddle::main)
