heddle_part(report USES heddle_core)
