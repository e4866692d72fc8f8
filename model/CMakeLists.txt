heddle_part(model FOLDERS engine machines search USES heddle_runtime Boost::context rt)
target_compile_options(heddle_model PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
