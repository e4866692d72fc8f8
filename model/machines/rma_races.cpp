#include "model/machines/rma_races.hpp"

#include <algorithm>

#include "core/race_text.hpp"

namespace heddle::model {
namespace {

using detail::Access;

enum Sort : std::uint16_t {
  get = first_free_trait,
  put = 2 * get,
  look = 4 * get,  // Any other read.
  update = 8 * get,
  own_update = 16 * get,
  // A remote atomic has one of four sizes, one of three formats, and may accumulate.
  of_one_byte = 32 * get,
  first_format = 16 * of_one_byte,
  accumulates = 8 * first_format,
};
constexpr unsigned datatypes = accumulates - of_one_byte;

constexpr std::size_t steps_to_compare = 256;
const std::string mixed_atomics =
    "Different ranks use different atomics on one location. MPI's default accumulate_ops does not "
    "make them atomic if they overlap. --set accumulate-ops=same_op_no_op checks that none do.";

bool is_remote_atomic(const Access& access) {
  return access.route == Route::remote && !is_plain(access.action);
}

// The sort of an access, and the sorts that it races with whatever their datatypes.
Traits races_of(const Access& access) {
  const bool is_transfer = access.route == Route::remote && is_plain(access.action);
  if (only_reads(access.action)) return is_transfer ? Traits{get, put | update} : Traits{look, put};
  return is_transfer ? Traits{put, get | put | look | update} : Traits{update, get | put};
}

unsigned datatype_of(const Access& access) {
  return of_one_byte * access.size | first_format << (access.is_float    ? 2U
                                                      : access.is_signed ? 1U
                                                                         : 0U);
}

// MPI_Accumulate and MPI_Fetch_and_op with MPI_REPLACE are one operation.
bool mix_operations(Action a, Action b) {
  const auto operation = [](Action action) {
    return action == Action::store ? Action::exchange : action;
  };
  return !only_reads(a) && !only_reads(b) && operation(a) != operation(b);
}

}  // namespace

Parameter accumulate_ops_parameter() {
  return {
      "accumulate-ops",
      "any",
      "Whether different atomics on one location are atomic, or a race as MPI has it by default.",
      {"any", "same_op_no_op"}};
}

RmaRaces::RmaRaces(Execution& execution, const Settings& settings)
    : execution_{&execution},
      forbids_mixes_{settings.text(accumulate_ops_parameter().name) != "any"} {}

// Whether there is a race depends on the order of one's start and the other's completion, so those
// two conflict.
Traits RmaRaces::traits_of(const Access& access) const {
  Traits traits = races_of(access);
  if (!is_remote_atomic(access)) return traits;
  const unsigned mixes = forbids_mixes_ && !only_reads(access.action) ? accumulates : 0;
  return traits |= {static_cast<std::uint16_t>(datatype_of(access) | mixes),
                    static_cast<std::uint16_t>((datatypes & ~datatype_of(access)) | mixes)};
}

// The atomics of one origin keep their order.
bool RmaRaces::are_in_a_race(Actor actor, const Access& access, const Incomplete& other) const {
  if (!span_of(access).overlaps(span_of(other.access))) return false;
  if ((races_of(other.access).is & races_of(access).minds) != 0) return true;
  if (!is_remote_atomic(access) || !is_remote_atomic(other.access) ||
      (only_reads(access.action) && only_reads(other.access.action))) {
    return false;
  }
  return datatype_of(access) != datatype_of(other.access) ||
         (forbids_mixes_ && actor != other.actor &&
          mix_operations(access.action, other.access.action));
}

std::optional<Actor> RmaRaces::start(Actor actor, const Access& access, StepId step,
                                     Transfer* transfer, bool lasts) {
  const Traits traits = traits_of(access);
  const bool updates = !only_reads(access.action);
  execution_->touch(span_of(access), {.minds = traits.minds});
  if (!lasts) execution_->touch(span_of(access), {.is = traits.is});
  if (updates && transfer == nullptr) execution_->touch(span_of(access), {.is = own_update});
  if (updates && is_remote_atomic(access)) {
    execution_->touch(span_of(access), {.minds = own_update});
    if (!forbids_mixes_) note_operation(access, step);
  }

  Incomplete own{actor, access, step, transfer, transfer == nullptr ? 0 : transfer->ticket.serial};
  bool is_like_another = false;
  std::optional<Actor> rival;
  for (Incomplete& other : incomplete_) {
    // One flush completes all such writes together, so the first stands for the tries of a spin.
    is_like_another =
        is_like_another ||
        (updates && other.actor == actor && other.access.route == access.route &&
         span_of(other.access) == span_of(access) && other.access.action == access.action &&
         datatype_of(other.access) == datatype_of(access));
    if (!are_in_a_race(actor, access, other)) continue;
    if (access.is_speculative || other.access.is_speculative) {
      (other.access.is_speculative ? other : own).is_in_a_race = true;
      if (access.is_speculative) rival = other.actor;
    } else {
      report(step, other.step);
    }
  }
  if (lasts && !is_like_another) incomplete_.push_back(own);
  return rival;
}

// Even a swap that fails is in a race with the owner's store, until it has landed.
void RmaRaces::land(const Access& access) {
  if (races_of(access).is == update) execution_->touch(span_of(access), {.minds = own_update});
}

// Whether the two overlap in time is not asked, since the search does not try each such order.
void RmaRaces::note_operation(const Access& access, StepId step) {
  const Trace& trace = execution_->trace;
  auto& notes = execution_->notes;
  if (notes.contains(mixed_atomics)) return;
  const auto mixes = [&](const Step& other) {
    return other.address == access.address && other.route == Route::remote &&
           detail::is_atomic(other.action) && mix_operations(access.action, other.action) &&
           trace.operations[other.operation].actor != execution_->actor_of(step);
  };
  if (std::ranges::any_of(
          std::span{trace.steps}.last(std::min(trace.steps.size(), steps_to_compare)), mixes)) {
    notes.insert(mixed_atomics);
  }
}

template <class Test>
void RmaRaces::complete_if(Test is_complete) {
  std::erase_if(incomplete_, [&](const Incomplete& one) {
    if (!is_complete(one)) return false;
    execution_->touch(span_of(one.access), {.is = traits_of(one.access).is});
    if (one.is_in_a_race) one.transfer->is_in_a_race = true;
    return true;
  });
}

void RmaRaces::complete(Actor actor, const Access& wait) {
  const bool is_flush = wait.action == Action::flush || wait.action == Action::flush_all;
  complete_if([&](const Incomplete& one) {
    if (one.actor != actor || one.transfer == nullptr) return one.actor == actor;
    return wait.route == Route::remote &&
           Transfers::covers(wait, one.serial, one.access.address.rank) &&
           (is_flush || only_reads(one.access.action));
  });
}

void RmaRaces::complete_all(Actor actor) {
  complete_if([&](const Incomplete& one) { return one.actor == actor; });
}

void RmaRaces::meet_atomic_in_flight(const Access& own, StepId step, const Access& other,
                                     StepId others) {
  if (races_of(other).is == update && span_of(own).overlaps(span_of(other))) report(step, others);
}

void RmaRaces::add_state_to(Hash& key) const {
  for (const Incomplete& one : incomplete_) {
    key += Hash::of(one.actor, one.access.address.offset, one.access.size, datatype_of(one.access),
                    one.access.action, one.access.route, one.is_in_a_race);
  }
}

void RmaRaces::report(StepId later, StepId earlier) const {
  execution_->report_race(later, earlier, explain_remote_race(execution_->trace, earlier, later));
}

}  // namespace heddle::model
