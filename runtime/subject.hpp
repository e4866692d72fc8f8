// A protocol together with the settings of one run, ready to be built for any scenario.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/scenario.hpp"
#include "core/trace.hpp"
#include "heddle/protocol.hpp"

namespace heddle {

// The protocol as constructed for one size of scenario.
struct Instance {
  std::shared_ptr<const Layout> layout;
  std::vector<std::byte> state;  // Each actor starts with a copy.
  std::uint32_t ranks = 0;       // Those that act, and those that only hold memory.
};

// Each thread needs a copy of its own.
class Subject {
 public:
  // Fills in what `origin` says of the protocol.
  Subject(const detail::Definition& protocol, Origin origin);

  [[nodiscard]] const detail::Definition& protocol() const { return *protocol_; }
  [[nodiscard]] const std::shared_ptr<const Origin>& origin() const { return origin_; }
  [[nodiscard]] const Settings& settings() const { return origin_->settings; }
  void add_facts(const Facts& facts);

  const Instance& instance(const Scenario& scenario);
  // Makes `trace` an empty trace of `scenario`.
  const Instance& prepare(Trace& trace, const Scenario& scenario);

 private:
  const detail::Definition* protocol_;
  std::shared_ptr<const Origin> origin_;
  std::map<std::pair<std::size_t, std::size_t>, Instance> instances_;
};

}  // namespace heddle
