// The part of the device that makes the accesses which are no steps.
#include <bit>
#include <cstring>

#include "core/action.hpp"
#include "frontends/cuda/device.hpp"
#include "frontends/cuda/ptx/reals.hpp"

namespace heddle::cuda {
namespace {

using detail::Bits;

// A lane that reads one value this often is taken to be waiting for another.
constexpr std::uint32_t reads_of_a_spin = 64;
constexpr std::uint32_t reads_before_counting = 2048;  // In its block.
constexpr std::size_t most_reads_counted = 1U << 16U;
constexpr std::uint8_t polls_answered_alike = 64;

Bits bits_at(const std::byte* data, std::size_t size) {
  if (size == sizeof(std::uint32_t)) return {detail::from_bytes<std::uint32_t>(data)};
  Bits bits;
  std::memcpy(static_cast<void*>(&bits), data, size);
  return bits;
}

void put(std::byte* data, Bits bits, std::size_t size) {
  size == sizeof(std::uint32_t) ? std::memcpy(data, &bits, sizeof(std::uint32_t))
                                : std::memcpy(data, &bits, size);
}

Bits left_after(const ptx::Instruction& at, const ptx::Request& request) {
  if (only_writes(at.action)) return request.operand;
  if (at.type.is_float() && at.type.size == 2) {
    Word sum = 0;
    for (unsigned shift = 0; shift < 8U * at.size; shift += at.type.bits()) {
      const auto part = [&](Bits bits) { return ptx::real_of(bits.low >> shift, at.type); };
      sum |= ptx::bits_of(part(request.found) + part(request.operand), at.type) << shift;
    }
    return {sum};
  }
  return left_by({.action = at.action,
                  .is_signed = at.type.is_signed(),
                  .is_float = at.type.is_float(),
                  .size = at.size,
                  .operand = request.operand,
                  .expected = request.expected.low,
                  .expected_high = request.expected.high},
                 request.found);
}

// Integer updates of one kind commute, if nobody looks at what they find.
Sort sort_of(const ptx::Instruction& at, const Task& task, const Buffer& buffer, bool changes) {
  const unsigned if_changing = changes ? 1 : 0;
  if (is_plain(at.action)) return Sort::read + if_changing;
  if (task.is_crowded) return Sort::load_in_crowd + if_changing;
  const bool commutes = !at.has_result && at.action >= Action::add && at.action <= Action::max &&
                        !at.type.is_float() && !acquires(at.order) &&
                        (at.scope != Scope::block || buffer.kind == Buffer::Kind::shared);
  if (!commutes) return Sort::load + if_changing;
  return Sort::first_reduction +
         (static_cast<unsigned>(at.action) - static_cast<unsigned>(Action::add) +
          (at.action >= Action::min && at.type.is_signed() ? 2 : 0) +
          (at.size == sizeof(Word) ? 8 : 0));
}

}  // namespace

// libcu++ waits by polling at many places in its code. Those meet one value until it has come to
// its last loop, since to meet a later one is to have come later.
bool Device::access(Lane& lane, const ptx::Instruction& at, ptx::Request& request) {
  if (std::exchange(lane.has_result, false)) {
    request.found = lane.pending.found;
    return true;
  }
  const Word address = request.address;
  if (address - ptx::local_window < 2 * ptx::window_size) return access_own(lane, at, request);
  const auto site = site_of(lane, at);
  Buffer* buffer = buffer_for(lane, sites_[site], address);
  if (buffer == nullptr || !buffer->has(address, at.size) || buffer->is_freed ||
      (address & (at.size - 1U)) != 0) [[unlikely]] {
    return fail_access(lane, at, address, buffer);
  }
  lane.last_access = lane.frames().size() == 1 ? &at : lane.frames()[1].call;
  if (!lane.block.task->may_take_steps || !needs_step(lane, at, site, address))
    return access_directly(lane, at, request, *buffer);
  const ptx::Instruction* last = lane.last_poll;
  if (last != nullptr && sites_[site].is_a_poll && at.action == Action::load &&
      lane.pending.address == address && last->order == at.order && last->size == at.size &&
      lane.polls < polls_answered_alike) {
    ++lane.polls;
    request.found = lane.pending.found;
    return true;
  }
  lane.pending = request;
  lane.state = State::at_step;
  return false;
}

// Of its local memory, or its kernel's parameters.
bool Device::access_own(Lane& lane, const ptx::Instruction& at, ptx::Request& request) {
  const bool is_local = request.address < ptx::param_window;
  const Word offset = request.address % ptx::window_size;
  if (offset + at.size > (is_local ? lane.local().size() : lane.arguments().size()) ||
      (offset & (at.size - 1U)) != 0 || (!is_local && !only_reads(at.action))) {
    return fail_access(lane, at, request.address, nullptr);
  }
  request.found = bits_at(is_local ? &lane.local()[offset] : &lane.arguments()[offset], at.size);
  if (!only_reads(at.action)) put(&lane.local()[offset], left_after(at, request), at.size);
  return true;
}

Buffer* Device::buffer_for(Lane& lane, AccessSite& site, Word address) {
  if (address - ptx::shared_window < ptx::window_size) return shared_buffer(lane.block, address);
  if (site.buffer != nullptr && site.buffer->has(address, 1)) return site.buffer;
  Buffer* found = memory.near(address);
  if (found != nullptr && found->kind != Buffer::Kind::registered) site.buffer = found;
  return found;
}

Buffer* Device::shared_buffer(Block& block, Word address) {
  const auto number = static_cast<std::uint32_t>(address % ptx::window_size / ptx::shared_spacing);
  if (number < block.is_shared_fresh.size() && block.is_shared_fresh[number])
    return &block.shared[number]->buffer;
  const Launch& launch = block.task->launch;
  const auto& variables = launch.kernel->entry.module.shared();
  if (number >= variables.size() || variables[number] == nullptr) return nullptr;
  block.shared.resize(variables.size());
  block.is_shared_fresh.resize(variables.size());
  auto& own = block.shared[number];
  if (!own) {
    const ptx::Variable& variable = *variables[number];
    std::vector<std::byte> bytes(number == 0 ? launch.shared_size : variable.size);
    Buffer buffer{ptx::shared_window + ptx::shared_address(number),
                  bytes.size(),
                  bytes.data(),
                  Buffer::Kind::shared,
                  {bytes.size(), block.bytes_of_shadows},
                  ptx::plain_name(variable.name),
                  variable.type.size > 1 ? variable.type.size : Word{0}};
    own = std::make_unique<Block::Shared>(Block::Shared{std::move(bytes), std::move(buffer)});
  }
  const std::size_t room = own->bytes.size() * (1 + sizeof(Shadow::Cell) / Shadow::granule);
  block.bytes += room;
  resident_bytes_ += room;
  std::ranges::fill(own->bytes, static_cast<std::byte>(Memory::filler));
  own->buffer.shadow.clear();
  block.is_shared_fresh[number] = true;
  return &own->buffer;
}

bool Device::needs_step(const Lane& lane, const ptx::Instruction& at, std::uint32_t site,
                        Word address) {
  const bool is_atomic = !is_plain(at.action);
  if (!is_atomic && !allows_races_) return false;
  const Word line = is_atomic ? 0 : runtime.stacks()[sites_[site].stack].hash;
  for (Word granule = address / Shadow::granule; granule * Shadow::granule < address + at.size;
       ++granule) {
    if (lessons_.has(is_atomic ? Kind::contended : Kind::racy, lane.view.task, granule + line))
      return true;
  }
  return false;
}

bool Device::access_directly(Lane& lane, const ptx::Instruction& at, ptx::Request& request,
                             Buffer& buffer) {
  Task& task = *lane.block.task;
  const Word address = request.address;
  std::byte* data = buffer.data + (address - buffer.address);
  request.found = bits_at(data, at.size);
  const bool changes = !only_reads(at.action) &&
                       (at.action != Action::compare_swap || request.found == request.expected);
  const Sort sort = sort_of(at, task, buffer, changes);
  check({lane.view, lane.past.point, &task, &lane}, buffer, address, at.size,
        record_of(sort, lane.block.period, site_of(lane, at), lane.view.thread));
  const Bits left = changes ? left_after(at, request) : request.found;
  if (left != request.found) {
    put(data, left, at.size);
    ++lane.stores;
  }
  if (task.may_take_steps) {
    lane.accessed = derive(lane.accessed, address + (Word{static_cast<unsigned>(sort)} << 56U));
    lane.written += Hash::of(address, left.low, left.high).low -
                    Hash::of(address, request.found.low, request.found.high).low;
  }
  if (is_plain(sort)) return true;
  lane.last_atomic = {address, address + at.size};
  if (is_reduction(sort) && at.opcode.starts_with("atom")) lane.last_reduction = address;
  if (has_result(at.action) && at.has_result && is_spinning(lane, request))
    return stop(lane, Fault::Type::limit, "spins");
  if (task.order == 0 || is_in_lock_step_ || random_.below(2) == 0) return true;
  // It lets others run before it goes on.
  lane.pending = request;
  lane.has_result = true;
  return false;
}

// Nothing else runs meanwhile, so the location must be made a step for the spin to end.
bool Device::is_spinning(Lane& lane, const ptx::Request& request) {
  Block& block = lane.block;
  if (++block.atomic_reads < reads_before_counting) return false;
  if (block.repeated_reads.size() == most_reads_counted) block.repeated_reads = {};
  const Word read = Hash::of(lane.view.thread, request.address, request.found.low, lane.stores).low;
  if (++block.repeated_reads[read] < reads_of_a_spin) return false;
  lessons_.note(Kind::cannot_be_crowded, lane.view.task);
  lessons_.note(Kind::takes_steps, lane.view.task);
  lessons_.note(Kind::contended, lane.view.task, request.address / Shadow::granule);
  return true;
}

}  // namespace heddle::cuda
