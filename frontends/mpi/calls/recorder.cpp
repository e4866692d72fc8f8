#include "frontends/mpi/calls/recorder.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <utility>

namespace heddle::mpi::calls {

void* library_function(const char* name) {
  return dlsym(RTLD_NEXT, (std::string{"PMPI_"} + name).c_str());
}

void Recorder::begin() {
  communicators.clear();
  windows.clear();
  requests.clear();
  persistent_requests.clear();
  regions.clear();
  families_.clear();
  calls_ = threads_ = 0;
  has_shared_windows = false;
  ThreadState& thread = this_thread();
  thread.has_number = false;
  ++thread.followed_scopes;
  number_of(thread);
  module_at(static_cast<std::int64_t>(getauxval(AT_ENTRY)));
  name(MPI_COMM_WORLD, 1, MPI_COMM_WORLD);
  name(MPI_COMM_SELF, 2, MPI_COMM_SELF);
}

const LoadedModule* Recorder::module_at(std::int64_t address) {
  for (const LoadedModule& module : modules_) {
    if (module.record.whole.overlaps({address, 1})) return &module;
  }
  const auto page = address >> 16U;
  auto& missed = pages_of_no_module_[static_cast<std::size_t>(page) % pages_of_no_module_.size()];
  const auto is_far_from = [&](std::int64_t other) { return !calls::module_at(other); };
  if (missed == page) return nullptr;
  auto found = calls::module_at(address);
  if (!found && is_far_from(page << 16U) && is_far_from(((page + 1) << 16U) - 1)) missed = page;
  if (!found) return nullptr;
  add(found->record, found->path);
  return &modules_.emplace_back(*std::move(found));
}

void Recorder::add_once(const DescribedType& type) {
  if (written_.insert(type.record.id).second) add(type.record, type.tail);
}

// A text's id is its address.
void Recorder::add_once(std::uint64_t text) {
  if (text != 0 && written_.insert(text).second)
    add(record::Text{text}, reinterpret_cast<const char*>(text));
}

std::pair<std::uint64_t, std::size_t> Recorder::add_call(Description& call) {
  record::Shape& shape = call.shape;
  shape.slot = 0;
  shape.slot = static_cast<std::uint16_t>((hash_of(bytes_of(&shape), hash_of(call.tail)) >> 32U) %
                                          record::Shape::slots);
  std::string& known = shapes_[shape.slot];
  if (!known.starts_with(bytes_of(&shape)) ||
      std::string_view{known}.substr(sizeof shape) != call.tail) {
    known.assign(bytes_of(&shape)).append(call.tail);
    for (const auto text :
         {shape.name, shape.reduction, shape.send.names, shape.receive.names, shape.target.names}) {
      add_once(text);
    }
    for (const Data* data : {&call.send, &call.receive, &call.target}) {
      if (data->described) add_once(*data->described);
    }
    add(shape, call.tail);
  }
  call.called.slot = shape.slot;
  if (is_instant(shape.role, shape.traits)) call.called.returned = call.called.time;
  return {calls_++, add(call.called)};
}

std::uint16_t Recorder::number_of(ThreadState& thread) {
  if (!std::exchange(thread.has_number, true)) {
    thread.number =
        spare_numbers_.empty() ? threads_++ % record::unfollowed_thread : spare_numbers_.back();
    if (!spare_numbers_.empty()) spare_numbers_.pop_back();
  }
  return thread.followed_scopes > 0 ? thread.number : thread.number | record::unfollowed_thread;
}

void Recorder::note_unfollowed(record::Unfollowed::Loss loss, std::string_view what) {
  if (written_.insert(hash_of(what, loss)).second) add(record::Unfollowed{loss}, what);
}

std::uint64_t Recorder::next_id(std::uint64_t family) {
  return hash_of(bytes_of(&++families_[family]), family) | 1U;
}

void Recorder::name(MPI_Comm communicator, std::uint64_t parent, MPI_Comm like) {
  if (communicator == MPI_COMM_NULL) return;
  communicators.erase(communicator);
  if (parent == 0 || !is_open()) return;
  const auto [ranks, remote, member] = members_of(like);
  std::string tail{bytes_of(ranks.data(), ranks.size())};
  const auto others = bytes_of(remote.data(), remote.size());
  const auto id = next_id(hash_of(tail, parent) + hash_of(others, parent));
  for (const auto* group : {&ranks, &remote}) {
    if (std::ranges::count(*group, MPI_UNDEFINED) > 0) return;
  }
  const auto members = static_cast<std::int32_t>(ranks.size());
  communicators[communicator] = {id, member, members, !remote.empty()};
  if (written_.insert(id).second) add(record::Communicator{id, member, members}, tail += others);
}

}  // namespace heddle::mpi::calls
