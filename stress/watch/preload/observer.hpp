// Hears from the hooks of a program that `heddle build` has made, and from the heap.
#pragma once

namespace heddle::watch {

// Whether this process has the hooks.
bool is_observing();

}  // namespace heddle::watch
