heddle_part(probe USES heddle_runtime)
