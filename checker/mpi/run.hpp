// What all parts of the judge of a run have in common.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "checker/mpi/clocks.hpp"
#include "core/mpi/breach.hpp"
#include "core/trace.hpp"

namespace heddle::mpi {

struct Circumstances {
  std::int32_t ranks = 0;
  bool has_landings = false;       // It is known when each atomic takes effect.
  bool has_several_hosts = false;  // So times may not show what came first.
  bool calls_at_once = false;      // Several threads of a rank are in MPI together.
};

// What a `holds` is to say. It may be gathered over many runs.
struct Remarks {
  std::set<std::string, std::less<>> notes;
  std::map<std::string, bool> ignored_lines;  // With whether a race was met there.
  bool notes_leftovers = false;
  bool notes_buffering = false;

  void note(std::string_view sentence) {
    if (!notes.contains(sentence)) notes.emplace(sentence);
  }
  // Whether races of this call are passed over.
  bool ignores(const Call& call);
  [[nodiscard]] std::vector<std::string> all() const;
};

// With what it is to pass over.
Remarks remarks_for(const Origin& origin);

struct Run {
  Circumstances circumstances;
  Remarks& remarks;
  Actors actors{circumstances.ranks};
  ReleasedClocks released{};
  std::optional<Breach> breach{};

  bool knows_order = true;     // Otherwise no race between two actors can be told.
  bool knows_matching = true;  // Otherwise it is not known which receive got which message.

  // With several hosts, a breach that an order of locks or atomics might rule out is only suspected
  // until all ranks next meet. If there was such an order by then, it becomes a doubt.
  std::optional<Breach> suspicion{};
  std::optional<Breach> doubt{};
  bool is_ordered_by_time = false;

  ActorId actor_of(const Call& call) { return actors.of(call.rank, call.thread); }
  void report(Breach found);
  void report(std::optional<Breach> found) {
    if (found) report(*std::move(found));
  }
  // For one that the setting of this name can make a note.
  void report_or_note(Breach found, bool is_noted, const char* setting);
  // For one that another order of two ranks would rule out.
  void report_of_two_ranks(Breach found);
  void settle_suspicion();
};

}  // namespace heddle::mpi
