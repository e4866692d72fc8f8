// The part of an actor that is about spins: when a try has failed, and whether it may then sleep.
#include <algorithm>
#include <bit>

#include "model/engine/actor.hpp"

namespace heddle::model {
namespace {

// Any number is right, since a cycle has tries without end. Few spins that do end take this many.
constexpr std::uint32_t tries_that_suggest_a_cycle = 4;
// A loop that has changed nothing for this long is taken to be waiting.
constexpr std::uint32_t tries_of_a_wait = 100;
constexpr std::size_t steps_of_a_wait = 2000;
// A larger one is hashed only before an access that the operation may have made already.
constexpr std::size_t largest_small_stack = 2048;
constexpr std::size_t largest_small_own_stack = 16'384;

// Two chains of products run side by side, since this is done before most reads.
template <class Meaning>
std::uint64_t hash_words(std::span<const std::byte> bytes, std::uint64_t seed, Meaning meaning) {
  constexpr Word one = 0xA076'1D64'78BD'642FU;
  constexpr Word other = 0xE703'7ED1'A0B4'28DBU;
  const auto word = [&](std::size_t n) {
    return meaning(detail::from_bytes<Word>(&bytes[n * sizeof(Word)]));
  };
  Word even = folded_product(seed ^ one, other ^ bytes.size());
  Word odd = ~even;
  for (; bytes.size() >= 4 * sizeof(Word); bytes = bytes.subspan(4 * sizeof(Word))) {
    even = folded_product(word(0) ^ one, word(1) ^ even);
    odd = folded_product(word(2) ^ other, word(3) ^ odd);
  }
  for (; bytes.size() >= sizeof(Word); bytes = bytes.subspan(sizeof(Word))) {
    even = folded_product(word(0) ^ even, one);
  }
  for (const std::byte last : bytes) odd = std::rotl(odd, 8) ^ static_cast<Word>(last);
  return folded_product(even ^ other, odd ^ one);
}

}  // namespace

std::uint64_t ModelActor::hash_of(std::span<const std::byte> bytes, std::uint64_t seed) const {
  if (route() != Route::remote) return hash_words(bytes, seed, std::identity{});
  return hash_words(bytes, seed, [this](Word word) { return transfers().meaning_of(word); });
}

std::uint64_t ModelActor::hash_of_state(std::span<const std::byte> stack) const {
  std::uint64_t beside = now_.marks | Word{has_failed_spuriously ? 1U : 0U} << 63U;
  if (context_.claims.count_round_trips)
    beside ^= Word{round_trips_of(execution_.trace, now_.operation)} << 32U;
  if (route() == Route::remote)
    beside = hash_words(std::as_bytes(std::span{epochs}), beside, std::identity{});
  if (!items().empty()) beside = hash_of(as_bytes(items()), beside);
  if (own_state != nullptr) return own_state->hash() + beside;
  return hash_of(stack, hash_of(members(), beside));
}

std::uint64_t ModelActor::hash_of_declared() const {
  if (spinning.size == 0) return 0;
  return hash_words({static_cast<const std::byte*>(spinning.state), spinning.size}, 0,
                    std::identity{});
}

Visit ModelActor::visit_of(std::uint64_t state) const {
  return {.state = state,
          .step = execution_.next_step(),
          .effect = execution_.keep_effects(),
          .event = execution_.event_id() + (now_.has_stepped ? 1 : 0),
          .has_the_call = !now_.has_stepped_since_call,
          .history = now_.history,
          .steps = now_.steps};
}

Visit ModelActor::visit_of_loop(std::uint64_t declared) const {
  if (context_.trusts_spins) return visit_of(declared);
  return visit_of(declared + hash_of_state(fiber_.frames_from(spinning.callers)));
}

bool ModelActor::is_own(StepId step, const Visit& since) const {
  return step >= since.step && execution_.actor_of(step) == actor;
}

// An access that is still in flight may yet change something.
bool ModelActor::has_finished_since(const Visit& start) const {
  const auto is_unfinished = [&](const Transfer* transfer) { return transfer->tag >= start.step; };
  return !spins_->has_effect_since(start.step) &&
         std::ranges::none_of(transfers().in_flight(), is_unfinished);
}

bool ModelActor::is_quiet_since(const Visit& start) const {
  const auto is_a_change = [&](const Effect& effect) {
    return effect.type == Effect::Type::changed && is_own(effect.step, start);
  };
  return has_finished_since(start) &&
         std::ranges::none_of(std::span{execution_.effects}.subspan(start.effect), is_a_change);
}

// A search by graph drops the try. But a store that changes nothing now may yet come after a write
// that is made later.
bool ModelActor::may_sleep_after(const Visit& start) {
  // On a weak machine, an execution without the try stands for some with it. But its call is later.
  if (start.has_the_call && context_.claims.see_early_calls &&
      context_.machine.consistency() != nullptr)
    return false;
  if (!execution_.strategy().is_by_graph()) return is_quiet_since(start);
  if (!has_finished_since(start)) return false;
  std::optional<Site> unknown;
  for (const Effect& effect : std::span{execution_.effects}.subspan(start.effect)) {
    if (!is_own(effect.step, start)) continue;
    const Step& step = execution_.trace.steps[effect.step];
    if (!only_writes(step.action) && effect.type == Effect::Type::changed) return false;
    if (only_writes(step.action) && !context_.reductions.prepared.contains(step.address.offset))
      unknown = step.site;
  }
  if (unknown) context_.preparing_store = unknown;
  return !unknown;
}

// The actor sleeps from its next pause, so that finding a loop adds no transition.
void ModelActor::look_for_spin(const detail::Access& access) {
  const bool counts = context_.reductions.counts({access.site, access.address.offset});
  if (!counts &&
      !(looks_hard() &&
        depth() <= (own_state != nullptr ? largest_small_own_stack : largest_small_stack)) &&
      !spins_->may_have_made(access.site, access.address)) {
    return;
  }
  const auto start = spins_->visit(visit_of(hash_of_state(fiber_.state())));
  if (!start) {
    if (counts) bound_tries(access.site, Hash::of(access.address.offset, depth()));
    return;
  }
  execution_.event().retries = true;
  now_.retried = access.site;
  now_.history = start->history;
  if (!may_sleep_after(*start)) return note_busy_try(*start);
  fall_asleep(*start);
  spins_->repeat_for(now_.steps - start->steps);
}

// Before each try of a `CountingSpin`. The first few are ordinary code. After those, it sleeps as a
// spin does once two in a row have been alike.
void ModelActor::bound_tries(Site site, Hash loop) {
  const Visit now = visit_of(loop.add(site.line).low);
  Spins::QuietTries* tries = spins_->quiet_tries_until(now);
  if (tries == nullptr) return;
  const Visit start = std::exchange(tries->last_start, now);
  Hash likeness;
  for (StepId step = start.step; step < now.step; ++step) {
    const Step& taken = execution_.trace.steps[step];
    if (is_own(step, start)) likeness.add(taken.address.offset, taken.operand, taken.result);
  }
  const bool is_alike = std::exchange(tries->likeness, likeness) == likeness;
  tries->count = is_quiet_since(start) ? tries->count + 1 : 0;
  execution_.event().retries = true;
  if (tries->count <= context_.most_tries || !(is_alike || context_.most_tries == 0) ||
      !may_sleep_after(start)) {
    return;
  }
  now_.retried = site;
  fall_asleep(start);
  now_.may_give_up = context_.most_tries > 0;
}

void ModelActor::spin(detail::SpinEvent event, Site site) {
  fiber_.aside([&] {
    switch (event) {
      case detail::SpinEvent::enter: enter_spin(site); break;
      case detail::SpinEvent::retry: retry(site); break;
      case detail::SpinEvent::leave: leave_spin(site); break;
      case detail::SpinEvent::branch: diverge(site, true); break;
      case detail::SpinEvent::rejoin: reconverge(site, true); break;
    }
    track(event);
  });
}

void ModelActor::enter_spin(Site site) {
  if (execution_.warps.has_company(actor)) diverge(site, false);
  const auto declared = hash_of_declared();
  const Visit now = visit_of_loop(declared);
  spins_->enter({site, now_.history, now.state, declared, now.step}, now);
  if (context_.reductions.counts({site})) bound_tries(site, Hash::of(now.step));
  see(0);
}

// A try that changed neither memory nor the declared state ends its transition, whether or not the
// actor then sleeps. So a recorded schedule does not depend on what else is on the stack.
void ModelActor::retry(Site site) {
  execution_.event().retries = true;
  now_.retried = site;
  Spins::Loop& loop = spins_->innermost();
  const auto declared = hash_of_declared();
  const bool keeps_declared = declared == std::exchange(loop.declared, declared);
  const bool is_quiet = keeps_declared && is_quiet_since(loop.start);
  const StepId last_start = loop.start.step;
  const Visit now = visit_of_loop(declared);
  const auto start = spins_->retry(now);
  if (!start && keeps_declared) context_.has_seen_a_spin_carry = true;
  now_.history = loop.history;
  see(now.state - loop.first_state);

  loop.repeats = start && keeps_declared && may_sleep_after(*start);
  loop.quiet_tries = is_quiet && !start ? loop.quiet_tries + 1 : 0;
  if (loop.repeats) {
    fall_asleep(*start);
  } else if (start) {
    note_busy_try(*start);
  } else {
    ++now_.laps;
    if (keeps_declared && context_.reductions.counts({site})) {
      bound_tries(site, Hash::of(loop.first_step));
    }
  }
  // A try may take no step, but must count against the limit.
  if (!keeps_declared || (!loop.repeats && execution_.next_step() == last_start)) count_step({});
  if (is_quiet) pause(State::ready);
}

void ModelActor::leave_spin(Site site) {
  if (execution_.warps.has_company(actor)) reconverge(site, false);
  spins_->leave();
}

// Of the access that is about to be made. A declared state is that of the loop's callers alone.
void ModelActor::name_first_read(const detail::Access& access) {
  const auto loops = spins_->loops();
  const Visit* start = !loops.empty() && loops.back().start.steps == now_.steps
                           ? &loops.back().start
                           : spins_->last_visit();
  now_.first_read_from.reset();
  if (start != nullptr && start->steps == now_.steps &&
      context_.reductions.counting_spins.empty()) {
    now_.first_read_from = Hash::of(start->state, start->has_the_call, actor, access.site.line).low;
  }
  execution_.failing_reads.state = now_.first_read_from;
}

void ModelActor::fall_asleep(const Visit& start) {
  now_.may_give_up = false;
  context_.reductions.has_waited = true;
  note_leftovers();
  const Step& last = execution_.trace.steps.empty() ? Step{} : execution_.trace.steps.back();
  if (execution_.keeps_plan && now_.steps == start.steps + 1 && last.operation == now_.operation &&
      has_result(last.action) && last.size <= sizeof(Word) && now_.first_read_from) {
    execution_.failing_reads.note(*now_.first_read_from, last.result);
  }
  spins_->sleep.begin(std::span{execution_.effects}.subspan(start.effect),
                      [&](StepId step) { return is_own(step, start); });
}

void ModelActor::wake() {
  execution_.event().wakes = true;
  if (execution_.keeps_footprints) spins_->sleep.add_causes_to(execution_.event());
  spins_->sleep.end();
}

// A graph of such tries has no end, so a search by graph holds an actor that keeps repeating one.
void ModelActor::note_busy_try(const Visit& start) {
  ++now_.laps;
  context_.reductions.has_waited = true;
  note_leftovers();
  Hash likeness = Hash::of(start.state);
  for (StepId step = start.step; step < execution_.next_step(); ++step) {
    if (!is_own(step, start)) continue;
    const Step& taken = execution_.trace.steps[step];
    likeness.add(taken.action, taken.address.offset, taken.operand, taken.expected);
  }
  const auto repeats = spins_->note_busy_try({likeness, start.event, execution_.event_id()});
  if (spins_->busy_tries().size() >= tries_that_suggest_a_cycle) context_.may_cycle = true;
  if (repeats >= context_.reductions.most_repeats && execution_.strategy().is_by_graph()) {
    spins_->sleep.hold();
  }
}

// At the step limit: the loop that has brought the actor there, if it has only counted for long.
std::optional<CountingSpin> ModelActor::counting_spin() const {
  for (const Spins::Loop& loop : spins_->loops()) {
    if (loop.quiet_tries >= tries_of_a_wait) return CountingSpin{loop.site};
  }
  const auto& steps = execution_.trace.steps;
  if (steps.size() < steps_of_a_wait) return std::nullopt;
  const Visit since{.step = static_cast<StepId>(steps.size() - steps_of_a_wait)};
  const bool has_changed = std::ranges::any_of(execution_.effects, [&](const Effect& effect) {
    return effect.type == Effect::Type::changed && effect.step >= since.step;
  });
  const auto is_a_read = [&](const Step& step) {
    return step.operation == now_.operation && has_result(step.action);
  };
  const auto recent = std::span{steps}.last(steps_of_a_wait);
  const auto last = std::find_if(recent.rbegin(), recent.rend(), is_a_read);
  if (has_changed || spins_->has_effect_since(since.step) || last == recent.rend())
    return std::nullopt;
  const auto tries = std::ranges::count_if(recent, [&](const Step& step) {
    return is_a_read(step) && step.site.line == last->site.line && step.address == last->address;
  });
  const bool is_declared =
      !spins_->loops().empty() && spins_->loops().back().start.step > since.step;
  if (tries < tries_of_a_wait || is_declared) return std::nullopt;
  return CountingSpin{last->site, last->address.offset};
}

}  // namespace heddle::model
