#include "heddle/claims.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "core/trace.hpp"
#include "heddle/monitor.hpp"

namespace heddle {
namespace {

struct Exclusion {
  std::string enter;
  std::string leave;
  std::map<std::int64_t, Actor> inside{};  // By the marks' value.
  HEDDLE_FIELDS(inside);

  bool on_mark(Moment& mark) {
    if (mark.name == enter) {
      const Actor first = inside.try_emplace(mark.value, mark.actor).first->second;
      return first == mark.actor ||
             mark.refute(fmt::format("Actor {} marked {} while actor {} had not yet marked {}.",
                                     number(mark.actor), enter, number(first), leave),
                         first);
    }
    std::erase_if(inside, [&](const auto& one) {
      return one.second == mark.actor &&
             (mark.name == crash_mark || (mark.name == leave && one.first == mark.value));
    });
    return true;
  }
};

// One actor comes before another if it was through its doorway when the other entered its own
// (Lamport, 1974).
struct Overtaking {
  struct Waiter {
    bool is_through = false;
    std::uint32_t passed = 0;
    std::vector<Actor> ahead{};
    HEDDLE_FIELDS(is_through, passed, ahead);

    friend bool operator==(const Waiter&, const Waiter&) = default;
  };

  std::uint32_t times;
  std::string ask;
  std::string asked;
  std::string grant;
  std::map<Actor, Waiter> waiting{};
  HEDDLE_FIELDS(waiting);

  bool on_mark(Moment& mark) {
    if (mark.name == ask && !waiting.contains(mark.actor)) {
      Waiter own;
      for (const auto& [actor, waiter] : waiting) {
        if (waiter.is_through) own.ahead.push_back(actor);
      }
      waiting.emplace(mark.actor, std::move(own));
    }
    const auto own = waiting.find(mark.actor);
    if (own == waiting.end()) return true;
    if (mark.name == asked) own->second.is_through = true;
    if (mark.name != grant && mark.name != crash_mark) return true;
    for (const Actor earlier : own->second.ahead) {
      if (mark.name != grant || ++waiting.at(earlier).passed <= times) continue;
      return mark.refute(
          fmt::format("Actor {} marked {} before actor {}, which had marked {} first{}.",
                      number(mark.actor), grant, number(earlier), asked,
                      times == 0 ? "" : fmt::format(" and was now passed {} times", times + 1)),
          earlier);
    }
    waiting.erase(own);
    for (auto& [actor, waiter] : waiting) std::erase(waiter.ahead, mark.actor);
    return true;
  }
};

// Each `opens` must be followed by a `closes` of its value.
struct Pairing {
  std::string opens;
  std::string closes;
  bool is_one_to_one;
  std::map<std::int64_t, Actor> open{};
  HEDDLE_FIELDS(open);

  bool on_mark(Moment& mark) {
    if (mark.name == opens) {
      const auto [entry, is_new] = open.try_emplace(mark.value, mark.actor);
      return is_new || !is_one_to_one ||
             mark.refute(fmt::format("The value {} was marked {} twice, with no {} between.",
                                     mark.value, opens, closes),
                         entry->second);
    }
    return mark.name != closes || open.erase(mark.value) > 0 || !is_one_to_one ||
           mark.refute(
               fmt::format("Actor {} marked {} with the value {}, for which no {} was open.",
                           number(mark.actor), closes, mark.value, opens));
  }

  bool at_end(Moment& end) const {
    if (open.empty()) return true;
    const auto [value, actor] = *open.begin();
    return end.refute(fmt::format("Actor {} marked {} with the value {}, and no {} followed.",
                                  number(actor), opens, value, closes),
                      actor);
  }
};

struct RoundTrips : detail::CountsRoundTrips {
  std::uint32_t most;
  std::string operation;
  HEDDLE_FIELDS(most);

  bool on_return(Moment& reply) const {
    return reply.name != operation || reply.value <= most ||
           reply.refute(fmt::format(
               "Actor {}'s call of {} took {} round trips, where at most {} are allowed.",
               number(reply.actor), operation, reply.value, most));
  }
};

Property with_needs(Property property, detail::Needs needs) {
  property.needs = std::move(needs);
  return property;
}

}  // namespace

Property exclusion(const std::string& enter, const std::string& leave) {
  return with_needs(monitor("exclusion", Exclusion{enter, leave}), {.marks = {enter}});
}

Property first_come_first_served(const std::string& ask, const std::string& asked,
                                 const std::string& grant) {
  Property property = overtaken_at_most(0, ask, asked, grant);
  property.name = "first-come-first-served";
  return property;
}

Property overtaken_at_most(std::uint32_t times, const std::string& ask, const std::string& asked,
                           const std::string& grant) {
  return with_needs(monitor("bounded-overtaking", Overtaking{times, ask, asked, grant}),
                    {.marks = {ask, asked, grant}});
}

Property always_answered(const std::string& request, const std::string& answer) {
  return with_needs(monitor("always-answered", Pairing{request, answer, false}),
                    {.marks = {request}});
}

Property nothing_leaked(const std::string& take, const std::string& give_back) {
  return with_needs(monitor("nothing-leaked", Pairing{take, give_back, true}), {.marks = {take}});
}

Property round_trips_at_most(std::uint32_t most, const std::string& operation) {
  return with_needs(monitor("round-trips-of-" + operation, RoundTrips{{}, most, operation}),
                    {.operation = operation});
}

}  // namespace heddle
