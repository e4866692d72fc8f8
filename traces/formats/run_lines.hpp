// Reads the lines that make a history a trace: the first, and those for steps, marks, faults,
// memory and the schedule.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/json_record.hpp"
#include "core/trace.hpp"

namespace heddle {

void read_header(const Record& header, Trace& trace);

class RunLines {
 public:
  // The trace has all its operations.
  explicit RunLines(Trace& trace);

  void add(const Record& line);
  void finish();

 private:
  [[nodiscard]] std::uint32_t operation(Value id) const;
  void add_step(const Record& line);
  void add_fault(const Record& line);
  void add_memory(const Record& line);
  void add_schedule(const Record& line);

  Trace& trace_;
  absl::flat_hash_map<Value, std::uint32_t, ValueHash> operations_;
};

}  // namespace heddle
