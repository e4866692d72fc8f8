#include "report/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "report/window.hpp"

namespace heddle {
namespace {

using Indices = std::vector<std::uint32_t>;

// A text may be typed with or without its quotes.
bool spells(const std::string& typed, Value value) {
  if (value.type() == Value::Type::text && value.text() == typed) return true;
  const auto number = Decimal::parse(typed);
  return !value.is_absent() && (number ? number->text() : typed) == value.json();
}

std::set<Actor> actors_named(const Trace& trace, const std::vector<std::string>& names) {
  std::set<Actor> all;
  for (const Operation& operation : trace.operations) all.insert(operation.actor);
  std::set<Actor> named;
  ValuePool numbers;
  for (const auto& name : names) {
    const auto is_it = [&](Actor actor) {
      const auto n = number(actor);
      return equal_ignoring_case(name, describe(trace, actor)) ||
             spells(name, trace.actors.empty() ? numbers.integer(n) : trace.actors[n]);
    };
    if (std::ranges::none_of(all, is_it)) {
      throw Error{fmt::format("no operation is by an actor '{}' (--actor)", abridged(name))};
    }
    std::ranges::copy_if(all, std::inserter(named, named.end()), is_it);
  }
  return named;
}

std::unordered_set<Value, ValueHash> keys_named(const Trace& trace,
                                                const std::vector<std::string>& names) {
  std::unordered_set<Value, ValueHash> all;
  for (const Operation& operation : trace.operations) all.insert(operation.key);
  std::unordered_set<Value, ValueHash> named;
  for (const auto& name : names) {
    const auto is_it = [&](Value key) { return spells(name, key); };
    if (std::ranges::none_of(all, is_it)) {
      throw Error{fmt::format("no operation has the key '{}' (--key)", abridged(name))};
    }
    std::ranges::copy_if(all, std::inserter(named, named.end()), is_it);
  }
  return named;
}

bool is_within(const Trace& trace, const Operation& operation, const Filters& filters) {
  const auto timestamp = [&](Time time) { return Decimal::parse(timestamp_text(trace, time)); };
  return (!filters.to || timestamp(operation.called) <= filters.to) &&
         (!filters.from || operation.pending() || timestamp(operation.returned) >= filters.from);
}

// Counts among `chosen`, so that `--actor 3 --around 2` gives that actor's nearest operations.
Indices near_witness(const Trace& trace, const Finding& finding, Indices chosen,
                     std::uint64_t reach) {
  if (finding.witness.empty()) throw Error{"--around needs a witness, and this verdict has none"};
  const auto by_call = [&](std::uint32_t i) { return std::pair{trace.operations[i].called, i}; };
  std::ranges::sort(chosen, {}, by_call);
  const auto most = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(reach, chosen.size()));
  std::set<std::uint32_t> kept;
  for (const auto index : finding.witness) {
    const auto first = std::ranges::lower_bound(chosen, by_call(index), {}, by_call);
    const auto last = std::ranges::upper_bound(chosen, by_call(index), {}, by_call);
    kept.insert(first - std::min(most, first - chosen.begin()),
                last + std::min(most, chosen.end() - last));
  }
  return {kept.begin(), kept.end()};
}

}  // namespace

Indices select(const Trace& trace, const Finding& finding, const Filters& filters) {
  const auto actors = actors_named(trace, filters.actors);
  const auto keys = keys_named(trace, filters.keys);
  Indices chosen(trace.operations.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  std::erase_if(chosen, [&](std::uint32_t index) {
    const Operation& one = trace.operations[index];
    return (!actors.empty() && !actors.contains(one.actor)) ||
           (!keys.empty() && !keys.contains(one.key)) || !is_within(trace, one, filters);
  });
  if (!filters.around) return chosen;
  return near_witness(trace, finding, std::move(chosen), *filters.around);
}

Excerpt calls_to_blame(const Trace& trace, const Finding& finding) {
  constexpr std::size_t last_few = 3;
  constexpr std::size_t most_ranks = 32;
  Excerpt excerpt;
  for (const auto index :
       std::span{finding.witness}.first(std::min(finding.witness.size(), most_ranks))) {
    Indices own;
    for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
      if (finding.detail("argument") == nullptr
              ? trace.operations[i].actor == trace.operations[index].actor
              : i == index)
        own.push_back(i);
    }
    std::ranges::sort(own, std::greater{},
                      [&](std::uint32_t i) { return trace.operations[i].called; });
    own.resize(std::min(own.size(), last_few));
    excerpt.operations.insert(excerpt.operations.end(), own.begin(), own.end());
  }
  std::ranges::sort(excerpt.operations);
  return excerpt;
}

std::vector<Actor> drop_bystanders(const Trace& trace, const Finding& finding, std::size_t room,
                                   Excerpt& excerpt) {
  if (finding.witness.empty()) return {};
  const auto actor_of = [&](std::uint32_t index) { return trace.operations[index].actor; };
  std::set<Actor> kept;
  for (const auto index : finding.witness) kept.insert(actor_of(index));
  for (const auto& folded : excerpt.steps)
    kept.insert(actor_of(trace.steps[folded.step].operation));
  std::set<Actor> dropped;
  for (const auto index : excerpt.operations) {
    if (kept.size() < room) kept.insert(actor_of(index));
    if (!kept.contains(actor_of(index))) dropped.insert(actor_of(index));
  }
  std::erase_if(excerpt.operations, [&](std::uint32_t i) { return dropped.contains(actor_of(i)); });
  return {dropped.begin(), dropped.end()};
}

}  // namespace heddle
