// The parameters of protocols, specs, machines and backends, which `--set NAME=VALUE` changes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/value.hpp"

namespace heddle {

class ValuePool;

struct Parameter {
  std::string name;
  std::string fallback;
  std::string summary;
  std::vector<std::string> choices{};  // If empty, any text will do.
};

// Asking for a name that is not set, or for a type that the text is not, is an `error`.
class Settings {
 public:
  using Entries = std::map<std::string, std::string, std::less<>>;

  void set(std::string name, std::string text);

  [[nodiscard]] const std::string& text(std::string_view name) const;
  [[nodiscard]] std::int64_t integer(std::string_view name) const;
  // Null, a boolean, a number, or else text.
  [[nodiscard]] Value value(std::string_view name) const;
  [[nodiscard]] const Entries& entries() const { return entries_; }

 private:
  Entries entries_;
  std::map<std::string, Value, std::less<>> values_;
  std::vector<std::shared_ptr<const ValuePool>> pools_;
};

}  // namespace heddle
