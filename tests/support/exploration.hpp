// Runs a protocol on a machine, inside the test's process.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "core/finding.hpp"
#include "core/moments.hpp"
#include "heddle/heddle.hpp"
#include "runtime/placement.hpp"
#include "runtime/runner.hpp"

namespace heddle::test {

struct On {
  std::string machine = "sc";
  std::string strategy = "dpor";
  std::uint64_t most = Batch::exhaust;  // Executions.
  Settings settings{};
  std::vector<Placement> placements{};  // If there are any, the machine is a `gpu` with those.
  std::optional<Claims> claims{};       // In place of the protocol's.
};

std::unique_ptr<Runner> open_model(const detail::Definition& protocol, const On& on);

// Actor n calls method n once, or the last method if there are fewer. Any argument is n.
Scenario one_call_each(const detail::Definition& protocol, std::uint32_t actors);

// Returns how many executions there were.
std::uint64_t for_each_execution(const detail::Definition& protocol, const Scenario& scenario,
                                 const On& on, const std::function<void(const Trace&)>& visit = {});

// The finding of the first execution that does not hold, or else one that holds.
Finding first_failure(const detail::Definition& protocol, const Scenario& scenario, const On& on,
                      std::uint64_t* executions = nullptr);

// A protocol with a word named x, y and z on rank 0, whose actor n runs the nth body once.
template <class Memory>
class Litmus {
 public:
  struct Words {
    Ptr<Word> x, y, z;
  };
  using Body = std::function<Word(Memory&, Words)>;

  Litmus(std::initializer_list<Body> bodies) : bodies_{bodies} {
    definition.construct = [this](Setup& setup) {
      const State state{this,
                        {setup.place<Word>("x"), setup.place<Word>("y"), setup.place<Word>("z")}};
      const auto bytes = std::as_bytes(std::span{&state, 1});
      return std::vector(bytes.begin(), bytes.end());
    };
    definition.methods.push_back(operation<&State::act>("act").template bound_to<State>());
  }
  Litmus(const Litmus&) = delete;
  Litmus& operator=(const Litmus&) = delete;
  ~Litmus() = default;

  [[nodiscard]] Scenario scenario() const {
    return one_call_each(definition, static_cast<std::uint32_t>(bodies_.size()));
  }
  [[nodiscard]] Finding verdict(const On& on) const {
    return first_failure(definition, scenario(), on);
  }

  // What the actors return, in each execution that has no fault.
  [[nodiscard]] std::set<std::vector<std::int64_t>> outcomes(const On& on) const {
    std::set<std::vector<std::int64_t>> all;
    for_each_execution(definition, scenario(), on, [&](const Trace& trace) {
      if (!trace.faults.empty()) return;
      std::vector<std::int64_t> results(bodies_.size());
      for (const Operation& one : trace.operations)
        results[number(one.actor)] = one.result.integer();
      all.insert(results);
    });
    return all;
  }

  detail::Definition definition{
      .name = "litmus", .route = std::is_same_v<Memory, Remote> ? Route::remote : Route::direct};

 private:
  struct State {
    const Litmus* litmus;
    Words words;
    Word act(Memory& memory) const {
      return litmus->bodies_[number(memory.actor())](memory, words);
    }
  };

  std::vector<Body> bodies_;
};

}  // namespace heddle::test
