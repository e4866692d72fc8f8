#include "traces/formats/jepsen_operations.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "base/error.hpp"
#include "traces/history_builder.hpp"

namespace heddle {
namespace {

using End = JepsenCall::End;

bool is_boolean(Value value) { return value.type() == Value::Type::boolean; }

bool writes_the_same(Value asked, Value done) {
  return std::ranges::equal(asked.items(), done.items(), [](Value a, Value b) {
    return a == b || (a[0] == b[0] && a[1] == b[1] && is_one_of(a[0].text(), {"r", "read"}));
  });
}

// Knossos takes the value of an operation from its :ok, since the server may have chosen it. An
// :ok that says true or false gives a result instead.
Value argument_of(const JepsenCall& call) {
  if (call.has_no_argument()) return {};
  const Value asked = call.asked;
  const Value answered = call.answered;
  if (answered.is_absent()) return asked;
  if (call.is({"cas"})) return is_pair(answered) ? answered : asked;
  if (call.is({"txn"})) {
    return answered.is_null() || writes_the_same(asked, answered) ? asked : answered;
  }
  if (is_boolean(answered) && !is_boolean(asked) && !is_nil(asked)) return asked;
  if (call.is({"write"})) return answered;
  const bool stores = call.is({"put", "append", "assign", "enqueue", "push"});
  return !answered.is_null() && (stores || (call.is({"add"}) && is_nil(asked))) ? answered : asked;
}

class Converter {
 public:
  Converter(std::span<const JepsenCall> calls, std::shared_ptr<ValuePool> pool,
            const ReadOptions& options)
      : calls_{calls},
        trace_{.values = std::move(pool)},
        expands_drains_{!options.is_for_own_spec} {
    adds_echo_ = std::ranges::all_of(calls, [](const JepsenCall& call) {
      return !call.is({"add"}) || is_nil(call.answered) || call.answered == argument_of(call);
    });
  }

  Reading run() && {
    const bool shares_lines =
        std::ranges::adjacent_find(calls_, {}, &JepsenCall::line) != calls_.end();
    trace_.operations.reserve(calls_.size());
    std::uint32_t position = 0;
    for (const JepsenCall& call : calls_) {
      if (call.end == End::failed) continue;
      const OperationFields fields{.op = call.function,
                                   .actor = call.process,
                                   .call = integer(call.called),
                                   .returned = call.is_ok() ? integer(call.returned) : Value{},
                                   .key = call.key,
                                   .id = integer(shares_lines ? ++position : call.line)};
      if (expands_drains_ && call.is({"drain"})) {
        add_drain(call, fields);
      } else {
        add(call, fields);
      }
    }
    history_.finish();
    Reading reading{std::move(trace_)};
    if (rewritten_ > 0) {
      reading.notes.push_back(fmt::format(
          "For {}, the :ok has another value than the :invoke. That of the :ok was used.",
          counted(rewritten_, "operation")));
    }
    return reading;
  }

 private:
  Value integer(std::uint32_t number) { return trace_.values->integer(number); }

  void add(const JepsenCall& call, OperationFields fields) {
    fields.arg = argument_of(call);
    if (call.is_ok()) fields.result = result_of(call, fields.arg);
    if (!call.has_no_argument() && fields.arg != call.asked) ++rewritten_;
    history_.add(fields, call.line);
  }

  // An :ok repeats the argument where there is nothing to return, and a :cas that is :ok took
  // effect.
  [[nodiscard]] Value result_of(const JepsenCall& call, Value arg) const {
    const Value value = call.answered.is_absent() ? Value::null() : call.answered;
    if (call.is({"cas"}) && !is_boolean(value)) return Value::of(true);
    if (call.is({"acquire", "release"})) return {};
    // Null is a result that is not known. A counter's add may return its argument by chance.
    if (call.is({"add"})) return adds_echo_ ? Value::null() : value;
    return value == arg && !value.is_null() && !call.is({"txn"}) ? Value{} : value;
  }

  // A drain dequeues until it finds the queue empty.
  void add_drain(const JepsenCall& call, OperationFields fields) {
    fields.op = "dequeue";
    if (!call.is_ok()) {
      // It may have taken anything that was not seen again, which leaves nothing to a later one.
      for (auto n = std::exchange(unseen()[call.key], 0); n > 0; --n) {
        history_.add(fields, call.line);
      }
      return;
    }
    if (call.answered.type() != Value::Type::array) {
      throw Error{fmt::format("line {}: the :ok of a :drain must list what it took", call.line)};
    }
    const auto take = [&](Value item) {
      fields.result = item;
      if (!call.is_answered_by_a_set) fields.seq = integer(next_seq_++);
      history_.add(fields, call.line);
    };
    std::ranges::for_each(call.answered.items(), take);
    take(Value::null());
  }

  // For each key, how many more values went in than were seen to come out.
  absl::flat_hash_map<Value, std::int64_t, ValueHash>& unseen() {
    if (!unseen_.empty()) return unseen_;
    for (const JepsenCall& call : calls_) {
      auto& count = unseen_[call.key];
      if (call.is({"enqueue"}) && call.end != End::failed) ++count;
      if (call.is({"dequeue"}) && !is_nil(call.answered)) --count;
      if (call.is({"drain"})) count -= std::ssize(call.answered.items());
    }
    return unseen_;
  }

  std::span<const JepsenCall> calls_;
  Trace trace_;
  HistoryBuilder history_{trace_};
  bool expands_drains_;
  bool adds_echo_ = false;
  absl::flat_hash_map<Value, std::int64_t, ValueHash> unseen_;
  std::uint32_t next_seq_ = 0;
  std::uint64_t rewritten_ = 0;
};

}  // namespace

Reading jepsen_history(std::span<const JepsenCall> calls, std::shared_ptr<ValuePool> pool,
                       const ReadOptions& options) {
  return Converter{calls, std::move(pool), options}.run();
}

}  // namespace heddle
