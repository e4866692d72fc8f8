// What `weaken` and `repair` have found out.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/change.hpp"
#include "core/finding.hpp"

namespace heddle {

struct Advice {
  // One further weakening, which the advice leaves out. It begins at what is advised.
  struct Refusal {
    Change change;
    Finding finding;  // It is violated, or else inconclusive.
    std::string trace{};
  };
  // The spec, or a property.
  struct Claim {
    std::string name;
    bool is_the_spec = false;
    std::vector<Change> caught{};  // Those weakenings that hold without it.
  };

  std::vector<Change> changes{};
  std::vector<Refusal> refused{};
  std::vector<Claim> claims{};
  bool is_complete = false;   // No trial that could have improved on it was inconclusive.
  bool has_declined = false;  // No repair exists.
  std::uint64_t trials = 0;
  std::map<std::pair<std::string, std::uint32_t>, std::string> sources{};  // Of the lines.

  // Empty if its file was not found.
  [[nodiscard]] std::string source_of(const Change& change) const {
    const auto found = sources.find({change.file, change.line});
    return found == sources.end() ? "" : found->second;
  }
};

}  // namespace heddle
