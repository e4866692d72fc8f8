heddle_part(cuda USES heddle_host)
