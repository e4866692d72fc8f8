heddle_part(model FOLDERS engine machines machines/weak search USES heddle_runtime absl::flat_hash_set Boost::context rt)
target_compile_options(heddle_model PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
