// A program with a main, as something that a machine can explore.
#pragma once

#include <memory>

#include "frontends/threads/runtime.hpp"

namespace heddle::threads {

// Its constructors and main run in each execution. `runtime` must outlive it. `layout` is empty,
// or that of a trace which is to be replayed.
std::unique_ptr<Program> program_of(Runtime& runtime, native::Main main, std::span<char*> arguments,
                                    Origin origin, const Layout& layout);

}  // namespace heddle::threads
