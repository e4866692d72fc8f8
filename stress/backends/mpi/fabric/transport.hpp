// Which of its transports the MPI library uses.
#pragma once

#include <mpi.h>

#include "core/trace.hpp"

namespace heddle::mpi {

// Before MPI_Init. If all ranks are on one host, it makes those choices for Open MPI that neither
// the user nor the site has made. On several hosts it changes nothing.
void choose_for_one_host();

// After MPI_Init: what this rank was asked to use, and what it has chosen for messages.
Facts transport_facts();
// What serves a window.
Facts transport_facts(MPI_Win window);

}  // namespace heddle::mpi
