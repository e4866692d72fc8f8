heddle_part(verbs USES heddle_host)
