// What the supervisor asks of its workers for one slice of a batch. With their journals, it is all
// that is needed to make traces, so a copy lies beside them.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "core/scenario.hpp"
#include "core/trace.hpp"
#include "runtime/runner.hpp"

namespace heddle::common {

struct BatchRequest {
  struct Numbers {
    static constexpr int type = 1;

    std::uint64_t slice = 0;
    std::uint64_t seed = 0;
    std::uint64_t repeats = 1;
    std::uint64_t first_round = 0;
    // No round begins after this long, nor after a fault.
    std::chrono::nanoseconds duration{};
    std::uint32_t workers = 0;
    std::uint32_t patience = 1;
    bool steps = true;
    bool delays = true;
    DelayWeights delay_weights{};
  };

  Numbers numbers{};
  std::filesystem::path folder{};
  Origin origin{};
  std::vector<Scenario> scenarios{};  // None in a greeting, which only tries the fabric out.

  [[nodiscard]] bool has_round(std::uint64_t round) const {
    return round / numbers.repeats < scenarios.size();
  }
  [[nodiscard]] const Scenario& scenario_of(std::uint64_t round) const {
    return scenarios[round / numbers.repeats];
  }
  [[nodiscard]] std::uint64_t seed_of(std::uint64_t round) const {
    return derive(numbers.seed, round);
  }
  [[nodiscard]] std::uint8_t delay_pattern_of(std::uint64_t round) const;
  // Whether its remote accesses are issued only when they must be complete.
  [[nodiscard]] bool holds_back(std::uint64_t round) const;
};

// What the first worker prints when all have carried out their request.
constexpr std::string_view done_marker = "heddle-worker: done\n";

std::filesystem::path request_path(const std::filesystem::path& folder);
std::filesystem::path journal_path(const std::filesystem::path& folder, std::uint32_t worker);

// The file appears whole or not at all.
void save_request(const BatchRequest& request);
// It is an Error if the bytes are not a whole request.
BatchRequest parse_request(std::string_view bytes);

}  // namespace heddle::common
