// The source lines and the variables at the addresses that ranks record.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/mpi/records.hpp"

namespace heddle {
class Symbols;
}

namespace heddle::mpi {

// Of one program or library. Addresses are as its file has them.
class ModulePlaces {
 public:
  explicit ModulePlaces(std::string path) : path_{std::move(path)} {}

  // "model.f90:31", or where it has no lines, "model+0x1f0".
  const std::string& line_at(std::int64_t address);
  std::optional<Stretch> variable_at(std::int64_t address);

 private:
  Symbols& symbols();

  std::string path_;
  std::shared_ptr<Symbols> symbols_;
  std::map<std::int64_t, std::string> lines_;
  std::map<std::int64_t, Stretch> variables_;  // By their starts. An empty one is no variable.
};

// By their paths. All ranks share them.
using Places = std::map<std::string, ModulePlaces>;

}  // namespace heddle::mpi
