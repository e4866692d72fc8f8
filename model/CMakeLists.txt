heddle_part(model FOLDERS machines strategies USES heddle_core Boost::context rt)
