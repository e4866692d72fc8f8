// The hooks of plain loads and stores again, as copies that each instrumented module has to itself.
// Under `watch` nearly all accesses are passed over, and a call into another library costs more
// than that test does.
#include "frontends/native/hooks/unobserved.hpp"

// They are weak, since a command may have been through `heddle build` twice.
#define HEDDLE_OWN_COPY(call, size)                                                 \
  extern "C" [[gnu::weak]] void own_##call##size(void*) asm("__tsan_" #call #size); \
  void own_##call##size(void* address) {                                            \
    heddle::native::access(heddle::native::Call::call, address, size);              \
  }
#define HEDDLE_OWN_COPIES(size) HEDDLE_OWN_COPY(read, size) HEDDLE_OWN_COPY(write, size)

HEDDLE_OWN_COPIES(1)
HEDDLE_OWN_COPIES(2)
HEDDLE_OWN_COPIES(4)
HEDDLE_OWN_COPIES(8)
HEDDLE_OWN_COPIES(16)
