// The settings of the rules for MPI programs. Some libraries break these two rules by design, and
// that should not hide what else is wrong.
#pragma once

#include <vector>

#include "heddle/settings.hpp"

namespace heddle::mpi {

inline std::vector<Parameter> rule_parameters() {
  return {{"leftovers",
           "violated",
           "What a message or a request is that is left at MPI_Finalize.",
           {"violated", "noted"}},
          {"buffering",
           "violated",
           "What a run is that would deadlock if MPI buffered nothing.",
           {"violated", "noted"}}};
}

inline bool is_only_noted(const Settings& settings, const std::string& rule) {
  return settings.entries().contains(rule) && settings.text(rule) == "noted";
}

}  // namespace heddle::mpi
