// The calls that allocate, copy and fill memory. The host waits only where the runtime's manual, in
// "API synchronization behavior", promises that it does.
#include <fmt/format.h>

#include "base/text.hpp"
#include "frontends/cuda/api/call.hpp"

namespace heddle::cuda {
namespace {

using Kind = Buffer::Kind;

enum Direction : std::uint32_t { host_to_host, to_device, to_host, device_to_device, inferred };

constexpr Word more_than_any_gpu = Word{1} << 40U;
constexpr Word pitch_alignment = 512;

// It has the name of the variable that the program keeps its address in.
template <Kind kind>
Status allocate(const Call& call, Word pointer, Word size) {
  if (size >= more_than_any_gpu) return Status::out_of_memory;
  if (size == 0 || pointer == 0) return call.give(pointer, Word{0});
  Buffer& buffer = call.allocate(kind, size);
  if (call.device.runtime.describes()) {
    const auto [text, format, size_of_target] = call.device.runtime.name_of(pointer, sizeof(Word));
    if (format == detail::Format::address && !is_reserved(text)) {
      buffer.name = text;
      buffer.element_size = size_of_target;
    }
  }
  return call.give(pointer, buffer.address);
}

// Another stream must wait for it as for a write.
Status allocate_in_stream(const Call& call, Word pointer, Word size, Word handle) {
  const auto stream = call.stream(handle);
  if (!stream) return Status::invalid_handle;
  const Status status = allocate<Kind::device>(call, pointer, size);
  if (status != Status::success || size == 0) return status;
  Task task = call.task_in(*stream);
  Buffer& buffer =
      *call.device.memory.with(detail::from_bytes<Word>(reinterpret_cast<void*>(pointer)));
  task.transfer = [&device = call.device, &buffer](Task& self) {
    device.check(self, buffer, buffer.address, buffer.size, true);
  };
  call.device.enqueue(call.self, std::move(task));
  return status;
}

Status allocate_rows(const Call& call, Word pointer, Word pitch, Word width, Word height) {
  if (width >= more_than_any_gpu || height > more_than_any_gpu / std::max(width, pitch_alignment))
    return Status::out_of_memory;
  const Word padded = (width + pitch_alignment - 1) / pitch_alignment * pitch_alignment;
  call.give(pitch, padded);
  return allocate<Kind::device>(call, pointer, padded * height);
}

Buffer& buffer_to_free(const Call& call, Word address) {
  Buffer& buffer = call.device.require(call.self, address, 0, "free");
  const bool is_right_kind = call.name == "cudaFreeHost"
                                 ? buffer.kind == Kind::pinned
                                 : buffer.kind == Kind::device || buffer.kind == Kind::managed;
  if (buffer.address != address || !is_right_kind || buffer.allocated_at == 0) {
    call.fail(
        Fault::Type::invalid_access,
        fmt::format("gave {} an address in {} that is not for it to free", call.name, buffer.name));
  }
  return buffer;
}

Status free_in_stream(const Call& call, Word address, Word handle) {
  const auto stream = call.stream(handle);
  if (!stream) return Status::invalid_handle;
  if (address == 0) return Status::success;
  Task task = call.task_in(*stream);
  task.transfer = [&device = call.device, &buffer = buffer_to_free(call, address)](Task& self) {
    device.check(self, buffer, buffer.address, buffer.size, true);
    buffer.is_freed = true;
    buffer.freed_at = self.stack;
  };
  call.device.enqueue(call.self, std::move(task));
  return Status::success;
}

Status free(const Call& call, Word address) {
  if (address == 0) return Status::success;
  call.device.await(call.self, call.device.last_in_each());
  Buffer& buffer = buffer_to_free(call, address);
  buffer.is_freed = true;
  buffer.freed_at = call.stack();
  return Status::success;
}

Status register_memory(const Call& call, Word address, Word size) {
  Memory& memory = call.device.memory;
  if (address == 0 || size == 0) return Status::invalid_value;
  if (memory.reaches(address) || memory.reaches(address + size - 1))
    return Status::already_registered;
  const auto name = call.device.runtime.name_of(address, 0).text;
  Buffer& buffer = memory.add(Kind::registered, address, size);
  buffer.name = name.ends_with("[0]") ? name.substr(0, name.size() - 3) : name;
  buffer.allocated_at = call.stack();
  return Status::success;
}

Status unregister_memory(const Call& call, Word address) {
  call.device.await(call.self, call.device.last_in_each());
  const Buffer* buffer = call.device.memory.with(address);
  if (buffer == nullptr || buffer->kind != Kind::registered) return Status::not_registered;
  call.device.memory.remove(*buffer);
  return Status::success;
}

Status get_device_pointer(const Call& call, Word pointer, Word address) {
  return call.device.reaches(address) ? call.give(pointer, address) : Status::invalid_value;
}

// One side of a transfer. Without a buffer it is the host's pageable memory.
struct Rows {
  Word address;
  Word pitch;
  Buffer* buffer = nullptr;

  [[nodiscard]] Word at(Word row) const { return address + row * pitch; }
  [[nodiscard]] std::byte* data(Word row) const { return reinterpret_cast<std::byte*>(at(row)); }
};

Rows rows_of(const Call& call, Rows rows, Word width, Word height, bool is_of_device,
             const char* verb) {
  if (is_of_device || call.device.reaches(rows.address))
    rows.buffer =
        &call.device.require(call.self, rows.address, (height - 1) * rows.pitch + width, verb);
  return rows;
}

// Pageable memory is staged: it is read at the call, or written once the host has waited.
Status copy_rows(const Call& call, Word target, Word target_pitch, Word source, Word source_pitch,
                 Word width, Word height, std::uint32_t direction, Word handle) {
  const bool is_asynchronous = call.name.ends_with("Async");
  const auto stream = call.stream(is_asynchronous ? handle : 0);
  if (!stream) return Status::invalid_handle;
  if (direction > inferred) return Status::invalid_direction;
  if (width > target_pitch || width > source_pitch) return Status::invalid_pitch;
  if (width == 0 || height == 0) return Status::success;
  const bool is_inside = direction == device_to_device;
  const Rows to = rows_of(call, {target, target_pitch}, width, height,
                          is_inside || direction == to_device, "copy to");
  const Rows from = rows_of(call, {source, source_pitch}, width, height,
                            is_inside || direction == to_host, "copy from");
  Device& device = call.device;
  if (!is_asynchronous && from.buffer == nullptr) device.await(call.self, device.ahead_in(*stream));
  const auto staged = std::make_shared<std::vector<std::byte>>();
  for (Word row = 0; row < height && from.buffer == nullptr; ++row) {
    const auto bytes = call.read(from.at(row), width);
    staged->insert(staged->end(), bytes.begin(), bytes.end());
  }
  Task task = call.task_in(*stream);
  task.transfer = [=, &device](Task& self) {
    for (Word row = 0; row < height; ++row) {
      if (from.buffer != nullptr) device.check(self, *from.buffer, from.at(row), width, false);
      const std::byte* bytes = from.buffer != nullptr ? from.data(row) : &(*staged)[row * width];
      if (to.buffer != nullptr) {
        device.check(self, *to.buffer, to.at(row), width, true);
        std::memmove(to.data(row), bytes, width);
      } else if (from.buffer != nullptr) {
        staged->insert(staged->end(), bytes, bytes + width);
      }
    }
  };
  Task& added = device.enqueue(call.self, std::move(task));
  const auto is_for_host = [](const Rows& rows) {
    return rows.buffer != nullptr && rows.buffer->is_for_the_host();
  };
  if (to.buffer == nullptr || (!is_asynchronous && (is_for_host(to) || is_for_host(from))))
    device.await(call.self, {&added});
  for (Word row = 0; row < height && to.buffer == nullptr; ++row)
    call.write(to.at(row), std::span{*staged}.subspan(row * width, width));
  return Status::success;
}

Status copy(const Call& call, Word target, Word source, Word size, std::uint32_t direction,
            Word stream) {
  return copy_rows(call, target, size, source, size, size, 1, direction, stream);
}

Status copy_to_symbol(const Call& call, Word symbol, Word source, Word size, Word offset,
                      std::uint32_t direction, Word stream) {
  const Buffer* variable = variable_named_by(call, symbol);
  if (variable == nullptr) return Status::invalid_symbol;
  return copy(call, variable->address + offset, source, size, direction, stream);
}

Status copy_from_symbol(const Call& call, Word target, Word symbol, Word size, Word offset,
                        std::uint32_t direction, Word stream) {
  const Buffer* variable = variable_named_by(call, symbol);
  if (variable == nullptr) return Status::invalid_symbol;
  return copy(call, target, variable->address + offset, size, direction, stream);
}

template <Word Buffer::*part>
Status describe_symbol(const Call& call, Word answer, Word symbol) {
  const Buffer* variable = variable_named_by(call, symbol);
  return variable != nullptr ? call.give(answer, variable->*part) : Status::invalid_symbol;
}

Status fill_rows(const Call& call, Word target, Word pitch, std::uint8_t value, Word width,
                 Word height, Word handle) {
  const bool is_asynchronous = call.name.ends_with("Async");
  const auto stream = call.stream(is_asynchronous ? handle : 0);
  if (!stream) return Status::invalid_handle;
  if (width > pitch) return Status::invalid_value;
  if (width == 0 || height == 0) return Status::success;
  const Rows to = rows_of(call, {target, pitch}, width, height, true, "fill");
  Task task = call.task_in(*stream);
  task.transfer = [=, &device = call.device](Task& self) {
    for (Word row = 0; row < height; ++row) {
      device.check(self, *to.buffer, to.at(row), width, true);
      std::memset(to.data(row), value, width);
    }
  };
  Task& added = call.device.enqueue(call.self, std::move(task));
  if (!is_asynchronous && to.buffer->is_for_the_host()) call.device.await(call.self, {&added});
  return Status::success;
}

Status fill(const Call& call, Word target, std::uint8_t value, Word size, Word stream) {
  return fill_rows(call, target, size, value, size, 1, stream);
}

Status describe_pointer(const Call& call, Word answer, Word address) {
  enum Type : std::uint32_t { unregistered, of_host, of_device, managed };
  struct Attributes {
    Type type;
    int device;
    Word on_device, on_host;
  };
  const Buffer* buffer = call.device.memory.with(address);
  if (buffer == nullptr || buffer->is_freed)
    return call.give(answer, Attributes{unregistered, -2, 0, address});
  if (!buffer->is_for_the_host()) return call.give(answer, Attributes{of_device, 0, address, 0});
  return call.give(
      answer, Attributes{buffer->kind == Kind::managed ? managed : of_host, 0, address, address});
}

}  // namespace

Buffer& Call::allocate(Kind kind, Word size) const {
  const Word address = device.memory.place(size);
  if (address == 0) {
    fail(Fault::Type::limit,
         "allocated more than the limit of 16 GiB for the GPU in one execution");
  }
  Buffer& buffer = device.memory.add(kind, address, size);
  buffer.name = fmt::format("buffer#{}", ++session.allocations);
  buffer.allocated_at = stack();
  return buffer;
}

Functions memory_functions() {
  return {{"cudaMalloc", served_by<allocate<Kind::device>>},
          {"cudaMallocAsync", served_by<allocate_in_stream>},
          {"cudaMallocManaged", served_by<allocate<Kind::managed>>},
          {"cudaMallocHost", served_by<allocate<Kind::pinned>>},
          {"cudaHostAlloc", served_by<allocate<Kind::pinned>>},
          {"cudaMallocPitch", served_by<allocate_rows>},
          {"cudaFree", served_by<free>},
          {"cudaFreeHost", served_by<free>},
          {"cudaFreeAsync", served_by<free_in_stream>},
          {"cudaHostRegister", served_by<register_memory>},
          {"cudaHostUnregister", served_by<unregister_memory>},
          {"cudaHostGetDevicePointer", served_by<get_device_pointer>},
          {"cudaMemcpy", served_by<copy>},
          {"cudaMemcpyAsync", served_by<copy>},
          {"cudaMemcpy2D", served_by<copy_rows>},
          {"cudaMemcpy2DAsync", served_by<copy_rows>},
          {"cudaMemcpyToSymbol", served_by<copy_to_symbol>},
          {"cudaMemcpyToSymbolAsync", served_by<copy_to_symbol>},
          {"cudaMemcpyFromSymbol", served_by<copy_from_symbol>},
          {"cudaMemcpyFromSymbolAsync", served_by<copy_from_symbol>},
          {"cudaGetSymbolAddress", served_by<describe_symbol<&Buffer::address>>},
          {"cudaGetSymbolSize", served_by<describe_symbol<&Buffer::size>>},
          {"cudaMemset", served_by<fill>},
          {"cudaMemsetAsync", served_by<fill>},
          {"cudaMemset2D", served_by<fill_rows>},
          {"cudaMemset2DAsync", served_by<fill_rows>},
          {"cudaPointerGetAttributes", served_by<describe_pointer>},
          {"cudaMemAdvise", ignored},
          {"cudaMemPrefetchAsync", ignored},
          {"cudaStreamAttachMemAsync", ignored}};
}

}  // namespace heddle::cuda
