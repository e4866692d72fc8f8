// The part of the device that answers for what a GPU provides: special registers, `printf`,
// `assert` and the heap.
#include <fmt/format.h>

#include <cstdio>
#include <cstring>

#include "base/text.hpp"
#include "frontends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

using ptx::Special;

// It is long, and also so in the low 32 bits.
constexpr Word tick = (Word{1} << 40U) + (Word{1} << 30U) + 1;
constexpr std::size_t longest_text = 4096;

template <class Value>
std::string printed(const std::string& form, Value value) {
  std::array<char, longest_text> text{};
  std::snprintf(text.data(), text.size(), form.c_str(), value);
  return text.data();
}

}  // namespace

bool Device::read(Lane& lane, const ptx::Instruction& at, Special special) {
  const Launch& launch = lane.block.task->launch;
  const View& view = lane.view;
  const unsigned axis = static_cast<unsigned>(special) % 3;
  const Word below = lane.bit() - 1;
  Word value = 0;
  switch (special < Special::lane ? static_cast<Special>(static_cast<unsigned>(special) - axis)
                                  : special) {
    case Special::thread: value = launch.block.coordinate(view.thread, axis); break;
    case Special::block_size: value = launch.block.sides.at(axis); break;
    case Special::block: value = launch.grid.coordinate(view.block, axis); break;
    case Special::grid_size: value = launch.grid.sides.at(axis); break;
    case Special::lane: value = view.thread % lanes_of_a_warp; break;
    case Special::warp: value = lane.warp(); break;
    case Special::lanes_equal: value = lane.bit(); break;
    case Special::lanes_below: value = below; break;
    case Special::lanes_up_to: value = below | lane.bit(); break;
    case Special::lanes_above: value = ~(below | lane.bit()); break;
    case Special::lanes_from: value = ~below; break;
    case Special::processor:
      note("Blocks were dealt to the multiprocessors in turn, and in no other way.", true);
      value = view.block % processors;
      break;
    case Special::processors: value = processors; break;
    case Special::launch: value = view.task; break;
    case Special::clock:
      if (lane.clock == 0 && !sites_[site_of(lane, at)].is_a_poll) {
        note(
            "A kernel's clock jumped far ahead at each reading, so each wait for a time ended at "
            "its first try.",
            true);
      }
      value = lane.clock += tick;
      break;
    case Special::dynamic_shared_size: value = launch.shared_size; break;
    case Special::workspace_high: value = launch.workspace >> 32U; break;
    case Special::workspace_low: value = launch.workspace; break;
  }
  lane.set(at.out[0], value & at.mask);
  return true;
}

bool Device::call(Lane& lane, const ptx::Instruction& at, const ptx::Call& call) {
  const auto argument = [&](std::size_t n) {
    const bool is_given = n < call.arguments.size() && call.arguments[n].size == sizeof(Word);
    return is_given ? detail::from_bytes<Word>(lane.in_frame(call.arguments[n].offset)) : 0;
  };
  const auto give = [&](Word result) {
    for (const ptx::Slot slot : call.results)
      std::memcpy(lane.in_frame(slot.offset), &result, std::min<Word>(slot.size, sizeof result));
    return true;
  };
  if (call.callee == "vprintf") return print(lane, argument(0), argument(1)) && give(0);
  if (call.callee == "free") return argument(0) == 0 || free(lane, argument(0));
  if (call.callee == "__assertfail") {
    const auto claim = text_at(lane, argument(0));
    return claim && fail(lane, Fault::Type::check,
                         fmt::format("failed the assertion `{}`", abridged(*claim, 200)));
  }
  if (call.callee != "malloc") {
    return fail(lane, Fault::Type::limit,
                fmt::format("called {}, which heddle cannot follow", ptx::plain_name(call.callee)));
  }
  const View& view = lane.view;
  const Word address = memory.place_for_thread(key_of(view.task, view.block, view.thread),
                                               lane.allocations++, argument(0));
  if (address == 0)
    return fail(lane, Fault::Type::limit, "allocated more than heddle has room for");
  Buffer& buffer = memory.add(Buffer::Kind::heap, address, argument(0));
  buffer.name = fmt::format("heap#{}", ++heap_blocks_);
  buffer.allocated_at = stack_of(lane, at);
  note("A kernel's malloc never failed, and gave no freed address again.");
  return give(address);
}

bool Device::free(Lane& lane, Word address) {
  Buffer* buffer = memory.with(address);
  if (buffer == nullptr || buffer->address != address || buffer->kind != Buffer::Kind::heap)
    return fail(lane, Fault::Type::invalid_access, "tried to free what malloc has not given");
  if (buffer->is_freed) {
    faulty_buffer_ = buffer;
    return fail(lane, Fault::Type::invalid_access,
                "tried to free " + why_invalid(buffer, address, 0));
  }
  const auto stack = stack_of(lane, lane.next[-1]);
  check({lane.view, lane.past.point, lane.block.task, &lane}, *buffer, address, buffer->size,
        record_of(Sort::write, lane.block.period, site_for(stack, 0), lane.view.thread));
  buffer->is_freed = true;
  buffer->freed_at = stack;
  ++lane.allocations;
  return true;
}

// Nothing if the lane has failed. These reads are checked only for their bounds.
std::optional<std::string> Device::text_at(Lane& lane, Word address) {
  std::string text;
  for (AccessSite site; text.size() < longest_text; ++address) {
    const Word in_local = address - ptx::local_window;
    const bool is_local = in_local < lane.local().size();
    const Buffer* buffer = is_local ? nullptr : buffer_for(lane, site, address);
    if (!is_local && (buffer == nullptr || !buffer->has(address, 1) || buffer->is_freed)) {
      fail(lane, Fault::Type::invalid_access, "tried to print " + why_invalid(buffer, address, 1));
      return std::nullopt;
    }
    const auto letter = is_local ? lane.local()[in_local] : buffer->data[address - buffer->address];
    if (letter == std::byte{}) break;
    text += static_cast<char>(letter);
  }
  return text;
}

// Its arguments lie in local memory, each aligned to its size.
bool Device::print(Lane& lane, Word form, Word arguments) {
  const auto given = text_at(lane, form);
  if (!given) return false;
  const auto take = [&, at = arguments - ptx::local_window](Word size) mutable {
    Word value = 0;
    at = (at + size - 1) / size * size + size;
    if (at >= size && at <= lane.local().size())
      std::memcpy(&value, &lane.local()[at - size], size);
    return value;
  };
  auto next = take;
  std::string text;
  for (std::string_view rest = *given; !rest.empty();) {
    const auto start = std::min(rest.find('%'), rest.size());
    const auto end = rest.find_first_not_of("#-+ .*0123456789hlzjt", start + 1);
    text += rest.substr(0, end == std::string_view::npos ? end : start);
    if (end == std::string_view::npos) break;
    std::string spec;
    bool is_long = rest[end] == 'p';
    for (const char letter : rest.substr(start, end - start)) {
      is_long = is_long || std::strchr("lzjt", letter) != nullptr;
      if (std::strchr("lzjt", letter) != nullptr) continue;
      spec +=
          letter == '*' ? std::to_string(static_cast<int>(next(sizeof(int)))) : std::string{letter};
    }
    const char kind = rest[end];
    rest.remove_prefix(end + 1);
    if (kind == 's') {
      const Word address = next(sizeof(Word));
      const auto string = address == 0 ? "(null)" : text_at(lane, address);
      if (!string) return false;
      text += printed(spec + kind, string->c_str());
    } else if (std::strchr("aAeEfFgG", kind) != nullptr) {
      text += printed(spec + kind, std::bit_cast<double>(next(sizeof(double))));
    } else if (std::strchr("cdiouxXp", kind) != nullptr) {
      text += printed(spec + (is_long && kind != 'p' ? "l" : "") + kind,
                      next(is_long ? sizeof(Word) : sizeof(int)));
    } else {
      text += kind;
    }
  }
  if (runtime.describes()) std::fputs(text.c_str(), stdout);
  return true;
}

}  // namespace heddle::cuda
