// Turns the journals of one slice into traces, whether or not their workers lived to its end.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/runner.hpp"
#include "runtime/subject.hpp"
#include "stress/backends/common/batch_request.hpp"
#include "stress/backends/common/records.hpp"

namespace heddle::common {

class Journals {
 public:
  explicit Journals(const BatchRequest& request);

  // What the first worker said of its library.
  [[nodiscard]] const Facts& facts() const { return facts_; }
  [[nodiscard]] std::uint64_t next_round() const { return round_; }

  // Makes `trace` that of the next round, if every worker saw that round to its end.
  bool read_whole_round(Subject& subject, Trace& trace);
  // Makes `trace` that of the round in which the workers died, if the request has such a round.
  bool read_last_round(Subject& subject, Trace& trace);

 private:
  struct Source {
    std::string bytes;
    std::optional<journal::Cursor> cursor;
    std::vector<std::string_view> texts;
    std::uint64_t whole_rounds = 0;
  };

  void survey(std::uint32_t worker);
  void read_round(Subject& subject, Trace& trace);

  const BatchRequest& request_;
  std::vector<Source> sources_;
  std::vector<RankHost> ranks_;
  Facts facts_;
  std::uint64_t round_;
  std::uint64_t rounds_read_ = 0;
};

// Whether a run that was killed left its journals in this folder.
bool holds_journals(const std::filesystem::path& folder);

// Lends the trace of each round that they hold. It is Unavailable unless this build wrote them.
void recover_journals(const std::filesystem::path& folder, const TraceSink& sink);

}  // namespace heddle::common
