heddle_part(threaded USES heddle_native)
