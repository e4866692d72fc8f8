// How the program's calls of MPI reach the stand-in.
#pragma once

#include <vector>

#include "frontends/mpi/calls/modules.hpp"
#include "frontends/native/image.hpp"

namespace heddle::mpi::standin {

// Redirects each call of MPI in the program, and in MPI's Fortran bindings. Gives the modules whose
// variables each rank must have for itself.
std::vector<calls::LoadedModule> take_over_calls(const native::Image& image);

// Whether the program has read input or drawn a random number, since this was last asked.
bool has_changed_hidden_state();

// On the stack of the stand-in. `frame` is what an entry has left on the rank's own.
Word make_call(Word frame);

// A wrapper that `watch` has too, or else one of the stand-in's own, or else null. `name` lacks the
// "MPI_".
void* replacement_for(const std::string& name);

}  // namespace heddle::mpi::standin
