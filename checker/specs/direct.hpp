// The specs that have a direct check: their operations, in the order of their signatures, and the
// check. Each check's file states its conditions and why it is right.
#pragma once

#include <optional>

#include "checker/linearizability/history.hpp"

namespace heddle {

enum class RegisterOp : std::uint32_t { read, write, cas };
enum class MutexOp : std::uint32_t { lock, try_lock, unlock, acquire, release };
enum class SetOp : std::uint32_t { add, remove, contains };
enum class ContainerOp : std::uint32_t { put, take };  // Of a queue and a stack.

constexpr const char* no_capacity = "none";

std::optional<Finding> check_register(const History& history);
std::optional<Finding> check_mutex(const History& history);
std::optional<Finding> check_counter(const History& history);
std::optional<Finding> check_queue(const History& history);
std::optional<Finding> check_stack(const History& history);
std::optional<Finding> check_set(const History& history);

// The end of a check that reads only the timestamps, and has found nothing. A violation stays one
// under `seq`, but this leaves `seq` to the search.
inline std::optional<Finding> holds_by_timestamps(const History& history) {
  return history.seq_adds_order() ? std::nullopt : std::optional{Finding{}};
}

}  // namespace heddle
