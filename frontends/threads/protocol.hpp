// A protocol that holds existing code, such as a library's queue, as something that a machine can
// explore. It is constructed anew in each execution, and its operations run as a program's threads
// do.
#pragma once

#include <memory>

#include "frontends/threads/runtime.hpp"
#include "runtime/subject.hpp"

namespace heddle::threads {

// `runtime` must outlive it. `recorded` is the layout of a trace that is to be replayed, or null.
std::unique_ptr<Program> program_of(Runtime& runtime, const Subject& subject,
                                    const Layout* recorded);

}  // namespace heddle::threads
