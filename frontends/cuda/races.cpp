// The part of the device that holds each access against the earlier ones of its bytes. A record is
// dropped once another that happens after it would conflict with all that it would, as in FastTrack
// (Flanagan and Freund, 2009).
#include <fmt/format.h>

#include <bit>

#include "core/action.hpp"
#include "core/names.hpp"
#include "frontends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

constexpr std::size_t lessons_of_a_crowd = 4096;
constexpr Word bytes_between_pauses = Word{1} << 22U;

std::uint32_t warp_of(Record record) { return record.thread / lanes_of_a_warp; }

std::pair<Word, Word> key_in_block(Record record) {
  return {Word{record.period}, Word{record.thread}};
}

}  // namespace

// The threads' own runtime judges two accesses of the host.
void Device::check(Host& self, Word address, Word size, Action action, bool changes, Epoch epoch) {
  running_ = self.port;
  Buffer& buffer = require(self, address, size, heddle::name_of(action));
  if (!buffer.is_for_the_host()) {
    runtime.fail(self, Fault::Type::invalid_access,
                 fmt::format("tried to {} {}, which is the GPU's own memory",
                             heddle::name_of(action), name_of(buffer, address, size)));
  }
  const Period& last = periods_.back();
  const auto actor = Period::of_host | number(epoch.actor);
  if (last.task != actor || last.block != epoch.steps) begin_period(actor, epoch.steps);
  const Sort sort = is_plain(action) ? Sort::read
                                     : Sort::first_atomic_step +
                                           2 * static_cast<unsigned>(std::countr_zero(size));
  if (!is_plain(action)) location_of(nullptr, buffer, address, static_cast<std::uint32_t>(size));
  const auto site = site_for(runtime.stacks().of(self),
                             size <= sizeof(Word) ? static_cast<std::uint32_t>(size) : 0);
  check({view_of(self), self.port->last_point(), nullptr, nullptr, &self}, buffer, address, size,
        record_of(sort + (changes ? 1 : 0), static_cast<std::uint32_t>(periods_.size() - 1), site));
}

void Device::check(Task& task, Buffer& buffer, Word address, Word size, bool is_write) {
  if (buffer.is_freed) {
    runtime.halt(*running_, {.type = Fault::Type::invalid_access,
                             .message = fmt::format("The {} in stream {} used {}", task.call,
                                                    task.stream, why_invalid(&buffer, address, 0)),
                             .time = running_->tick(),
                             .site = runtime.stacks()[task.stack].site,
                             .stacks = origin_of(&buffer)});
  }
  const View view{&task.after, task.number};
  const Record record =
      record_of(is_write ? Sort::write : Sort::read, task.period, site_for(task.stack, 0));
  for (Word done = 0; done < size; done += bytes_between_pauses) {
    check({view, task.start.point, &task}, buffer, address + done,
          std::min(size - done, bytes_between_pauses), record);
    if (size > bytes_between_pauses) keep_going();
  }
}

void Device::check(const Accessor& who, Buffer& buffer, Word address, Word size, Record record) {
  if (awaits_a_write_)
    while_awaiting_.try_emplace(key_in_block(record), Standpoint{who.view, who.point});
  buffer.shadow.visit(address - buffer.address, size,
                      [&](Shadow::Cell& cell, Word offset, unsigned bytes) {
                        record.bytes = bytes & 0xFU;
                        Conflict conflict{&buffer, buffer.address + offset, {}, record};
                        check(who, conflict, cell);
                      });
}

// Those that do not conflict with the access are not looked at each time, however many they are.
void Device::check(const Accessor& who, Conflict& conflict, Shadow::Cell& cell) {
  const Record record = conflict.later;
  Shadow& shadow = conflict.buffer->shadow;
  const auto check_all = [&](Shadow::Overflow& some) {
    for (Record& earlier : some.records) check_against(who, conflict, earlier);
    std::erase_if(some.records, [](Record one) { return one.bytes == 0; });
    some.size_when_pruned = std::max<std::size_t>(some.records.size(), 2);
  };
  if (who.lane != nullptr && record.sort() != Sort::write) look_for_undefined(who, conflict, cell);
  for (Record& earlier : cell) {
    if ((earlier.bytes & record.bytes) != 0) check_against(who, conflict, earlier);
  }
  if (Shadow::overflows(cell)) {
    for (Shadow::Overflow& some : shadow.overflow_of(cell)) {
      if (cuda::conflict(some.sort, record.sort()) ||
          (some.sort == record.sort() && some.records.size() >= 2 * some.size_when_pruned))
        check_all(some);
    }
  }
  if (who.lane == nullptr || !is_redundant(*who.task, cell, record)) shadow.add(cell, record);
}

// Right programs read such values too, and then drop them. So each is only a note.
void Device::look_for_undefined(const Accessor& who, const Conflict& conflict,
                                const Shadow::Cell& cell) {
  AccessSite& site = sites_[conflict.later.site];
  if (site.action == Action::store || site.action == Action::write || Shadow::overflows(cell))
    return;
  const auto* write = std::ranges::find_if(cell, [&](Record one) {
    return (one.bytes & conflict.later.bytes) != 0 && changes(one.sort());
  });
  const bool is_unset = write == cell.end() && conflict.buffer->starts_unset;
  const bool may_be_stale =
      site.is_cached && write != cell.end() && periods_[write->period].task == who.task->number;
  if (!is_unset && !may_be_stale) return;
  doubt(site, is_unset ? "read memory that nothing had written"
                       : "read through the read-only cache what its own kernel had written");
}

void Device::check_against(const Accessor& who, Conflict& conflict, Record& earlier) {
  const Record later = conflict.later;
  if ((earlier.bytes & later.bytes) == 0) return;
  const bool may_race = cuda::conflict(earlier.sort(), later.sort());
  const bool is_covered = allows_races_
                              ? earlier.sort() == later.sort() && earlier.site == later.site
                              : earlier.sort() == later.sort() || later.sort() == Sort::write;
  if (!may_race && !is_covered) return;
  const std::uint32_t maker = periods_[earlier.period].task;
  const bool is_ordered =
      maker >= Period::of_host && who.host != nullptr
          ? maker == periods_[later.period].task
          : is_in(who.view, earlier) || (may_race && is_synchronised(who.point, earlier));
  conflict.earlier = earlier;
  if (is_ordered ? is_covered : may_race && judge(who, conflict))
    earlier.bytes = earlier.bytes & ~later.bytes & 0xFU;
}

// Without steps, only barriers order the threads of a launch. Two records of one sort that none can
// come after both of then stand for any number more, and a pair that is further apart for more.
bool Device::is_redundant(const Task& task, Shadow::Cell& cell, Record record) const {
  if (record.sort() == Sort::write || task.may_take_steps || allows_races_) return false;
  std::array<Record*, 2> pair{};
  for (Record& one : cell) {
    if (one.bytes == record.bytes && one.sort() == record.sort() && pair[1] == nullptr &&
        periods_[one.period].task == task.number)
      pair.at(pair[0] == nullptr ? 0 : 1) = &one;
  }
  if (pair[1] == nullptr) return false;
  const auto distance = [&](Record a, Record b) {
    if (periods_[a.period].block != periods_[b.period].block) return 3;
    return warp_of(a) != warp_of(b) ? 2 : 1;
  };
  const int apart = std::max(distance(*pair[0], *pair[1]), distance(*pair[0], record));
  const Kernel& kernel = *task.launch.kernel;
  if ((apart < 3 && kernel.has_partial_barrier) || (apart < 2 && kernel.has_warp_barrier))
    return false;
  if (apart > distance(*pair[0], *pair[1])) *pair[1] = record;
  return true;
}

bool Device::is_in(const View& view, Record earlier) const {
  const Period& period = periods_[earlier.period];
  if (period.task != view.task) {
    if (period.task >= Period::of_host) return false;
    const Task& task = tasks_[period.task];
    return task.stream < view.streams->size() && (*view.streams)[task.stream] > task.sequence;
  }
  if (period.block != view.block) return false;
  const std::uint32_t when = earlier.period;
  if (when < view.block_end || (earlier.thread == view.thread && when < view.own_end)) return true;
  const Knowledge* known = view.knowledge.get();
  return known != nullptr && (when < known->warps[warp_of(earlier)] ||
                              (warp_of(earlier) == view.thread / lanes_of_a_warp &&
                               when < known->lanes[earlier.thread % lanes_of_a_warp]));
}

// Whether it was in the view that some actor had at a point which happens before this one.
bool Device::is_synchronised(Point point, Record earlier) {
  const Period& period = periods_[earlier.period];
  if (period.task >= Period::of_host)
    return running_->precedes({Actor{period.task - Period::of_host}, period.block}, point);
  if (point != std::exchange(known_at_, running_->awaits_a_write() ? Point::none : point) ||
      point == Point::none)
    running_->list_before(point, known_);
  const auto knows = [&](Epoch last) {
    if (number(last.actor) >= agents_.size()) return false;
    const auto& views = agents_[number(last.actor)].views;
    const auto after =
        std::ranges::upper_bound(views, Point{last.steps}, {}, &std::pair<Point, View>::first);
    return after != views.begin() && is_in(std::prev(after)->second, earlier);
  };
  if (const auto found = std::ranges::find_if(known_, knows); found != known_.end()) {
    std::iter_swap(known_.begin(), found);
    return true;
  }
  const auto step = steps_.find(earlier.period);
  return step != steps_.end() && earlier.sort() >= Sort::first_atomic_step &&
         point != Point::none && running_->is_observed(step->second.point, point);
}

void Device::make_a_step(Record record, Word address) {
  if (is_step(record.sort())) return;
  const std::uint32_t task = periods_[record.period].task;
  const bool is_atomic = !is_plain(record.sort());
  const Word line = is_atomic ? 0 : runtime.stacks()[sites_[record.site].stack].hash;
  if (tasks_[task].is_crowded) lessons_.note(Kind::cannot_be_crowded, task);
  lessons_.note(Kind::takes_steps, task);
  lessons_.note(is_atomic ? Kind::contended : Kind::racy, task, address / Shadow::granule + line);
  if (lessons_.fresh() < lessons_of_a_crowd || lessons_.has(Kind::crowded, task) ||
      !tasks_[task].launch.kernel->never_synchronises)
    return;
  lessons_.note(Kind::crowded, task);
  running_->depart(Departure::impossible);
}

// Nothing orders the two. Returns whether the earlier is of no more use.
bool Device::judge(const Accessor& who, const Conflict& conflict) {
  const auto& [buffer, address, earlier, later] = conflict;
  const std::uint32_t maker = periods_[earlier.period].task;
  if (maker >= Period::of_host && who.host != nullptr) return false;
  // In a crowd it is not known which write an atomic has observed.
  if (is_in_crowd(earlier.sort()) && later.sort() == Sort::read && who.lane != nullptr &&
      who.lane->last_atomic.contains(
          address + static_cast<Word>(std::countr_zero(static_cast<unsigned>(later.bytes)))))
    return false;
  const auto is_ignored = [&](Record one) { return runtime.is_ignored(sites_[one.site].stack); };
  const bool are_of_lanes = who.lane != nullptr && maker < Period::of_host &&
                            tasks_[maker].launch.kernel != nullptr &&
                            sites_[later.site].size != 0 && sites_[earlier.site].size != 0;
  const bool is_allowed =
      (!is_plain(earlier.sort()) && !is_plain(later.sort())) ||
      (allows_races_ && are_of_lanes &&
       (is_sequentially_consistent_ || is_ignored(earlier) || is_ignored(later)));
  if (is_allowed && are_of_lanes && maker == who.task->number && who.task->is_crowded) return true;
  if (is_allowed) {
    make_a_step(earlier, address);
    make_a_step(later, address);
  }
  if (has_a_lesson()) return true;
  if (is_allowed && sites_[earlier.site].size == sites_[later.site].size) return false;
  if (running_->awaits_a_write()) {
    while_awaiting_.try_emplace(key_in_block(later), Standpoint{who.view, who.point});
    suspects_.emplace_back(earlier, later);
    return false;
  }
  if (!is_allowed) report_race(who, conflict);
  const auto site = [&](Record one) { return runtime.stacks()[sites_[one.site].stack].site; };
  runtime.halt(
      *running_,
      {Fault::Type::limit,
       fmt::format("Atomics of two sizes may meet at {}, which no machine here can follow. "
                   "One is at {}, and the other here",
                   name_of(*buffer, address, Shadow::granule), describe(site(earlier))),
       running_->tick(), site(later)});
}

// The order of fences can end a race only through one that comes after the earlier access. If the
// later access needs no step that followed such a fence, all of those could have come after it.
bool Device::needs_weak_fences(const Accessor& who, Record earlier) {
  if (weakened_.size() == most_weakened_fences) return true;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>
      fenced;  // A block, and since when.
  for (const auto& [view, point] : weakened_) {
    if (is_in(view, earlier) || is_synchronised(point, earlier))
      fenced.try_emplace({view.task, view.block}, view.own_end);
  }
  auto events = who.lane != nullptr ? events_before(*who.lane) : std::vector<std::uint32_t>{};
  events.push_back(running_->event());
  const auto is_needed = running_->needed_by(events);
  return std::ranges::any_of(steps_, [&](const auto& step) {
    const auto since = fenced.find({periods_[step.first].task, periods_[step.first].block});
    return since != fenced.end() && step.first > since->second && is_needed[step.second.event];
  });
}

// While an early read waits for its write, happens-before is not known in full. If the access that
// was made later turns out to happen before the other, the memory did not hold what it should have.
// Another choice of early read gives that execution.
void Device::judge_suspects() {
  if (awaits_a_write_) return;
  const auto precedes = [&](Record first, Record second) {
    const auto found = while_awaiting_.find(key_in_block(second));
    return found != while_awaiting_.end() &&
           (is_in(found->second.view, first) || is_synchronised(found->second.point, first));
  };
  for (const auto& [earlier, later] : std::exchange(suspects_, {})) {
    if (precedes(earlier, later)) continue;
    if (!precedes(later, earlier)) {
      note(
          "An execution with load buffering was left out, since two of its accesses may be in a "
          "race that no other has.",
          true);
    }
    running_->depart(Departure::impossible);
  }
}

}  // namespace heddle::cuda
