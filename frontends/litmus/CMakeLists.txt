heddle_part(litmus COLD USES heddle_runtime)
