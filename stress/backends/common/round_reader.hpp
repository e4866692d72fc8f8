// Adds to a trace what one worker recorded of one round, with its timestamps on the common clock.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/trace.hpp"
#include "stress/backends/common/records.hpp"

namespace heddle::common {

class RoundReader {
 public:
  RoundReader(Trace& trace, const detail::Definition& protocol, Actor actor,
              std::span<const std::string_view> texts);

  // Stops after the round's end, or the journal's. A record that makes no sense is an Error.
  void read(journal::Cursor& cursor);

 private:
  void add(const Called& record, journal::Bytes tail);
  void add(const Returned& record, journal::Bytes tail);
  void add(const StepBegan& record, journal::Bytes tail);
  void add(const StepEnded& record, journal::Bytes tail);
  void add(const Marked& record, journal::Bytes tail);
  void add(const Faulted& record, journal::Bytes tail);
  void add(const Held& record, journal::Bytes tail);
  void add(const StepsCut& record, journal::Bytes tail);
  void add(const Crashed& record, journal::Bytes tail);
  template <class... Records>
  void add_any_of(const journal::Entry& entry);

  // The earliest and the latest that the common clock can have shown at this worker's `time`.
  [[nodiscard]] Time earliest(Time time) const;
  [[nodiscard]] Time latest(Time time) const;
  [[nodiscard]] std::uint32_t operation() const;
  const char* text(TextId id);

  Trace& trace_;
  const detail::Definition& protocol_;
  Actor actor_;
  std::span<const std::string_view> texts_;
  std::vector<const char*> copied_;  // The trace's own copies of the texts.
  std::size_t first_step_;
  std::uint32_t calls_ = 0;
  std::optional<std::uint32_t> open_;
};

}  // namespace heddle::common
