// Turns the logs of a launch that has ended into traces.
//
// The timer moves in ticks, so each timestamp is widened by one. A round ends where its first spin
// gave up: a lane that gives up frees the rest of its warp, so what they do next is not the
// protocol's.
#pragma once

#include <cstdint>
#include <span>

#include "core/trace.hpp"
#include "heddle/detail/launch.hpp"
#include "heddle/protocol.hpp"

namespace heddle::cuda {

class Decoder {
 public:
  // `patience` is how many times the usual wait its spins had.
  Decoder(const detail::Launch& launch, const detail::Definition& protocol, std::int64_t tick,
          std::uint32_t patience)
      : launch_{launch}, protocol_{protocol}, tick_{tick}, patience_{patience} {}

  // `trace` has its scenario and layout. It is an Error if the logs make no sense.
  void read(std::uint32_t round, Trace& trace);

 private:
  [[nodiscard]] std::span<const detail::Entry> log_of(detail::ThreadRole role) const;
  void read_log(detail::ThreadRole role, const detail::Entry* cut, Trace& trace);
  [[nodiscard]] Fault fault_of(const detail::Entry& entry, Trace& trace) const;
  [[nodiscard]] const char* literal(Word pointer, Trace& trace) const;
  [[nodiscard]] Time earliest(Word timestamp) const {
    return Time{static_cast<std::int64_t>(timestamp) - tick_};
  }
  [[nodiscard]] Time latest(Word timestamp) const {
    return Time{static_cast<std::int64_t>(timestamp) + tick_};
  }

  const detail::Launch& launch_;
  const detail::Definition& protocol_;
  std::int64_t tick_;
  std::uint32_t patience_;
  std::vector<std::int64_t> items_;
};

}  // namespace heddle::cuda
