#include "checker/specs/stays.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/linearizability/value_index.hpp"
#include "checker/specs/direct.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_stays_named = 6;

}  // namespace

Stays::Stays(const History& history, ContainerWords words) : history_{history}, words_{words} {
  std::vector<Index> puts;
  std::vector<std::int64_t> returns;
  puts.reserve(history.size());
  returns.reserve(history.size());
  for (Index i = 0; i < history.size(); ++i) {
    if (!may_put(history, i)) continue;
    puts.push_back(i);
    returns.push_back(number(history[i].returned));
  }
  std::vector<Value> values;
  values.reserve(puts.size());
  stays_.reserve(puts.size());
  for (const Index n : order_of(returns)) {
    const Operation& put = history[puts[n]];
    stays_.push_back({.put_call = put.called, .put_return = put.returned, .put = puts[n]});
    values.push_back(put.arg);
  }
  match_takes(values);
  std::erase_if(
      stays_, [](const Stay& stay) { return stay.put_return == Time::never && stay.take == none; });
  std::ranges::sort(pending_takes_);
}

void Stays::match_takes(std::span<const Value> values) {
  const ValueIndex stay_of{values};
  has_repeats_ = stay_of.has_repeats();
  for (Index i = 0; i < history_.size() && !has_repeats_ && !mismatch_; ++i) {
    if (!history_.is(i, ContainerOp::take)) continue;
    const Operation& take = history_[i];
    const auto fail = [&](const char* cause, const std::vector<Index>& witness, std::string rest) {
      mismatch_ = history_.violation(cause, witness,
                                     fmt::format("{} returned {}{}.", history_.describe_call(i),
                                                 describe(take.result), std::move(rest)));
    };
    if (take.pending()) {
      pending_takes_.push_back(take.called);
    } else if (take.result.is_null()) {
      empty_takes_.push_back(i);
    } else if (const Index n = stay_of.first(take.result); n == none) {
      fail("invented", {i}, fmt::format(", but nobody {} it", words_.put));
    } else if (Stay& stay = stays_[n]; stay.take != none) {
      fail("duplicated", {stay.put, stay.take, i},
           fmt::format(", and so did {}, but it was {} once", history_.describe_call(stay.take),
                       words_.put));
    } else if (take.returned < stay.put_call) {
      fail("early", {stay.put, i},
           fmt::format(" before {} was called", history_.describe_call(stay.put)));
    } else {
      stay.take_call = take.called;
      stay.take_return = take.returned;
      stay.take = i;
    }
  }
}

std::vector<Stays::Index> Stays::unended() const {
  std::vector<Index> found;
  for (Index n = 0; n < stays_.size(); ++n) {
    if (stays_[n].take == none) found.push_back(n);
  }
  return found;
}

std::optional<Finding> Stays::check_empty_takes() const {
  if (empty_takes_.empty()) return std::nullopt;
  // The open intervals in which the container is certainly not empty.
  std::vector<std::pair<Time, Time>> filled;
  for (const Stay& stay : stays_) {
    if (!filled.empty() && stay.put_return < filled.back().second) {
      filled.back().second = std::max(filled.back().second, stay.take_call);
    } else if (stay.put_return < stay.take_call) {
      filled.emplace_back(stay.put_return, stay.take_call);
    }
  }
  for (const Index i : empty_takes_) {
    const Operation& take = history_[i];
    const auto after =
        std::ranges::lower_bound(filled, take.called, {}, &std::pair<Time, Time>::first);
    if (after == filled.begin() || std::prev(after)->second <= take.returned) continue;
    const auto chain = chain_over(stays_, take.called, take.returned);
    return violation("not empty", chain,
                     fmt::format("{} returned null, but {}{} was in the {} all the while",
                                 history_.describe_call(i), chain.size() > 1 ? "one of " : "",
                                 values_of(chain), words_.container),
                     {i});
  }
  return std::nullopt;
}

Finding Stays::overtaken(const Stay& taken, const Stay& blocker, const char* how) const {
  return violation(
      "overtaken", std::array{taken, blocker},
      fmt::format("{} returned {}, but {} was {} {} and is still there",
                  history_.describe_call(taken.take), describe(history_[taken.put].arg),
                  describe(history_[blocker.put].arg), words_.put, how));
}

Finding Stays::violation(const char* cause, std::span<const Stay> stays, std::string sentence,
                         std::vector<Index> witness) const {
  std::vector<Stay> unended;
  for (const Stay& stay : stays) {
    witness.push_back(stay.put);
    if (stay.take == none) {
      unended.push_back(stay);
    } else {
      witness.push_back(stay.take);
    }
  }
  if (!unended.empty()) {
    sentence += fmt::format("; nobody {} {}", words_.taken, values_of(unended));
    if (!pending_takes_.empty()) sentence += ", and too few pending operations were called in time";
  }
  return history_.violation(cause, witness, sentence + ".");
}

std::string Stays::values_of(std::span<const Stay> stays) const {
  std::vector<std::string> values;
  for (const Stay& stay : stays.first(std::min(stays.size(), most_stays_named))) {
    values.push_back(describe(history_[stay.put].arg));
  }
  if (values.size() < stays.size())
    values.push_back(counted(stays.size() - values.size(), "other"));
  return listed(values, "and");
}

bool may_put(const History& history, History::Index i) {
  return history.is(i, ContainerOp::put) &&
         (history[i].pending() || history[i].result != Value::of(false));
}

std::optional<Finding> check_unique_values(const History& history, DirectCheck check) {
  absl::flat_hash_map<Value, std::uint32_t, ValueHash> puts;
  for (History::Index i = 0; i < history.size(); ++i) {
    if (may_put(history, i)) ++puts[history[i].arg];
  }
  std::vector<std::uint32_t> members;
  for (History::Index i = 0; i < history.size(); ++i) {
    const bool is_put = history.is(i, ContainerOp::put);
    const auto found = puts.find(is_put ? history[i].arg : history[i].result);
    if (found == puts.end() || found->second == 1 || (!is_put && history[i].pending())) {
      members.push_back(history.member(i));
    }
  }
  auto finding = check(history.with_members(members));
  return finding && finding->violated() ? finding : std::nullopt;
}

std::vector<Stay> chain_over(std::span<const Stay> stays, Time first, Time last) {
  std::vector<Stay> chain;
  auto next = stays.begin();
  auto longest = next;
  do {
    for (; next != stays.end() && next->put_return < first; ++next) {
      if (next->take_call > longest->take_call) longest = next;
    }
    chain.push_back(*longest);
    first = longest->take_call;
  } while (first <= last);
  return chain;
}

}  // namespace heddle
