#include "checker/state_space.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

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
    *wanted_ = fmt::format("[{}]", fmt::join(items, ", "));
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

StateSpace::StateSpace(const Spec& spec, const Settings& settings)
    : scratch_{spec.start(settings)} {
  intern(*scratch_);
}

template <class Visit>
void StateSpace::for_each_outcome(Id from, Call call, Visit visit) {
  do {
    call.choices_ = 0;
    scratch_->assign(*states_[from]);
    if (scratch_->step(call)) visit();
  } while (++call.choice_ < call.choices_);
}

void StateSpace::successors(Id from, const Operation& operation, std::uint32_t op, bool any_result,
                            std::vector<Id>& out) {
  for_each_outcome(from, Call{operation, op, any_result}, [&] {
    out.push_back(scratch_->equals(*states_[from]) ? from : intern(*scratch_));
  });
}

std::vector<std::string> StateSpace::right_results(Id state, const Operation& operation,
                                                   std::uint32_t op) {
  std::vector<std::string> results;
  std::string wanted;
  Call call{operation, op, true};
  call.wanted_ = &wanted;
  for_each_outcome(state, call, [&] { results.push_back(wanted); });
  return results;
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
