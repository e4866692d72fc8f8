// Hears a program report that it has run out of memory, space or descriptors. Its errno would not
// do: perror and Fortran's run-time library have overwritten that by the time it exits.
#pragma once

namespace heddle::watch {

// After MPI_Init, in which a library may report a shortage that it then does without.
void listen_for_shortages();

// As an errno, the last that was reported outside MPI's calls, or 0. Safe in a signal handler.
int reported_shortage();

}  // namespace heddle::watch
