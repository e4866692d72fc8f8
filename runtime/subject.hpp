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
#include "runtime/program.hpp"

namespace heddle {

class Subject final : public Program {
 public:
  // Fills in what `origin` says of the protocol.
  Subject(const detail::Definition& protocol, Origin origin);

  [[nodiscard]] const detail::Definition& protocol() const { return *protocol_; }
  [[nodiscard]] const std::shared_ptr<const Origin>& origin() const override { return origin_; }
  [[nodiscard]] std::unique_ptr<Program> with_origin(Origin origin) const override;
  [[nodiscard]] bool is_self_contained() const override { return true; }
  [[nodiscard]] std::vector<Property> invariants() const override;

  void add_facts(const Facts& facts);

  // Whether its state points to memory that its constructor has allocated. All actors then share
  // that, and each round or execution needs a state from `construct_anew`.
  [[nodiscard]] bool holds_objects() const;
  [[nodiscard]] std::vector<std::byte> construct_anew(const Scenario& scenario) const;

  const Instance& instance(const Scenario& scenario);
  const Instance& prepare(Trace& trace, const Scenario& scenario) override;

  void run(ActorPort& port, std::span<const Invocation> script) const override;

 private:
  const detail::Definition* protocol_;
  std::shared_ptr<const Origin> origin_;
  std::map<std::pair<std::size_t, std::size_t>, Instance> instances_;
};

}  // namespace heddle
