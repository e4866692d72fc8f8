// The part of the device that orders its tasks, and has the host wait for them. A task begins as
// soon as it may: to begin later would only be to take its first steps later.
#include <fmt/format.h>

#include "base/text.hpp"
#include "frontends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

constexpr Word orders_of_a_crowd = 32;

void raise_past(StreamClock& clock, const Task& task) {
  raise(clock, task.after);
  if (clock.size() <= task.stream) clock.resize(task.stream + 1);
  clock[task.stream] = std::max(clock[task.stream], task.sequence + 1);
}

void unpark_after(ActorPort& port, const Task& task) {
  std::vector<std::uint32_t> events;
  for (const auto& [actor, event] : *task.end.causes) events.push_back(event);
  port.unpark(events);
}

}  // namespace

std::uint32_t Device::add_stream(bool is_blocking) {
  streams_.push_back({is_blocking});
  return static_cast<std::uint32_t>(streams_.size() - 1);
}

// The default stream waits for each that is blocking, and those wait for it.
std::vector<Task*> Device::ahead_in(std::uint32_t stream) const {
  std::vector<Task*> tasks;
  for (std::uint32_t n = 0; n < streams_.size(); ++n) {
    const bool is_ahead = n == stream || (stream == default_stream && streams_[n].is_blocking) ||
                          (n == default_stream && streams_[stream].is_blocking);
    if (is_ahead && streams_[n].last != nullptr) tasks.push_back(streams_[n].last);
  }
  return tasks;
}

std::vector<Task*> Device::last_in_each() const {
  std::vector<Task*> tasks;
  for (const Stream& stream : streams_) {
    if (stream.last != nullptr) tasks.push_back(stream.last);
  }
  return tasks;
}

const View& Device::view_of(Host& self) {
  auto& views = agent_of(*self.port).views;
  if (views.empty()) views.emplace_back(Point{0}, View{&host_clocks_.front()});
  return views.back().second;
}

// The host's next step is in an event of its own, so that the task need not come after that.
Task& Device::enqueue(Host& self, Task task, const std::function<void(Task&)>& on_entry) {
  ActorPort& port = *(running_ = self.port);
  port.leave_guard();
  Task& added = tasks_.emplace_back(std::move(task));
  added.number = static_cast<std::uint32_t>(tasks_.size() - 1);
  added.after = *view_of(self).streams;
  std::ranges::copy(ahead_in(added.stream), std::back_inserter(added.awaited));
  for (const Task* earlier : added.awaited) raise_past(added.after, *earlier);
  Task*& last = streams_[added.stream].last;
  added.sequence = last == nullptr ? 0 : last->sequence + 1;
  last = &added;
  added.start = {port.come_after(Point::none),
                 std::make_shared<const Causes>(Causes{{port.actor, port.event()}})};
  if (on_entry) on_entry(added);
  unstarted_.push_back(&added);
  start_tasks();
  run_lanes();
  port.unpark({});
  port.park();
  return added;
}

void Device::launch(Host& self, Task task) {
  const Kernel& kernel = *task.launch.kernel;
  const Word threads = task.launch.grid.size() * task.launch.block.size();
  if (task.launch.grid.size() > most_threads || threads > most_threads) {
    runtime.fail(self, Fault::Type::limit,
                 fmt::format("launched {} with more than the limit of {} threads", kernel.name,
                             grouped(most_threads)),
                 task.stack);
  }
  has_launched_ = true;
  most_threads_seen_ = std::max(most_threads_seen_, threads);
  const auto number = static_cast<std::uint32_t>(tasks_.size());
  task.is_crowded = lessons_.has(Kind::crowded, number) && kernel.never_synchronises &&
                    !lessons_.has(Kind::cannot_be_crowded, number);
  task.may_take_steps =
      !task.is_crowded && (lessons_.has(Kind::takes_steps, number) ||
                           (kernel.has_fence && lessons_.has(Kind::orders_fences)));
  const bool is_first_to_ask = !way_ && (is_in_lock_step_ || kernel.has_active_mask);
  if (task.is_crowded) {
    const bool is_first = std::ranges::none_of(tasks_, &Task::is_crowded);
    task.order = is_first ? static_cast<std::uint32_t>(runtime.choose(self, orders_of_a_crowd))
                          : std::ranges::find_if(tasks_, &Task::is_crowded)->order;
    has_only_sampled_ = true;
    note(fmt::format(
        "Too many threads of {} contend for its atomics to search their orders. Those were made "
        "in at most {} orders, with no stale value.",
        kernel.name, orders_of_a_crowd));
  }
  if (is_first_to_ask) way_ = runtime.choose(self, 2);
  task.first_group = groups_;
  if (task.may_take_steps) groups_ += static_cast<std::uint32_t>(task.launch.grid.size());
  enqueue(self, std::move(task));
}

void Device::start_tasks() {
  const auto is_ready = [](const Task* task) {
    return std::ranges::all_of(task->awaited, &Task::is_done);
  };
  for (auto ready = std::ranges::find_if(unstarted_, is_ready); ready != unstarted_.end();
       ready = std::ranges::find_if(unstarted_, is_ready)) {
    Task& task = **ready;
    unstarted_.erase(ready);
    start(task);
  }
}

void Device::start(Task& task) {
  gathering_.add(task.start);
  for (const Task* earlier : task.awaited) gathering_.add(earlier->end);
  task.start = gathering_.take(*running_);
  task.ends.add(task.start);
  task.period = begin_period(task.number, 0);
  if (task.launch.kernel != nullptr) return launching_.push_back(&task);
  if (task.transfer) std::exchange(task.transfer, {})(task);
  finish(task);
}

void Device::finish(Task& task) {
  task.end = task.ends.take(*running_);
  task.is_done = true;
  for (ActorPort* waiter : task.waiters) unpark_after(*waiter, task);
}

bool Device::is_known_to(Host& self, const Task& task) {
  const StreamClock& clock = *view_of(self).streams;
  return task.stream < clock.size() && clock[task.stream] > task.sequence;
}

void Device::await(Host& self, const std::vector<Task*>& tasks) {
  ActorPort& port = *self.port;
  for (Task* task : tasks) {
    if (is_known_to(self, *task)) continue;
    task->is_done ? unpark_after(port, *task) : task->waiters.push_back(&port);
    port.park();
    StreamClock& clock = host_clocks_.emplace_back(*view_of(self).streams);
    raise_past(clock, *task);
    agent_of(port).views.emplace_back(port.come_after(task->end.point), View{&clock});
  }
}

// To wait is to ask later. A host that has to ask many times before the task can end is not
// followed.
bool Device::query(Host& self, const std::vector<Task*>& tasks) {
  const auto unknown =
      std::ranges::find_if(tasks, [&](const Task* task) { return !is_known_to(self, *task); });
  if (unknown == tasks.end()) return true;
  note("A query of a stream or an event was answered at most once that it was not ready.", true);
  if (!std::exchange((*unknown)->was_asked_about, true) && runtime.choose(self, 2) == 1)
    return false;
  ++querying_hosts_;
  await(self, tasks);
  --querying_hosts_;
  return true;
}

}  // namespace heddle::cuda
