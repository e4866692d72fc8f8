heddle_part(model FOLDERS machines strategies USES heddle_core Boost::context rt)

# Every step passes through all of these, so they are compiled as one, where calls can be inlined.
set_target_properties(heddle_model PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(actor.cpp engine.cpp scene.cpp spins.cpp spin_audit.cpp machines/sc.cpp
  PROPERTIES UNITY_GROUP steps)
set_source_files_properties(machines/gpu_causality.cpp machines/gpu_memory.cpp
  PROPERTIES UNITY_GROUP scoped_memory)
target_compile_options(heddle_model PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
