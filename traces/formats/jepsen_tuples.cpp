#include "traces/formats/jepsen_tuples.hpp"

#include <array>

#include "base/input.hpp"

namespace heddle {
namespace {

bool is_array(Value value) { return value.type() == Value::Type::array; }

bool may_be_tuple(const JepsenCall& call) {
  if (!is_pair(call.asked)) {
    // The key may come with the answer. Without one, the call must have changed nothing.
    if (!is_nil(call.asked) || !(call.only_asks() || call.is({"drain"}))) return false;
    if (call.is_ok()) return is_pair(call.answered);
    return call.end == JepsenCall::End::failed || call.is({"read", "get"});
  }
  const Value inner = call.asked[1];
  if (call.is({"cas"}) && !is_pair(inner)) return false;
  if (call.is({"txn"}) && !(is_array(inner) && std::ranges::all_of(inner.items(), is_array))) {
    return false;
  }
  if (is_nil(call.answered)) return !call.is_ok() || !call.only_asks();
  return is_pair(call.answered) && call.answered[0] == call.asked[0];
}

// No spec could take its value as it stands.
bool must_be_tuple(const JepsenCall& call) {
  if (!is_pair(call.asked)) return false;
  if (call.is({"txn"})) return !is_array(call.asked[0]) && may_be_tuple(call);
  return (call.has_no_argument() || call.is({"drain"})) && call.asked[1].is_null();
}

// In a register that is given only pairs, it would expect a value that cannot be there.
bool swaps_a_key_for_a_pair(const JepsenCall& call) {
  return call.is({"cas"}) && !is_array(call.asked[0]) && !call.asked[0].is_null();
}

}  // namespace

Tuples has_tuples(std::span<const JepsenCall> calls) {
  if (std::ranges::any_of(calls, must_be_tuple)) return Tuples::yes;
  const auto has_pair = [](const JepsenCall& call) {
    return is_pair(call.asked) || is_pair(call.answered);
  };
  if (!std::ranges::all_of(calls, may_be_tuple) || std::ranges::none_of(calls, has_pair)) {
    return Tuples::no;
  }
  return std::ranges::any_of(calls, swaps_a_key_for_a_pair) ? Tuples::yes : Tuples::perhaps;
}

void unwrap_tuples(std::span<JepsenCall> calls, ValuePool& pool) {
  for (JepsenCall& call : calls) {
    if (!may_be_tuple(call)) {
      reject_line(call.line,
                  "the values are taken for tuples of jepsen.independent, but this operation "
                  "lacks one, or ends with another key. If they are not, give --independent off");
    }
    const Value key = is_pair(call.asked) ? call.asked[0] : call.answered[0];
    call.key = is_nil(call.key)
                   ? key
                   : pool.array(std::array{call.key, is_nil(key) ? Value::null() : key});
    call.asked = call.asked[1];
    call.answered = call.answered[1];
  }
}

}  // namespace heddle
