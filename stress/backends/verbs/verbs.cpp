#include "core/error.hpp"
#include "stress/backends/backend.hpp"

namespace heddle {

Backend verbs_backend() {
  return {.name = "verbs",
          .summary = "Not built yet.",
          .diagnose = [](const Settings&, const BackendOptions&) -> Facts {
            throw Unavailable{"this heddle was built without verbs"};
          },
          .mend = "There is none yet."};
}

}  // namespace heddle
