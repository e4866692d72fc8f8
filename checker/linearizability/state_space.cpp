#include "checker/linearizability/state_space.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heddle {

bool Call::returns(std::string_view result) {
  if (wanted_ != nullptr) *wanted_ = json_quote(result);
  const Value actual = operation_->result;
  return any_result_ || (actual.type() == Value::Type::text && actual.text() == result);
}

bool Call::returns(std::span<const Value> result) {
  if (wanted_ != nullptr) {
    std::vector<std::string> items;
    for (const Value item : result) items.push_back(item.json());
    *wanted_ = fmt::format("[{}]", fmt::join(items, ","));
  }
  const Value actual = operation_->result;
  return any_result_ ||
         (actual.type() == Value::Type::array && std::ranges::equal(actual.items(), result));
}

std::uint32_t Call::choose(std::uint32_t count) {
  if (choices_ != 0 || count == 0) {
    throw Error{"a spec's step may choose once at most, from one outcome or more"};
  }
  choices_ = count;
  return choice_;
}

StateSpace::StateSpace(std::unique_ptr<detail::SpecState> start) : scratch_{std::move(start)} {
  intern(*scratch_);
}

template <class Visit>
void StateSpace::for_each_outcome(Id from, Call& call, Visit visit) {
  do {
    call.choices_ = 0;
    call.only_looks_ = false;
    scratch_->assign(*states_[from]);
    if (scratch_->step(call)) visit();
  } while (++call.choice_ < call.choices_);
  asked_for_actor_ = asked_for_actor_ || call.asked_for_actor_;
}

void StateSpace::successors(Id from, const Attempt& attempt, std::vector<Id>& out) {
  Call call{attempt.operation, attempt.op, attempt.any_result};
  for_each_outcome(from, call, [&] {
    out.push_back(scratch_->equals(*states_[from]) ? from : intern(*scratch_));
  });
}

StateSpace::Fit StateSpace::fit(Id state, const Attempt& attempt) {
  Fit fit = Fit::none;
  Call call{attempt.operation, attempt.op, attempt.any_result};
  for_each_outcome(state, call, [&] {
    if (call.only_looks_ && !scratch_->equals(*states_[state])) {
      throw Error{"a spec's step changed the state, though it called `sees`"};
    }
    fit = std::max(fit, call.only_looks_ ? Fit::looks : Fit::changes);
  });
  return fit;
}

void StateSpace::right_results(Id state, const Attempt& attempt, std::vector<std::string>& out) {
  std::string wanted;
  Call call{attempt.operation, attempt.op, true};
  call.wanted_ = &wanted;
  for_each_outcome(state, call, [&] { out.push_back(std::exchange(wanted, "")); });
}

bool StateSpace::apply(detail::SpecState& state, const Attempt& attempt) {
  Call call{attempt.operation, attempt.op, attempt.any_result};
  return state.step(call);
}

bool StateSpace::asks_for_actor(detail::SpecState& state, const Attempt& attempt) {
  Call call{attempt.operation, attempt.op, attempt.any_result};
  state.step(call);
  return call.asked_for_actor_;
}

StateSpace::Id StateSpace::intern(const detail::SpecState& state) {
  const auto digest = state.digest();
  const auto id = static_cast<Id>(states_.size());
  const auto keep = [&](const auto& construct) {
    construct(Entry{digest.hash, states_.emplace_back(state.clone()).get(), id});
    // The table and the vector each keep spare room, and the allocator has headers.
    bytes_ += digest.bytes + 5 * sizeof(Entry);
  };
  return known_.lazy_emplace(Entry{digest.hash, &state, id}, keep)->id;
}

}  // namespace heddle
