heddle_part(threads USES heddle_common)
