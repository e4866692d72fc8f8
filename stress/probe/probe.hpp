// Measures what a backend's READs and atomics really do. The probe is a protocol like any other, so
// it runs wherever remote protocols do, and knows nothing of what serves it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "heddle/protocol.hpp"
#include "runtime/runner.hpp"

namespace heddle::probe {

// Registers it, the first time. Only the commands that need it know of it.
const detail::Definition& definition();

struct Shape {
  std::uint32_t bytes = 0;
  std::uint32_t offset = 0;  // From the start of a line.

  [[nodiscard]] constexpr bool is_aligned() const { return offset % 8 == 0 && bytes % 8 == 0; }
  // The whole words in it.
  [[nodiscard]] constexpr std::uint32_t first_word() const { return (offset + 7) / 8; }
  [[nodiscard]] constexpr std::uint32_t words() const {
    return (offset + bytes) / 8 - first_word();
  }
  [[nodiscard]] constexpr std::uint32_t lines() const {
    return (first_word() + words() - 1) / 8 - first_word() / 8 + 1;
  }
};

// How many READs of one shape showed each thing.
struct Row {
  Shape shape;
  std::uint64_t reads = 0;
  std::uint64_t overlapped = 0;
  std::uint64_t torn = 0;
  std::uint64_t torn_words = 0;
  std::uint64_t torn_lines = 0;
  std::uint64_t out_of_order = 0;
};

// How often a flaw was seen, among the accesses that overlapped a write and could have shown it.
struct Rate {
  static constexpr std::uint64_t enough = 300;

  std::uint64_t seen = 0;
  std::uint64_t overlapped = 0;

  [[nodiscard]] bool is_settled() const { return seen > 0 || overlapped >= enough; }
};

struct Survey {
  std::shared_ptr<const Origin> origin;
  std::vector<Row> rows;
  Rate lost_adds;
  std::string trouble;  // What ended it early.

  // A copy that starts inside a word may tear every word. That says little about protocols whose
  // READs do not, so only the last of these counts such READs, and it contradicts no machine.
  [[nodiscard]] Rate torn_words() const;
  [[nodiscard]] Rate torn_lines() const;
  [[nodiscard]] Rate out_of_order() const;
  [[nodiscard]] Rate unaligned_torn_words() const;

  // Why nothing can be concluded, or else empty.
  [[nodiscard]] std::string shortfall() const;
  // The `rdma-*` machines that forbid something that was seen, or else the others.
  [[nodiscard]] std::vector<std::string> machines(bool contradicted) const;
};

// Tries the shapes in turn until `time` is over. Rank 0 writes and the others read.
Survey survey(Runner& backend, std::uint32_t actors, Seconds time, std::uint64_t seed,
              StopToken stop);

// The protocols that hold on a machine that was not contradicted.
struct Safe {
  std::string machine;
  std::vector<std::string> protocols{};
};

// `safe` begins with the machine that promises least.
std::string survey_text(const Survey& survey, const std::vector<Safe>& safe);
std::string survey_json(const Survey& survey, const std::vector<Safe>& safe);

}  // namespace heddle::probe
