heddle_part(litmus USES heddle_runtime)
