// Describes MPI datatypes to the journal. The caller holds the log's mutex.
#pragma once

#include <mpi.h>

#include "stress/watch/preload/log.hpp"

namespace heddle::watch {

// The journal gets each description once.
const Datatype& describe(MPI_Datatype type);

// Its handle may come back as another type's.
void forget(MPI_Datatype type);

}  // namespace heddle::watch
