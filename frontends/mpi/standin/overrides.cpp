#include "frontends/mpi/standin/overrides.hpp"

#include <algorithm>
#include <bit>

#include "core/action.hpp"
#include "frontends/mpi/standin/entries.hpp"
#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {
namespace {

struct ChangeableCall {
  std::string_view name;
  Action action;
  std::size_t arguments = 0;  // If it can be removed.
};

// MPI_Win_sync is not among them. MPI asks for it where the judge does not.
constexpr ChangeableCall changeable_calls[] = {
    {"MPI_Win_flush", Action::flush, 2},
    {"MPI_Win_flush_all", Action::flush_all, 1},
    {"MPI_Win_flush_local", Action::flush_local, 2},
    {"MPI_Win_flush_local_all", Action::flush_local, 1},
    {"MPI_Win_fence", Action::fence, 2},
    {"MPI_Barrier", Action::barrier, 1},
    {"MPI_Put", Action::write},
    {"MPI_Rput", Action::write},
    {"MPI_Get", Action::read},
    {"MPI_Rget", Action::read},
    {"MPI_Accumulate", Action::store},
    {"MPI_Raccumulate", Action::store},
    {"MPI_Get_accumulate", Action::exchange},
    {"MPI_Rget_accumulate", Action::exchange},
    {"MPI_Fetch_and_op", Action::exchange},
    {"MPI_Compare_and_swap", Action::compare_swap},
};

const ChangeableCall* find_changeable(std::string_view name) {
  const auto* found = std::ranges::find(changeable_calls, name, &ChangeableCall::name);
  return found == std::end(changeable_calls) ? nullptr : found;
}

Change line_of(const ChangeableCall& call) {
  return {.action = call.action, .route = Route::remote, .call = std::string{call.name}};
}

#define HEDDLE_WRAPPER(name) reinterpret_cast<decltype(&MPI_##name)>(replacement_for(#name))

// A handle is a pointer in one MPI, and an integer in another.
template <class T>
T argument_from(Word word) {
  return detail::from_bytes<T>(&word);
}

// MPI_Put and MPI_Get have the same arguments.
int make_atomically(const ProgramsCall& call, Action action) {
  static const auto accumulate = HEDDLE_WRAPPER(Accumulate);
  static const auto get_accumulate = HEDDLE_WRAPPER(Get_accumulate);
  auto* const buffer = argument_from<void*>(call.in_registers[0]);
  const auto own_count = argument_from<int>(call.in_registers[1]);
  const auto own_type = argument_from<MPI_Datatype>(call.in_registers[2]);
  const auto target = argument_from<int>(call.in_registers[3]);
  const auto displacement = argument_from<MPI_Aint>(call.in_registers[4]);
  const auto count = argument_from<int>(call.in_registers[5]);
  const auto type = argument_from<MPI_Datatype>(call.on_stack[0]);
  const auto window = argument_from<MPI_Win>(call.on_stack[1]);
  return action == Action::write
             ? accumulate(buffer, own_count, own_type, target, displacement, count, type,
                          MPI_REPLACE, window)
             : get_accumulate(nullptr, 0, own_type, buffer, own_count, own_type, target,
                              displacement, count, type, MPI_NO_OP, window);
}

}  // namespace

// It has no line unless it is the program's own.
Site ChangedCalls::site_of(const ProgramsCall& call) {
  const native::CallStack& stack = stacks_[stacks_.with(0, call.return_address)];
  return stack.is_as_written ? stack.site : Site{};
}

// In Fortran, the result is one more argument, which may be left out.
bool ChangedCalls::skips(const ProgramsCall& call) {
  if (call.name == "MPI_Rsend" || call.name == "MPI_Irsend" || call.name == "MPI_Rsend_init")
    keep_barriers();
  const ChangeableCall* known = find_changeable(call.name);
  if (known == nullptr || known->arguments == 0 ||
      !overrides_.meet(site_of(call), line_of(*known)).removes())
    return false;
  if (auto* result = argument_from<MPI_Fint*>(call.in_registers[known->arguments]);
      call.is_fortran && result != nullptr)
    *result = MPI_SUCCESS;
  return true;
}

// No other rank runs between the start of a transfer and the return of its call.
Word ChangedCalls::make(const ProgramsCall& call, const std::function<Word()>& as_written) {
  static const auto flush = HEDDLE_WRAPPER(Win_flush);
  const ChangeableCall* known = find_changeable(call.name);
  if (known == nullptr || known->arguments != 0) return as_written();
  const Site site = site_of(call);
  Change line = line_of(*known);
  const Override& changed = overrides_.find(site, line);
  const bool has_atomic_twin =
      !call.is_fortran && (call.name == "MPI_Put" || call.name == "MPI_Get");
  const Word result = changed.own && has_atomic_twin
                          ? static_cast<Word>(make_atomically(call, line.action))
                          : as_written();
  const auto transfer = std::exchange(last_, std::nullopt);
  if (!transfer) return result;
  if (has_atomic_twin && transfer->can_be_atomic)
    line.from.form = line.to.form = Strength::Form::plain;
  line.takes_a_neighbour = transfer->can_be_flushed;
  overrides_.meet(site, std::move(line));
  if (changed.after && transfer->can_be_flushed) {
    simulation().check();
    flush(transfer->target, transfer->window);
  }
  return result;
}

// The program has promised MPI that another rank has come so far, which the judge does not check.
void ChangedCalls::keep_barriers() {
  for (const Action action : {Action::barrier, Action::fence}) overrides_->fix({.action = action});
}

void ChangedCalls::note(const calls::Intercepted& call) {
  if (!overrides_) return;
  if (call.shape.role == Role::start && (call.shape.traits & no_check) != 0) keep_barriers();
  if (call.shape.role != Role::access || call.given_peer == MPI_PROC_NULL) return;
  last_ = {call.win, call.given_peer, window_of(call.win).locks > 0,
           call.target.described != nullptr && call.target.described->is_predefined};
}

}  // namespace heddle::mpi::standin
