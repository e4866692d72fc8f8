// What each thread of a kernel does: an actor's operations, with their delays, checks and records,
// or else background traffic. Both of those raise the rate of weak behaviour (Sorensen and
// Donaldson, "Exposing errors related to weak memory in GPU applications", 2016).
//
// `Hardware` gives the accesses and the timer, so that this same code also runs on the host's
// threads. Timestamps are tied to accesses by dependencies, so recording adds no fence. The
// exception is a seq_cst store, which gives nothing to depend on.
#pragma once

#include <cstdint>

#include "heddle/detail/access.hpp"
#include "heddle/detail/action_traits.hpp"
#include "heddle/detail/launch.hpp"
#include "heddle/detail/traffic.hpp"

namespace heddle::detail {

template <class Hardware>
class Lane {
 public:
  HEDDLE_INLINE Lane(const Launch& launch, ThreadRole role)
      : actor{role.actor},
        actors{launch.actors},
        grid{launch.grid},
        launch_{launch},
        role_{role},
        log_{launch.log_of(role)},
        room_{launch[launch.log_parts][role.actor].size},
        progress_{launch.progress_of(role)},
        random_{
            scrambled(launch.seed + 8 * launch.index_of(role) + static_cast<Word>(launch.stage))} {
    // A quarter of the rounds have no delays. The others' longest is from 4 to 8,192 cycles.
    const auto style = static_cast<std::uint32_t>(scrambled(~launch.seed + role.round) % 16);
    if (launch.delays && launch.stage == Stage::during && style < 12) longest_delay_ = 4U << style;
  }

  // `invoke(call)` makes one operation, and gives its Reply.
  template <class Invoke>
  HEDDLE_INLINE void run(Slice script, Invoke invoke) {
    if (launch_.stage == Stage::during) {
      if (launch_.delays) stress_beforehand<Hardware>(launch_, role_);
      start_together();
    }
    for (std::uint32_t n = 0; n < script.size; ++n) {
      const KernelCall call = launch_[launch_.calls][script.first + n];
      delay();
      const Word called = Hardware::now();
      // No access can start before the timestamp is known.
      memory_ = launch_.memory_of(role_.round) + (called & launch_.zero);
      record({.type = Entry::Type::called, .time = called});
      decltype(invoke(call)) reply;
      // A group converges at both ends, and a kernel has one copy of that.
      HEDDLE_DETAIL_ROLLED
      for (std::uint32_t end = 0; end < 2; end = Hardware::opaque_sum(end, 1)) {
        if (launch_.works_in_groups) meet_own_group({.action = Action::converge});
        if (end == 0) reply = invoke(call);
      }
      // A later operation's seq_cst load must not miss a store of this one.
      if (owes_fence_) Hardware::fence(Order::seq_cst, owed_scope_);
      owes_fence_ = false;
      // Nor can this one be taken before each value that the operation read has come.
      record({.type = Entry::Type::returned,
              .detail = static_cast<std::uint8_t>(reply.type),
              .time = Hardware::now_after(digest_ & launch_.zero),
              .value = static_cast<Word>(reply.word)});
      keep_books<Hardware, Action::store>(shared_progress().returns, ++progress_.returns);
    }
    if (launch_.stage == Stage::during) Rendezvous<Hardware>::finish(attendance()[role_.actor]);
    retire();
  }

  // A step that touches no location.
  HEDDLE_INLINE Bits perform(const Access& access) {
    delay();
    if (access.action == Action::choose) return {(draw() * access.operand.low) >> 32U};
    if (access.action == Action::fence) Hardware::fence(access.order, access.scope);
    if (access.action == Action::barrier && launch_.stage == Stage::during) meet(access.site);
    return {is_of_a_group(access.action) ? meet_own_group(access) : 0};
  }

  template <class Knowledge>
  HEDDLE_INLINE Bits touch(const Access& access, Knowledge known) {
    delay();
    validate(access);
    const auto offset = access.address.offset;
    const bool straddles =
        is_plain(access.action) && offset % Launch::line_bytes + access.size > Launch::line_bytes;
    const Bits found = straddles
                           ? touch_each_byte(access)
                           : Hardware::access(access, memory_ + launch_.place_of(offset), known);
    digest_ ^= found.low ^ found.high;
    if (access.action == Action::store && access.order == Order::seq_cst) {
      if (!owes_fence_ || access.scope > owed_scope_) owed_scope_ = access.scope;
      owes_fence_ = true;
    }
    return found;
  }

  // An optimiser that sees which way a try ended moves the code of the last try out of the loop.
  // That would turn a lock that is safe in lock step into one that hangs.
  [[nodiscard]] HEDDLE_INLINE bool ends_spin(bool done) const {
    return Hardware::opaque_sum(done ? 1 : 0, launch_.zero) != 0;
  }

  HEDDLE_INLINE void spin(SpinEvent event, Site site) {
    if (event == SpinEvent::branch || event == SpinEvent::rejoin) return;
    if (event == SpinEvent::retry) return wait(site);
    if (event == SpinEvent::enter && depth_ == 0) wait_ = {};
    depth_ += event == SpinEvent::enter ? 1 : -1;
  }

  HEDDLE_INLINE void mark(const char* name, std::int64_t value) {
    record({.type = Entry::Type::marked,
            .time = Hardware::now_after(digest_ & launch_.zero),
            .value = static_cast<Word>(value),
            .text = reinterpret_cast<Word>(name)});
  }

  HEDDLE_INLINE void append(std::uint32_t index, std::int64_t item) {
    record({.type = Entry::Type::appended, .line = index, .value = static_cast<Word>(item)});
  }

  HEDDLE_INLINE void fail(const char* claim, Site site) {
    stop({.type = Entry::Type::failed_check, .value = reinterpret_cast<Word>(claim)}, site);
  }

  Actor actor;
  std::uint32_t actors;
  Grid grid;
  static constexpr bool works_in_a_group = false;  // `run` sees to that.
  bool has_failed_spuriously = false;

 private:
  static constexpr Word longest_start = 50'000;  // Nanoseconds.

  struct Wait {
    Word since = 0;
    Word returns = 0;  // One more than the round had made then, or 0 if they were not counted.
  };

  [[nodiscard]] HEDDLE_INLINE Progress& shared_progress() const {
    return launch_.progress_of(role_);
  }
  [[nodiscard]] HEDDLE_INLINE RoundStatus& round() const {
    return launch_[launch_.round_status][role_.round];
  }

  // 32 bits of Knuth's linear congruential generator.
  HEDDLE_INLINE Word draw() {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    return random_ >> 32U;
  }

  HEDDLE_INLINE void delay() {
    if (longest_delay_ == 0) return;
    const auto bits = static_cast<std::uint32_t>(draw());
    if ((bits >> 30U) == 0) Hardware::pause((bits >> 8U) & (longest_delay_ - 1));
  }

  // Only briefly, since the others need not be running yet.
  HEDDLE_INLINE void start_together() {
    keep_books<Hardware, Action::add>(round().arrivals, 1);
    const Word until = Hardware::now() + longest_start;
    while (keep_books<Hardware, Action::load>(round().arrivals) < actors &&
           Hardware::now() < until) {
      Hardware::relax();
    }
  }

  // A spin gives up once no operation of its round has returned for as long as its patience. So one
  // of thousands of contenders may wait for much longer.
  HEDDLE_INLINE void wait(Site site) {
    Hardware::relax();
    const Word now = Hardware::now();
    if (wait_.since == 0) wait_.since = now;
    if (now <= wait_.since + (wait_.returns == 0 ? launch_.patience / 4 : launch_.patience)) return;
    Word returns = 1;
    HEDDLE_DETAIL_ROLLED
    for (std::uint32_t other = 0; other < actors; ++other) {
      returns +=
          keep_books<Hardware, Action::load>(launch_.progress_of({role_.round, other}).returns);
    }
    if (returns == wait_.returns) stop({.type = Entry::Type::gave_up, .value = wait_.since}, site);
    wait_ = {Hardware::now(), returns};
  }

  HEDDLE_INLINE void meet(Site site) {
    if (launch_.shares_lockstep_warps) stop({.type = Entry::Type::met_in_lockstep}, site);
    const auto meeting = ++progress_.meetings;
    keep_books<Hardware, Action::store>(shared_progress().meetings, meeting, Order::release);
    spin(SpinEvent::enter, site);
    HEDDLE_DETAIL_ROLLED
    for (std::uint32_t other = 0; other < actors; ++other) {
      auto& theirs = launch_.progress_of({role_.round, other}).meetings;
      while (keep_books<Hardware, Action::load>(theirs, 0, Order::acquire) < meeting) wait(site);
    }
    spin(SpinEvent::leave, site);
  }

  [[nodiscard]] HEDDLE_INLINE Attendance* attendance() const {
    return launch_[launch_.attendance] + launch_.index_of({role_.round, 0});
  }

  // The hardware's own instructions would join other rounds' lanes too, and hang where one is
  // missing.
  HEDDLE_INLINE Word meet_own_group(const Access& access) {
    if (launch_.stage != Stage::during) return share_of(access, 0, access.operand.low);
    if (launch_.shares_lockstep_warps) stop({.type = Entry::Type::met_in_lockstep}, access.site);
    spin(SpinEvent::enter, access.site);
    const Meeting meeting =
        Rendezvous<Hardware>::meet(access, actor, group_for(access.action, actor, actors, grid),
                                   attendance(), [&] { wait(access.site); });
    spin(SpinEvent::leave, access.site);
    if (meeting.outcome != Meeting::Outcome::met) {
      stop({.type = Entry::Type::did_not_meet,
            .detail = static_cast<std::uint8_t>(access.action),
            .size = static_cast<std::uint16_t>(meeting.outcome),
            .value = meeting.other},
           access.site);
    }
    digest_ ^= meeting.result;
    return meeting.result;
  }

  HEDDLE_INLINE Bits touch_each_byte(const Access& access) {
    Bits found;
    for (std::uint32_t n = 0; n < access.size; ++n) {
      auto& byte =
          *reinterpret_cast<unsigned char*>(memory_ + launch_.place_of(access.address.offset + n));
      const auto shift = 8 * (n % sizeof(Word));
      if (access.action == Action::write) {
        byte = static_cast<unsigned char>(
            (n < sizeof(Word) ? access.operand.low : access.operand.high) >> shift);
      } else {
        (n < sizeof(Word) ? found.low : found.high) |= Word{byte} << shift;
      }
    }
    return found;
  }

  [[nodiscard]] HEDDLE_INLINE bool is_in_bounds(const Access& access) const {
    const auto offset = access.address.offset;
    std::uint32_t n = 1;
    HEDDLE_DETAIL_ROLLED
    while (n < launch_.bounds_in_use && offset >= launch_.bounds[n].end) ++n;
    if (n == launch_.bounds_in_use || offset < Launch::line_bytes) return false;
    const Bounds bounds = launch_.bounds[n];
    if (bounds.used == Bounds::unchecked) return Word{offset} + access.size <= bounds.end;
    const auto within = offset - launch_.bounds[n - 1].end;
    const auto share = within / bounds.share_size;
    return access.address.rank == Rank(bounds.first_rank + share) &&
           within - share * bounds.share_size + access.size <= bounds.used &&
           (!bounds.is_of_blocks || grid.coordinates_of(actor).block == share);
  }

  HEDDLE_INLINE void validate(const Access& access) {
    if (!is_in_bounds(access) ||
        (is_atomic(access.action) && access.address.offset % access.size != 0)) {
      stop({.type = Entry::Type::went_astray,
            .detail = static_cast<std::uint8_t>(access.action),
            .size = static_cast<std::uint16_t>(access.size),
            .value = to_bits(access.address).low},
           access.site);
    }
    if (is_atomic(access.action) && access.size > sizeof(Word)) {
      stop({.type = Entry::Type::too_wide}, access.site);
    }
  }

  // The last place is kept for the reason to stop.
  HEDDLE_INLINE void record(const Entry& entry) {
    if (progress_.entries + 1 >= room_) stop({.type = Entry::Type::filled_log}, {});
    log_[progress_.entries++] = entry;
  }

  HEDDLE_INLINE void stop(Entry reason, Site site) {
    reason.line = site.line;
    reason.time = Hardware::now();
    reason.text = reinterpret_cast<Word>(site.file);
    log_[progress_.entries++] = reason;
    keep_books<Hardware, Action::store>(round().stopped_in, static_cast<Word>(launch_.stage));
    retire();
    Hardware::abandon();
  }

  HEDDLE_INLINE void retire() {
    shared_progress().entries = progress_.entries;
    if (launch_.stage != Stage::during) return;
    keep_books<Hardware, Action::store>(shared_progress().meetings, Progress::retired,
                                        Order::release);
    keep_books<Hardware, Action::add>(launch_[launch_.status]->finished, 1);
  }

  const Launch& launch_;
  ThreadRole role_;
  Entry* log_;
  std::uint32_t room_;
  Progress progress_;
  Word random_;
  std::uint32_t longest_delay_ = 0;
  std::byte* memory_ = nullptr;
  Word digest_ = 0;  // Of all that it has read.
  int depth_ = 0;    // Of spins. Nested ones share one wait.
  Wait wait_;
  bool owes_fence_ = false;  // The operation has made a seq_cst store,
  Scope owed_scope_{};       // and this is the widest scope of one.
};

// The longest of the timer's steps, since a timestamp can be early by that much.
template <class Hardware>
HEDDLE_INLINE void time_the_tick(const Launch& launch) {
  Word tick = 1;
  Word last = Hardware::now();
  for (int steps = 0; steps < 64;) {
    const Word now = Hardware::now();
    if (now == last) continue;
    tick = now - last > tick ? now - last : tick;
    last = now;
    ++steps;
  }
  launch[launch.status]->tick = tick;
}

template <class Hardware>
HEDDLE_INLINE void copy_literal(const Launch& launch, Word pointer) {
  for (std::uint32_t n = 0; pointer != 0 && n < Launch::most_literals; ++n) {
    Literal& literal = launch[launch.literals][n];
    Word holder = keep_books<Hardware, Action::load>(literal.pointer);
    if (holder == 0) holder = keep_books<Hardware, Action::compare_swap>(literal.pointer, pointer);
    if (holder == pointer) return;
    if (holder != 0) continue;
    const auto* text = reinterpret_cast<const char*>(pointer);
    std::size_t length = 0;
    while (text[length] != '\0') ++length;
    const auto skipped = length < sizeof literal.text ? 0 : length + 1 - sizeof literal.text;
    for (auto at = skipped; at < length; ++at) literal.text[at - skipped] = text[at];
    return;
  }
}

// `act(role, script)` runs a Lane.
template <class Hardware, class Act>
HEDDLE_INLINE void run_thread(const Launch& launch, std::uint32_t thread, Act act) {
  if (launch.stage == Stage::time_the_tick) return time_the_tick<Hardware>(launch);
  const ThreadRole role = launch[launch.roles][thread];
  const bool is_during = launch.stage == Stage::during;
  if (role.round == ThreadRole::traffic && is_during) make_traffic<Hardware>(launch, thread);
  if (role.round >= launch.rounds) return;

  if (launch.stage == Stage::copy_literals) {
    const Entry* log = launch.log_of(role);
    for (std::uint32_t n = 0; n < launch.progress_of(role).entries; ++n) {
      copy_literal<Hardware>(launch, log[n].text);
      if (log[n].type == Entry::Type::failed_check) copy_literal<Hardware>(launch, log[n].value);
    }
    return;
  }
  auto& status = launch[launch.round_status][role.round];
  const auto stopped_in = keep_books<Hardware, Action::load>(status.stopped_in);
  if (stopped_in != 0 && stopped_in < static_cast<std::uint32_t>(launch.stage)) return;
  if (!is_during && role.actor != 0) return;
  const Slice alone = launch.stage == Stage::before ? launch.before : launch.after;
  act(role, is_during ? launch[launch.scripts][role.actor] : alone);
}

}  // namespace heddle::detail
