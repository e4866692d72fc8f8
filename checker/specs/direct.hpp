// The specs that have a direct check: their operations, in the order of their signatures, and the
// check. An `order_` function is a spec's guided search. Each one's file states its conditions and
// why it is right.
#pragma once

#include <algorithm>
#include <optional>

#include "checker/linearizability/history.hpp"
#include "checker/linearizability/search.hpp"

namespace heddle {

enum class RegisterOp : std::uint32_t { read, write, cas };
enum class MutexOp : std::uint32_t { lock, try_lock, unlock, acquire, release };
enum class RwLockOp : std::uint32_t { lock, unlock, lock_shared, unlock_shared };
enum class CounterOp : std::uint32_t { add, read };
enum class SetOp : std::uint32_t { add, remove, contains, read };
enum class ContainerOp : std::uint32_t { put, take };  // Of a queue and a stack.

inline bool is_empty_or_full(const Operation& operation, std::uint32_t op) {
  return ContainerOp{op} == ContainerOp::put ? operation.result == Value::of(false)
                                             : operation.result.is_null();
}

// Of a queue, if it has one.
std::optional<std::uint64_t> capacity_in(const Settings& settings);

std::optional<Finding> check_register(const History& history);
std::optional<Finding> check_mutex(const History& history);
std::optional<Finding> check_rwlock(const History& history);
std::optional<Finding> check_counter(const History& history);
std::optional<Finding> check_queue(const History& history);
std::optional<Finding> check_stack(const History& history);
std::optional<Finding> check_set(const History& history);

std::optional<Finding> order_register(const History& history, const SearchLimits& limits);
std::optional<Finding> order_transactions(const History& history, const SearchLimits& limits);
std::optional<Finding> order_mutex(const History& history, const SearchLimits& limits);
std::optional<Finding> order_rwlock(const History& history, const SearchLimits& limits);
std::optional<Finding> order_counter(const History& history, const SearchLimits& limits);
std::optional<Finding> order_queue(const History& history, const SearchLimits& limits);
std::optional<Finding> order_stack(const History& history, const SearchLimits& limits);
std::optional<Finding> order_set(const History& history, const SearchLimits& limits);

// What counting alone shows of a mutex without owners, and of a bounded queue.
std::optional<Finding> count_holders(const History& history);
std::optional<Finding> count_values(const History& history, std::uint64_t capacity);

// An add that returned, with a result that was not recorded.
inline bool lacks_result(const Operation& add) {
  return !add.pending() && !add.arg.is_absent() && add.result.is_null();
}

inline const char* remark_on_adds(const Trace& trace, const Settings& /*settings*/) {
  return std::ranges::any_of(trace.operations, lacks_result)
             ? "An add whose result is null, or only repeats its argument, may have returned "
               "anything."
             : nullptr;
}

// The end of a check that reads only the timestamps, and has found nothing. A violation stays one
// under `seq`, but this leaves `seq` to the guided search.
inline std::optional<Finding> holds_by_timestamps(const History& history) {
  return history.seq_adds_order() ? std::nullopt : std::optional{Finding{}};
}

}  // namespace heddle
