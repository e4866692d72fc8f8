#include "core/error.hpp"
#include "stress/backends/backend.hpp"

namespace heddle {

Backend cuda_backend() {
  return {.name = "cuda",
          .summary = "Not built yet.",
          .diagnose = [](const Settings&, const BackendOptions&) -> Facts {
            throw Unavailable{"this heddle was built without cuda"};
          },
          .mend = "There is none yet."};
}

}  // namespace heddle
