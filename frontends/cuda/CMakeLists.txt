heddle_part(kernels FOLDERS api ptx USES heddle_threaded Boost::headers)
