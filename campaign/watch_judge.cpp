// The next event is the earliest by the clock, among those whose causes have all been taken.
#include "campaign/watch_judge.hpp"

#include <algorithm>
#include <queue>

#include "checker/mpi/judge.hpp"
#include "checker/mpi/rules.hpp"

namespace heddle {
namespace {

struct Reader {
  mpi::RankJournal* journal;
  mpi::Event head{};
  std::int64_t time = 0;  // An event that has none follows its rank's last at once.

  [[nodiscard]] std::int32_t rank() const { return journal->joined->rank; }

  bool advance() {
    head = journal->next();
    const auto own_time = [&](const auto& event) {
      if constexpr (std::is_same_v<decltype(event), const mpi::Call&>) {
        time = std::max(time, event.time);
      } else if constexpr (requires { event.time; }) {
        time = std::max(time, event.time + journal->joined->epoch);
      }
    };
    std::visit(own_time, head);
    return head.index() != 0;
  }
};

}  // namespace

Judgement judge_job(mpi::Job& job, mpi::Remarks& remarks) {
  mpi::Judge judge{{.ranks = job.ranks,
                    .has_several_hosts = job.has_several_hosts(),
                    .calls_at_once = job.calls_at_once},
                   remarks};
  const bool is_whole = job.gap().empty();
  if (!is_whole) judge.lose_track("a journal that is missing or cut short");

  std::deque<Reader> readers;
  const auto is_later = [](const Reader* a, const Reader* b) { return a->time > b->time; };
  std::priority_queue<Reader*, std::vector<Reader*>, decltype(is_later)> next{is_later};
  std::vector<Reader*> waiting;
  for (auto& [rank, journal] : job.journals) {
    journal.rewind();
    if (readers.emplace_back(Reader{&journal}).advance()) next.push(&readers.back());
  }
  // A collective call that began before a breach may turn out to be its cause.
  auto left_after_a_breach = 4096 + 64 * std::ssize(readers);
  while (!next.empty() && (!judge.breach() || --left_after_a_breach > 0)) {
    Reader* reader = next.top();
    next.pop();
    const bool is_ready = judge.is_ready(reader->rank(), reader->head);
    if (is_ready) judge.take(reader->rank(), reader->head);
    if (!is_ready) waiting.push_back(reader);
    if (is_ready && reader->advance()) next.push(reader);
    if (!is_ready && !next.empty()) continue;
    const auto wake = [&](Reader* one) {
      const bool can_go = judge.is_ready(one->rank(), one->head);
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
