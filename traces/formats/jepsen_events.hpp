// Pairs Jepsen's events into operations. Time is the position of an event.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/trace.hpp"
#include "traces/history_builder.hpp"

namespace heddle {

struct JepsenEvent {
  Value process{};
  Value type{};
  Value function{};
  Value value{};
  Value key{};
};

class JepsenEvents {
 public:
  ValuePool& pool() { return *trace_.values; }

  // An Error does not say where.
  void add(const JepsenEvent& event, std::uint32_t line);
  Trace finish() &&;

 private:
  struct Invoked {
    OperationFields fields;
    std::uint32_t line;
    bool failed = false;
  };

  void invoke(const JepsenEvent& event, std::uint32_t line);
  void complete(const JepsenEvent& event, std::string_view type);

  Trace trace_;
  std::vector<Invoked> invoked_;
  absl::flat_hash_map<Value, std::size_t, ValueHash> open_;  // By process.
  std::int64_t events_ = 0;
};

}  // namespace heddle
