// The next event is the earliest by the clock, among those whose causes have all been taken.
#include "campaign/watch_judge.hpp"

#include <algorithm>
#include <queue>

#include "checker/mpi/judge.hpp"
#include "checker/mpi/rules.hpp"

namespace heddle {
namespace {

using Reader = mpi::RankJournal;

bool is_ready(const mpi::Judge& judge, const Reader& reader) {
  return judge.is_ready(reader.joined->rank, reader.event());
}

}  // namespace

Judgement judge_job(mpi::Job& job, mpi::Remarks& remarks) {
  mpi::Judge judge{{.ranks = job.ranks,
                    .has_several_hosts = job.has_several_hosts(),
                    .calls_at_once = job.calls_at_once},
                   remarks};
  const bool is_whole = job.gap().empty();
  if (!is_whole) judge.lose_track("a journal that is missing or cut short");

  const auto is_later = [](const Reader* a, const Reader* b) { return a->time() > b->time(); };
  std::priority_queue<Reader*, std::vector<Reader*>, decltype(is_later)> next{is_later};
  std::vector<Reader*> waiting;
  for (auto& [rank, journal] : job.journals) {
    journal.rewind();
    if (journal.advance()) next.push(&journal);
  }
  // A collective call that began before a breach may turn out to be its cause.
  auto left_after_a_breach = 4096 + 64 * std::ssize(job.journals);
  while (!next.empty() && (!judge.breach() || --left_after_a_breach > 0)) {
    Reader* reader = next.top();
    next.pop();
    if (is_ready(judge, *reader)) {
      judge.take(reader->joined->rank, reader->event());
      if (reader->advance()) next.push(reader);
      if (waiting.empty()) continue;
    } else {
      waiting.push_back(reader);
      if (!next.empty()) continue;
    }
    const auto wake = [&](Reader* one) {
      const bool can_go = is_ready(judge, *one);
      if (can_go) next.push(one);
      return can_go;
    };
    std::erase_if(waiting, wake);
    if (!next.empty() || waiting.empty()) continue;
    judge.lose_track("calls that returned before those that they wait for were made");
    std::erase_if(waiting, wake);
  }
  judge.finish(is_whole && next.empty());

  Judgement judgement{judge.breach(), judge.doubt()};
  for (const auto& [rank, calls] : job.last_calls) {
    if (!judgement.breach && !calls.empty()) judgement.breach = check_alone(calls.back());
  }
  return judgement;
}

}  // namespace heddle
