#include "traces/formats/jepsen_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/input.hpp"
#include "traces/formats/jepsen_operations.hpp"
#include "traces/formats/jepsen_tuples.hpp"

namespace heddle {
namespace {

[[noreturn]] void reject(const char* field, const char* wanted, Value found) {
  throw Error{fmt::format(":{} must be {}, but is {}", field, wanted,
                          found.is_absent() ? "missing" : describe(found))};
}

// JSON has no keywords, and some programs keep their colons.
std::string_view keyword_in(Value value) {
  return value.text().substr(value.text().starts_with(':') ? 1 : 0);
}

bool appends_to_a_list(const JepsenEvent& event) {
  const auto appends = [](Value step) {
    return step.items().size() == 3 && is_one_of(keyword_in(step[0]), {"append"});
  };
  return (event.function.is_absent() || is_one_of(keyword_in(event.function), {"txn"})) &&
         (std::ranges::any_of(event.value.items(), appends) ||
          std::ranges::any_of(event.value[1].items(), appends));
}

}  // namespace

Value* JepsenEvent::field(std::string_view name) {
  if (is_one_of(name, {"f"})) return &function;
  if (is_one_of(name, {"process"})) return &process;
  if (is_one_of(name, {"type"})) return &type;
  if (is_one_of(name, {"value"})) return &value;
  return is_one_of(name, {"key"}) ? &key : nullptr;
}

const JepsenCall* JepsenEvents::open_call(Value process) const {
  const auto open = open_.find(process);
  return open == open_.end() ? nullptr : &calls_[open->second];
}

void JepsenEvents::add(const JepsenEvent& event, std::uint32_t line) {
  ++events_;
  if (is_one_of(keyword_in(event.process), {"nemesis"})) return;
  if (!options_.is_for_own_spec && appends_to_a_list(event)) {
    throw Error{
        "it seems to be a history of list-append transactions, which heddle does not check; Elle "
        "does"};
  }
  if (event.process.is_absent()) reject("process", "given", event.process);
  if (event.function.type() != Value::Type::text) reject("f", "a keyword", event.function);
  const auto type = keyword_in(event.type);
  if (is_one_of(type, {"invoke"})) return invoke(event, line);
  if (is_one_of(type, {"ok", "fail", "info"})) return complete(event, type);
  reject("type", ":invoke, :ok, :fail or :info", event.type);
}

void JepsenEvents::invoke(const JepsenEvent& event, std::uint32_t line) {
  if (const auto [open, is_new] = open_.try_emplace(event.process, calls_.size()); !is_new) {
    throw Error{fmt::format("process {} invokes again before its operation of line {} has ended",
                            describe(event.process), calls_[open->second].line)};
  }
  calls_.push_back({.function = keyword_in(event.function),
                    .process = event.process,
                    .key = event.key,
                    .asked = event.value,
                    .called = events_,
                    .line = line});
}

void JepsenEvents::complete(const JepsenEvent& event, std::string_view type) {
  const auto open = open_.find(event.process);
  if (open == open_.end()) {
    if (is_one_of(type, {"info"})) return;  // A remark, which ends nothing.
    throw Error{fmt::format("process {} has no :invoke for this to end", describe(event.process))};
  }
  JepsenCall& call = calls_[open->second];
  open_.erase(open);
  if (!call.is({keyword_in(event.function)})) {
    throw Error{fmt::format("it ends a :{}, but line {} invoked a :{}",
                            abridged(keyword_in(event.function)), call.line,
                            abridged(call.function))};
  }
  if (is_one_of(type, {"fail"})) call.end = JepsenCall::End::failed;
  if (!is_one_of(type, {"ok"})) return;
  if (!event.key.is_absent() && event.key != call.key) {
    reject("key", "that of its :invoke", event.key);
  }
  if (event.value.is_absent() && call.only_asks()) reject("value", "given", event.value);
  call.end = JepsenCall::End::ok;
  call.returned = events_;
  call.answered = event.value;
  call.is_answered_by_a_set = event.has_a_set;
}

Reading JepsenEvents::finish() && {
  if (events_ == 0) throw Error{"there are no events in it"};
  const Tuples tuples = !options_.independent   ? has_tuples(calls_)
                        : *options_.independent ? Tuples::yes
                                                : Tuples::no;
  if (tuples == Tuples::yes) unwrap_tuples(calls_, *pool_);
  Reading reading = jepsen_history(calls_, pool_, options_);
  if (tuples == Tuples::yes && !options_.independent) reading.notes.emplace_back(tuples_note);
  if (tuples == Tuples::perhaps) {
    unwrap_tuples(calls_, *pool_);
    // Pairs that were drained are no tuples, unless what follows their key is a list.
    const auto is_bad_drain = [](const JepsenCall& call) {
      return call.is({"drain"}) && call.is_ok() && call.answered.type() != Value::Type::array;
    };
    if (std::ranges::none_of(calls_, is_bad_drain)) {
      reading.as_tuples = jepsen_history(calls_, pool_, options_).trace;
    }
  }
  return reading;
}

}  // namespace heddle
