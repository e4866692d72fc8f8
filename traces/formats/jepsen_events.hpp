// Pairs Jepsen's events into operations, whatever format they came in. Time is the position of an
// event.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "traces/formats/jepsen_call.hpp"
#include "traces/reading.hpp"

namespace heddle {

struct JepsenEvent {
  Value process{};
  Value type{};
  Value function{};
  Value value{};
  Value key{};
  bool has_a_set = false;  // In its value, whose order then means nothing.

  // Null for a field that is not read.
  Value* field(std::string_view name);
};

class JepsenEvents {
 public:
  explicit JepsenEvents(const ReadOptions& options,
                        std::shared_ptr<ValuePool> pool = std::make_shared<ValuePool>())
      : options_{options}, pool_{std::move(pool)} {}

  ValuePool& pool() { return *pool_; }
  [[nodiscard]] std::span<const JepsenCall> calls() const { return calls_; }
  // The call that the process has not ended, or null.
  [[nodiscard]] const JepsenCall* open_call(Value process) const;

  // An Error does not say where.
  void add(const JepsenEvent& event, std::uint32_t line);
  Reading finish() &&;

 private:
  void invoke(const JepsenEvent& event, std::uint32_t line);
  void complete(const JepsenEvent& event, std::string_view type);

  ReadOptions options_;
  std::shared_ptr<ValuePool> pool_;
  std::vector<JepsenCall> calls_;
  absl::flat_hash_map<Value, std::size_t, ValueHash> open_;  // By process.
  std::uint32_t events_ = 0;
};

}  // namespace heddle
