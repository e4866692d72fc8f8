#include "campaign/scenarios/enumerator.hpp"

#include <algorithm>
#include <numeric>

#include "campaign/scenarios/ids.hpp"
#include "campaign/scenarios/usage.hpp"

namespace heddle {
namespace {

using detail::Definition;

// Trying every order of more actors would cost more than it saves.
constexpr std::size_t most_permuted = 5;

// Counts through all combinations of some numbers.
class Odometer {
 public:
  void add(std::int64_t low, std::int64_t high) { wheels_.push_back({low, low, high}); }
  [[nodiscard]] std::int64_t operator[](std::size_t wheel) const { return wheels_[wheel].value; }

  // Returns false after the last.
  bool advance() {
    for (auto wheel = wheels_.rbegin(); wheel != wheels_.rend(); ++wheel) {
      if (wheel->value < wheel->high) {
        ++wheel->value;
        return true;
      }
      wheel->value = wheel->low;
    }
    return false;
  }

 private:
  struct Wheel {
    std::int64_t value;
    std::int64_t low;
    std::int64_t high;
  };

  std::vector<Wheel> wheels_;
};

// Visits the scenario with its actors in each other order, and its ids renumbered.
template <class Visit>
bool any_twin(const Scenario& scenario, const Definition& protocol, Visit visit) {
  std::vector<std::size_t> order(std::min(scenario.actors.size(), most_permuted));
  std::iota(order.begin(), order.end(), 0);
  const bool first_differs =
      callable(protocol, Actor{0}, Phase::during) != callable(protocol, Actor{1}, Phase::during);
  while (std::next_permutation(order.begin() + (first_differs ? 1 : 0), order.end())) {
    Scenario twin = scenario;
    for (std::size_t i = 0; i < order.size(); ++i) twin.actors[i] = scenario.actors[order[i]];
    renumber_ids(twin, protocol);
    if (visit(twin)) return true;
  }
  return false;
}

bool has_lesser_twin(const Scenario& scenario, const Definition& protocol) {
  return any_twin(scenario, protocol, [&](const Scenario& twin) { return twin < scenario; });
}

class Enumerator {
 public:
  Enumerator(const Definition& protocol, bool uses_symmetry,
             const std::function<Flow(const Scenario&)>& visit)
      : protocol_{protocol}, uses_symmetry_{uses_symmetry}, visit_{visit} {}

  bool vary_lengths(Script before, std::uint32_t actors, std::uint32_t operations) {
    scenario_.before = std::move(before);
    Odometer lengths;
    for (std::uint32_t actor = 0; actor < actors; ++actor) {
      methods_.push_back(callable(protocol_, Actor{actor}, Phase::during));
      const bool is_idle = methods_.back().empty();
      lengths.add(is_idle ? 0 : 1, is_idle ? 0 : operations);
    }
    scenario_.actors.resize(actors);
    for (const auto method : callable(protocol_, Actor{0}, Phase::after)) {
      scenario_.after.push_back(invocation_of(protocol_, method));
    }
    do {
      bool is_full = false;
      for (std::uint32_t actor = 0; actor < actors; ++actor) {
        scenario_.actors[actor].resize(static_cast<std::size_t>(lengths[actor]));
        is_full = is_full || lengths[actor] == operations;
      }
      if (is_full && !vary_methods()) return false;
    } while (lengths.advance());
    return true;
  }

 private:
  bool vary_methods() {
    Odometer picks;
    for (std::size_t actor = 0; actor < methods_.size(); ++actor) {
      for (auto n = scenario_.actors[actor].size(); n > 0; --n) {
        picks.add(0, std::ssize(methods_[actor]) - 1);
      }
    }
    do {
      std::size_t wheel = 0;
      for (std::size_t actor = 0; actor < methods_.size(); ++actor) {
        for (Invocation& call : scenario_.actors[actor]) {
          call =
              invocation_of(protocol_, methods_[actor][static_cast<std::size_t>(picks[wheel++])]);
        }
      }
      if (keeps_to_usage(scenario_, protocol_) && !vary_arguments()) return false;
    } while (picks.advance());
    return true;
  }

  bool vary_arguments() {
    const auto ids = hand_out_ids(scenario_, protocol_);
    Odometer values;
    for_each_argument(scenario_, protocol_, [&](std::int64_t id, Domain domain, const Invocation&) {
      switch (domain.type) {
        case Domain::Type::range: return values.add(domain.low, domain.high);
        case Domain::Type::fresh_id: return values.add(id, id);
        case Domain::Type::known_id: return values.add(0, ids);
      }
    });
    do {
      std::size_t wheel = 0;
      bool knows_itself = false;
      for_each_argument(scenario_, protocol_,
                        [&](std::int64_t& value, Domain domain, const Invocation& call) {
                          value = values[wheel++];
                          knows_itself = knows_itself || (domain.type == Domain::Type::known_id &&
                                                          introduces(call, value, protocol_));
                        });
      if (protocol_.collective && !is_collective(scenario_)) continue;
      if (knows_itself || (uses_symmetry_ && has_lesser_twin(scenario_, protocol_))) continue;
      if (visit_(in_groups(scenario_, protocol_.group)) == Flow::stop) return false;
    } while (values.advance());
    return true;
  }

  const Definition& protocol_;
  bool uses_symmetry_;
  const std::function<Flow(const Scenario&)>& visit_;
  std::vector<std::vector<std::uint32_t>> methods_;  // Of each actor.
  Scenario scenario_;
};

}  // namespace

Scenario least_twin(const Scenario& scenario, const Definition& protocol) {
  Scenario least = scenario;
  any_twin(scenario, protocol, [&](const Scenario& twin) {
    if (twin < least) least = twin;
    return false;
  });
  return least;
}

bool enumerate(const Definition& protocol, std::uint32_t actors, std::uint32_t operations,
               bool uses_symmetry, const std::function<Flow(const Scenario&)>& visit,
               std::uint32_t prefill) {
  if (actors % protocol.group != 0) return true;
  auto methods = protocol.group > 1 ? std::vector<std::uint32_t>{}
                                    : callable(protocol, Actor{0}, Phase::before);
  if (prefill == 0) {
    std::erase_if(methods, [&](auto method) {
      return may_call(protocol.methods[method], Actor{0}, Phase::during);
    });
  }
  for (std::uint32_t length = 0; length <= (methods.empty() ? 0 : std::max(prefill, 1U));
       ++length) {
    Odometer picks;
    for (auto n = length; n > 0; --n) picks.add(0, std::ssize(methods) - 1);
    do {
      Script before;
      for (std::size_t n = 0; n < length; ++n)
        before.push_back(invocation_of(protocol, methods[static_cast<std::size_t>(picks[n])]));
      if (!Enumerator{protocol, uses_symmetry, visit}.vary_lengths(before, actors / protocol.group,
                                                                   operations))
        return false;
    } while (picks.advance());
  }
  return true;
}

}  // namespace heddle
