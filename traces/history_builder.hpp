// Turns the operation lines of a file into a trace's operations.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/trace.hpp"
#include "traces/json_parser.hpp"

namespace heddle {

class HistoryBuilder {
 public:
  explicit HistoryBuilder(Trace& trace) : trace_{trace} {}

  void add(std::span<const JsonField> fields, std::uint32_t line);
  // Settles the stamps, and checks what only the whole file can show.
  void finish();

 private:
  // A stamp that no Time can hold.
  struct OddStamp {
    std::uint32_t operation;
    bool is_return;
    Value value;
  };

  std::uint32_t name_of(Value op);
  Actor actor_of(Value label);
  Time time_of(Value stamp, bool is_return);
  void rank_stamps();
  void require_distinct_ids() const;

  Trace& trace_;
  absl::flat_hash_map<std::string, std::uint32_t> names_;
  absl::flat_hash_map<Value, Actor, ValueHash> actors_;
  std::vector<OddStamp> odd_stamps_;
};

}  // namespace heddle
