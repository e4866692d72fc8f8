// Records how a rank comes to end. heddle blames the program for no ending without that evidence.
#pragma once

#include <mpi.h>

namespace heddle::watch {

// After MPI_Init. Each ending still takes the course that it would have taken.
void watch_for_death();
// A window does not inherit the error handler of its communicator.
void watch_for_errors(MPI_Win window);

}  // namespace heddle::watch
