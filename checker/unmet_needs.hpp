// What the properties needed in order to be checked in full, and no trace has given them.
#pragma once

#include <string>
#include <vector>

#include "core/trace.hpp"
#include "heddle/property.hpp"

namespace heddle {

class UnmetNeeds {
 public:
  explicit UnmetNeeds(const std::vector<Property>& properties);

  void add(const Trace& trace) {
    if (!needs_.empty()) meet_by(trace);
  }
  // Of the same properties.
  void merge(const UnmetNeeds& other);
  void note_in(std::vector<std::string>& notes) const;

 private:
  struct Need {
    enum class Type : std::uint8_t { each_write, any_mark, mark, operation };

    Type type;
    std::string property;
    std::string name{};

    friend bool operator==(const Need&, const Need&) = default;
  };

  void meet_by(const Trace& trace);

  std::vector<Need> needs_;
};

}  // namespace heddle
