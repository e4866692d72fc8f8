// Decides whether a search by graph lets a spin repeat its tries often enough.
//
// A try that changes memory and changes it back, such as an add that is undone, can fail without
// end. So its actor is held once it has repeated one a few times. That loses nothing if some such
// try made no difference: the execution without it is searched too, and there the actor has a try
// left. A try made no difference if all others take the same steps without it, and reach the same
// state.
#pragma once

#include "model/search/search.hpp"

namespace heddle::model {

// The engine is paused, and each actor that could move is held. It then runs other executions.
bool has_a_needless_try(Engine& engine, Guard& guard);

}  // namespace heddle::model
