// The calls that order a program's tasks: those of streams and events.
#include "frontends/cuda/api/call.hpp"

namespace heddle::cuda {
namespace {

constexpr Word legacy_handle = 1;
constexpr Word per_thread_handle = 2;
constexpr std::uint32_t non_blocking = 1;

Word new_handle(const Call& call) { return 0x1000 + sizeof(Word) * call.session.handles++; }

Status create_stream_with(const Call& call, Word answer, std::uint32_t flags) {
  const Word handle = new_handle(call);
  call.session.streams[handle] = call.device.add_stream((flags & non_blocking) == 0);
  call.session.flags[handle] = flags;
  return call.give(answer, handle);
}

Status create_stream(const Call& call, Word answer) { return create_stream_with(call, answer, 0); }

Status destroy_stream(const Call& call, Word handle) {
  return call.session.streams.erase(handle) > 0 ? Status::success : Status::invalid_handle;
}

Status get_flags(const Call& call, Word handle, Word answer) {
  return call.give(answer, static_cast<std::uint32_t>(call.session.flags[handle]));
}

// Its priority, its device, and whether it is being captured.
Status get_zero(const Call& call, Word /*handle*/, Word answer) { return call.give(answer, 0); }

Status wait_or_ask(const Call& call, const std::vector<Task*>& tasks) {
  if (call.name.ends_with("Synchronize") || call.name == "cudaDeviceReset") {
    call.device.await(call.self, tasks);
    return Status::success;
  }
  return call.device.query(call.self, tasks) ? Status::success : Status::not_ready;
}

Status wait_for_device(const Call& call) { return wait_or_ask(call, call.device.last_in_each()); }

// Only the default stream also waits for what is ahead of it in others.
Status wait_for_stream(const Call& call, Word handle) {
  const auto stream = call.stream(handle);
  if (!stream) return Status::invalid_handle;
  auto tasks = call.device.ahead_in(*stream);
  if (*stream != Device::default_stream)
    std::erase_if(tasks, [&](const Task* task) { return task->stream != *stream; });
  return wait_or_ask(call, tasks);
}

Status create_event(const Call& call, Word answer) {
  const Word handle = new_handle(call);
  call.session.events[handle] = nullptr;
  return call.give(answer, handle);
}

Status destroy_event(const Call& call, Word handle) {
  return call.session.events.erase(handle) > 0 ? Status::success : Status::invalid_handle;
}

// None if it has not been recorded.
std::vector<Task*> recording_of(const Call& call, Word event) {
  Task* task = call.session.events.at(event);
  return task != nullptr ? std::vector{task} : std::vector<Task*>{};
}

Status record(const Call& call, Word event, Word handle) {
  const auto stream = call.stream(handle);
  if (!stream || !call.session.events.contains(event)) return Status::invalid_handle;
  call.device.enqueue(call.self, call.task_in(*stream),
                      [&](Task& added) { call.session.events[event] = &added; });
  return Status::success;
}

Status wait_in_stream(const Call& call, Word handle, Word event) {
  const auto stream = call.stream(handle);
  if (!stream || !call.session.events.contains(event)) return Status::invalid_handle;
  Task task = call.task_in(*stream);
  task.awaited = recording_of(call, event);
  call.device.enqueue(call.self, std::move(task));
  return Status::success;
}

Status wait_for_event(const Call& call, Word event) {
  if (!call.session.events.contains(event)) return Status::invalid_handle;
  return wait_or_ask(call, recording_of(call, event));
}

// It is always a millisecond.
Status time_between(const Call& call, Word answer, Word first, Word last) {
  for (const Word event : {first, last}) {
    if (const Status status = wait_for_event(call, event); status != Status::success) return status;
    if (recording_of(call, event).empty()) return Status::invalid_handle;
  }
  return call.give(answer, 1.0F);
}

}  // namespace

std::optional<std::uint32_t> Call::stream(Word handle) const {
  if (handle == legacy_handle || (handle == 0 && !has_own_default_stream))
    return Device::default_stream;
  if (handle == 0 || handle == per_thread_handle) {
    if (!own().stream) own().stream = device.add_stream(true);
    return own().stream;
  }
  const auto found = session.streams.find(handle);
  return found == session.streams.end() ? std::nullopt : std::optional{found->second};
}

Functions stream_functions() {
  return {{"cudaStreamCreate", served_by<create_stream>},
          {"cudaStreamCreateWithFlags", served_by<create_stream_with>},
          {"cudaStreamCreateWithPriority", served_by<create_stream_with>},
          {"cudaStreamDestroy", served_by<destroy_stream>},
          {"cudaStreamGetFlags", served_by<get_flags>},
          {"cudaStreamGetPriority", served_by<get_zero>},
          {"cudaStreamGetDevice", served_by<get_zero>},
          {"cudaStreamIsCapturing", served_by<get_zero>},
          {"cudaStreamSynchronize", served_by<wait_for_stream>},
          {"cudaStreamQuery", served_by<wait_for_stream>},
          {"cudaStreamWaitEvent", served_by<wait_in_stream>},
          {"cudaDeviceSynchronize", served_by<wait_for_device>},
          {"cudaThreadSynchronize", served_by<wait_for_device>},
          {"cudaDeviceReset", served_by<wait_for_device>},
          {"cudaEventCreate", served_by<create_event>},
          {"cudaEventCreateWithFlags", served_by<create_event>},
          {"cudaEventDestroy", served_by<destroy_event>},
          {"cudaEventRecord", served_by<record>},
          {"cudaEventRecordWithFlags", served_by<record>},
          {"cudaEventSynchronize", served_by<wait_for_event>},
          {"cudaEventQuery", served_by<wait_for_event>},
          {"cudaEventElapsedTime", served_by<time_between>}};
}

}  // namespace heddle::cuda
