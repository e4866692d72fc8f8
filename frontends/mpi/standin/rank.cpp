#include "frontends/mpi/standin/rank.hpp"

#include <utility>

#include "frontends/mpi/standin/simulation.hpp"

namespace heddle::mpi::standin {

void Rank::begin_execution() {
  for (const auto& [file, close] : state.files) close(file);
  state = {};
  spins.note_effect();
  decoder.restart();
  thread.heap.clear();
  auto& recent = recording.accesses;
  for (const auto index : std::span{recent.used}.first(std::exchange(recent.used_count, 0)))
    recent.entries[index].instruction = 0;
  recording.depth = recording.followed_scopes = 0;
  recording.call = nullptr;
  recording.last_acquired = 0;
  recording.is_in_recorder = recording.acquires_again = false;
}

std::int32_t Rank::draw() {
  if (!std::exchange(state.is_random_seeded, true)) {
    random_ = {};
    initstate_r(state.random_seed, random_state_.data(), random_state_.size(), &random_);
  }
  std::int32_t drawn = 0;
  random_r(&random_, &drawn);
  return drawn;
}

// A library's own code has no lines, so it is the innermost function of the program's that counts.
std::string Rank::place() {
  const auto is_programs = [&](const void* address) {
    const auto* module = module_at(calls::address_of(address));
    return module != nullptr && module->kind == calls::LoadedModule::Kind::instrumented;
  };
  const void* here = thread.caller;
  if (!is_programs(here) && !thread.frames().empty()) {
    const native::Frame& last = thread.frames().back();
    here = reinterpret_cast<const void* const*>(last.stack_pointer)[-1];
    if (!is_programs(here)) here = last.entry;
  }
  return is_programs(here) ? decoder.line_at(calls::address_of(here) - 1) : "";
}

std::int64_t Rank::now() { return simulation().tick(); }

std::size_t Rank::write(std::uint32_t type, std::string_view record, std::string_view tail) {
  std::string whole;
  if (!tail.empty()) record = whole.append(record).append(tail);
  Event event;
  if (!decoder.read(type, std::as_bytes(std::span{record}), event)) return 0;
  if (type == record::called) state.call = std::get<Call>(event);
  return simulation().take(number, event);
}

void Rank::set_returned(std::size_t position, std::int64_t time) {
  simulation().history.set_returned(position, time);
}

Rank::Caller Rank::caller_at(const void* /*return_address*/) {
  const auto address = calls::address_of(thread.caller) - 1;
  module_at(address);
  return {address, state.is_in_fortran};
}

Rank::Memory Rank::memory_at(const void* buffer, std::int64_t first_byte) {
  const auto first = calls::address_of(buffer) + first_byte;
  const auto address = static_cast<Word>(first);
  if (!native::areas.contains(address)) {
    return module_at(first) == nullptr ? Memory{} : Memory{record::Side::global, {first, 1}};
  }
  const bool is_in_heap =
      native::Thread::owner_of(address) == thread.number && thread.has_in_heap(address);
  const auto* block = is_in_heap ? thread.heap.nearest(address) : nullptr;
  if (block == nullptr) return {.can_be_compared = thread.stack.contains(address)};
  const auto size = block->is_freed ? 0 : block->bytes.end - block->bytes.begin;
  return {record::Side::heap,
          {block->is_freed ? first : static_cast<std::int64_t>(block->bytes.begin),
           static_cast<std::int64_t>(size)}};
}

Rank::Members Rank::members_of(MPI_Comm communicator) {
  const OwnCommunicator& own = *state.communicators.find(communicator);
  return {own.shared->ranks, {}, own.member};
}

std::vector<int> Rank::ranks_of(MPI_Group group) {
  const auto* ranks = state.groups.find(group);
  return ranks == nullptr ? std::vector<int>{} : *ranks;
}

}  // namespace heddle::mpi::standin

heddle::mpi::calls::Recorder& heddle::mpi::calls::recorder() { return standin::self(); }

heddle::mpi::calls::ThreadState& heddle::mpi::calls::this_thread() {
  return standin::self().recording;
}
