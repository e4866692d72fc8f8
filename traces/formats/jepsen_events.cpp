#include "traces/formats/jepsen_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/input.hpp"
#include "base/text.hpp"

namespace heddle {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto one) { return equal_ignoring_case(one, word); });
}

[[noreturn]] void reject(const char* field, const char* wanted, Value found) {
  throw Error{fmt::format(":{} must be {}, but is {}", field, wanted,
                          found.is_absent() ? "missing" : describe(found))};
}

// Jepsen's :ok repeats the argument where there is nothing to return, and a :cas that is :ok took
// effect.
Value result_of(const OperationFields& call, Value value) {
  if (value.is_absent()) value = Value::null();
  if (is_one_of(call.op, {"cas"}) && value.type() != Value::Type::boolean) return Value::of(true);
  if (is_one_of(call.op, {"acquire", "release"})) return {};
  return value == call.arg && !value.is_null() && !is_one_of(call.op, {"txn"}) ? Value{} : value;
}

}  // namespace

void JepsenEvents::add(const JepsenEvent& event, std::uint32_t line) {
  ++events_;
  if (event.process.is_absent()) reject("process", "given", event.process);
  if (is_one_of(event.process.text(), {"nemesis"})) return;
  if (event.function.type() != Value::Type::text) reject("f", "a keyword", event.function);
  const auto type = event.type.text();
  if (is_one_of(type, {"invoke"})) return invoke(event, line);
  if (is_one_of(type, {"ok", "fail", "info"})) return complete(event, type);
  reject("type", ":invoke, :ok, :fail or :info", event.type);
}

void JepsenEvents::invoke(const JepsenEvent& event, std::uint32_t line) {
  if (const auto [open, is_new] = open_.try_emplace(event.process, invoked_.size()); !is_new) {
    throw Error{fmt::format("process {} invokes again before its operation of line {} has ended",
                            describe(event.process), invoked_[open->second].line)};
  }
  const auto name = event.function.text();
  const bool has_arg = !is_one_of(name, {"read", "get", "dequeue", "pop", "acquire", "release"});
  if (!has_arg && event.value.items().size() == 2 && event.value[1].is_null()) {
    throw Error{"its value is a tuple of jepsen.independent; check each key's own history instead"};
  }
  invoked_.push_back({{.op = name,
                       .actor = event.process,
                       .arg = has_arg ? event.value : Value{},
                       .call = pool().integer(events_),
                       .key = event.key},
                      line});
}

void JepsenEvents::complete(const JepsenEvent& event, std::string_view type) {
  const auto open = open_.find(event.process);
  if (open == open_.end()) {
    if (is_one_of(type, {"info"})) return;  // A remark, which ends nothing.
    throw Error{fmt::format("process {} has no :invoke for this to end", describe(event.process))};
  }
  Invoked& invoked = invoked_[open->second];
  open_.erase(open);
  if (!equal_ignoring_case(event.function.text(), invoked.fields.op)) {
    throw Error{fmt::format("it ends a :{}, but line {} invoked a :{}",
                            abridged(event.function.text()), invoked.line,
                            abridged(invoked.fields.op))};
  }
  invoked.failed = is_one_of(type, {"fail"});
  if (!is_one_of(type, {"ok"})) return;
  if (!event.key.is_absent() && event.key != invoked.fields.key)
    reject("key", "that of its :invoke", event.key);
  if (event.value.is_absent() && is_one_of(invoked.fields.op, {"read", "get", "dequeue", "pop"}))
    reject("value", "given", event.value);
  invoked.fields.returned = pool().integer(events_);
  invoked.fields.result = result_of(invoked.fields, event.value);
}

Trace JepsenEvents::finish() && {
  if (events_ == 0) throw Error{"there are no events in it"};
  HistoryBuilder history{trace_};
  trace_.operations.reserve(invoked_.size());
  for (const Invoked& invoked : invoked_) {
    if (!invoked.failed) history.add(invoked.fields, invoked.line);
  }
  history.finish();
  return std::move(trace_);
}

}  // namespace heddle
