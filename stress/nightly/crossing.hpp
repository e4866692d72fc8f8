// From a plan's blocks to its cells.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "heddle/protocol.hpp"
#include "stress/nightly/plan.hpp"

namespace heddle::nightly {

// Where a cell runs: on a machine, on a backend, or on a backend that emulates a machine.
struct Place {
  std::string machine;
  std::string backend;
};

// What this binary can run. The command line knows, and a plan is held against it.
class Catalogue {
 public:
  virtual ~Catalogue() = default;

  [[nodiscard]] virtual std::vector<Place> places(const detail::Definition& protocol) const = 0;
  [[nodiscard]] virtual std::vector<Parameter> parameters(const detail::Definition& protocol,
                                                          const Place& place) const = 0;
  [[nodiscard]] virtual std::optional<Expect> expectation(const detail::Definition& protocol,
                                                          const Place& place,
                                                          const Settings& given) const = 0;
  // Throws the Error that `--flag value` would be.
  virtual void vet(const std::string& flag, const std::string& value) const = 0;
};

// A combination that cannot be, such as a machine without the protocol's memory, is left out. It is
// an Error if that leaves a value that the plan lists in no cell.
std::vector<Cell> cells_of(const Plan& plan, const Catalogue& catalogue);

}  // namespace heddle::nightly
