heddle_part(litmus USES heddle_traces heddle_checker heddle_model)
