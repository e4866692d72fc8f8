// Turns the operation lines of a file into a trace's operations.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_parser.hpp"
#include "core/trace.hpp"

namespace heddle {

// The fields of an operation, as a file gave them.
struct OperationFields {
  std::string_view op{};
  Value actor{}, arg{}, result{}, call{}, returned{}, key{}, id{}, seq{};
};

// Picks them out of a JSON object, whatever the case of their names.
OperationFields operation_fields(std::span<const JsonField> fields);

bool is_operation_field(std::string_view name);

class HistoryBuilder {
 public:
  explicit HistoryBuilder(Trace& trace) : trace_{trace} {}

  void add(const OperationFields& fields, std::uint32_t line);
  // Settles the timestamps, and checks what only the whole file can show.
  void finish();

 private:
  // A timestamp that no Time can hold.
  struct OddTimestamp {
    std::uint32_t operation;
    bool is_return;
    Value value;
  };

  std::uint32_t name_of(std::string_view op);
  Actor actor_of(Value label);
  Actor look_up_actor(Value label);
  Time time_of(Value timestamp, bool is_return);
  Time odd_time_of(Value timestamp, bool is_return);
  void rank_timestamps();
  void number_by_position();
  void require_distinct_ids() const;

  Trace& trace_;
  std::map<std::string, std::uint32_t, std::less<>> names_;
  absl::flat_hash_map<Value, Actor, ValueHash> actors_;
  std::vector<std::optional<Actor>> numbered_actors_;  // Those whose label is a small number.
  std::vector<OddTimestamp> odd_timestamps_;
  bool shares_lines_ = false;
  std::vector<std::uint32_t> named_;  // The operations that have an id of their own.
};

}  // namespace heddle
