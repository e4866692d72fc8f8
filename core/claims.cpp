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

struct Overtaking {
  std::uint32_t times;
  std::string request;
  std::string grant;
  std::vector<std::pair<Actor, std::uint32_t>>
      waiting{};  // In order, with how often each was passed.
  HEDDLE_FIELDS(waiting);

  bool on_mark(Moment& mark) {
    const auto own =
        std::ranges::find(waiting, mark.actor, &std::pair<Actor, std::uint32_t>::first);
    if (mark.name == request && own == waiting.end()) {
      waiting.emplace_back(mark.actor, 0);
      return true;
    }
    if ((mark.name != grant && mark.name != crash_mark) || own == waiting.end()) return true;
    for (auto earlier = waiting.begin(); mark.name == grant && earlier != own; ++earlier) {
      if (++earlier->second <= times) continue;
      return mark.refute(
          fmt::format("Actor {} marked {} before actor {}, which had marked {} first{}.",
                      number(mark.actor), grant, number(earlier->first), request,
                      times == 0 ? "" : fmt::format(" and was now passed {} times", times + 1)),
          earlier->first);
    }
    waiting.erase(own);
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
           reply.refute(
               fmt::format("A call of {} took {} round trips, where at most {} are allowed.",
                           operation, reply.value, most));
  }
};

}  // namespace

Property exclusion(std::string enter, std::string leave) {
  return monitor("exclusion", Exclusion{std::move(enter), std::move(leave)});
}

Property first_come_first_served(std::string request, std::string grant) {
  return monitor("first-come-first-served", Overtaking{0, std::move(request), std::move(grant)});
}

Property overtaken_at_most(std::uint32_t times, std::string request, std::string grant) {
  return monitor("bounded-overtaking", Overtaking{times, std::move(request), std::move(grant)});
}

Property always_answered(std::string request, std::string answer) {
  return monitor("always-answered", Pairing{std::move(request), std::move(answer), false});
}

Property nothing_leaked(std::string take, std::string give_back) {
  return monitor("nothing-leaked", Pairing{std::move(take), std::move(give_back), true});
}

Property round_trips_at_most(std::uint32_t most, std::string operation) {
  const auto name = "round-trips-of-" + operation;
  return monitor(name, RoundTrips{{}, most, std::move(operation)});
}

}  // namespace heddle
