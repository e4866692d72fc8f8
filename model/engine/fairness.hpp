// Which actors a scheduler must keep running (Sorensen, Salvador, Raval, Evrard, Wickerson,
// Martonosi and Donaldson, "Specifying and testing GPU workgroup progress models", 2021).
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "heddle/address.hpp"
#include "heddle/settings.hpp"

namespace heddle::model {

Parameter fairness_parameter();

class Fairness {
 public:
  struct Member {
    std::uint32_t group;  // What is scheduled as one: a block on a GPU, and else an actor.
    bool has_started;
    bool is_live;
  };

  explicit Fairness(const Settings& settings);

  [[nodiscard]] const std::string& name() const { return name_; }
  // A guaranteed actor moves from each state that keeps recurring, not only from some.
  [[nodiscard]] bool is_strong() const { return is_strong_; }
  [[nodiscard]] bool guarantees_all() const { return rule_ == Rule::fair; }
  // Whether it matters which actor has which number.
  [[nodiscard]] bool ranks_actors() const { return rule_ != Rule::fair && rule_ != Rule::obe; }

  // For each of `members`. The others may run at any time, or never.
  [[nodiscard]] std::vector<bool> guaranteed(std::span<const Member> members) const;

 private:
  enum class Rule : std::uint8_t { fair, obe, hsa, hsa_obe, lobe };

  std::string name_;
  bool is_strong_ = false;
  Rule rule_{};
};

}  // namespace heddle::model
