heddle_part(probe USES heddle_core)
