// The part of the runtime that begins and ends threads, and the operations of their trace.
#include <algorithm>

#include "base/text.hpp"
#include "core/json_parser.hpp"
#include "frontends/threads/runtime.hpp"

namespace heddle::threads {
namespace {

constexpr Word keys_of_a_thread = 1024;  // libc's own come before those of the first.

Value recorded_value(Trace& trace, Word json) {
  const std::string_view text = json == 0 ? "" : reinterpret_cast<const char*>(json);
  if (text.find_first_not_of(' ') == std::string_view::npos) return {};
  if (const auto number = parse_integer<std::int64_t>(text)) return trace.values->integer(*number);
  try {
    return JsonParser{*trace.values}.value(text);
  } catch (const Error&) {
    throw Error{fmt::format("it recorded '{}', which is not JSON", abridged(text))};
  }
}

}  // namespace

void Runtime::begin_operation(Thread& self, std::string_view name) {
  static const detail::Method method{};
  auto& names = self.port->trace().names;
  const auto first = names.begin() + (self.is_in_a_recorded_call ? std::ssize(thread_bodies) : 0);
  const auto index =
      static_cast<std::uint32_t>(std::find(first, names.end(), name) - names.begin());
  if (index == names.size()) names.emplace_back(name);
  self.is_in_an_operation = true;
  self.port->begin_operation(method, {index});
}

void Runtime::end_operation(Thread& self) {
  if (!self.pending.empty()) complete_pending(self);
  settle(self);
  if (std::exchange(self.is_in_an_operation, false)) self.port->end_operation({});
}

Word Runtime::spawn(Thread& self, Callback start, Word handle) {
  const bool is_detached = self.context.second != 0;
  if (prepare_)
    fail(self, Fault::Type::unsupported, "started a thread, which only a program may do");
  before_steps(self);
  const auto child = number(self.port->spawn(start.argument & ~device_key, stack_of(self).site));
  if (child >= native::most_threads)
    fail(self, Fault::Type::limit, "started more than the limit of 256 threads");
  is_alone_ = false;
  Thread& started = thread(child);
  started.start = start;
  started.is_joinable = !is_detached;
  started.clock = self.clock;
  started.random_seed = self.random_seed + child;
  *reinterpret_cast<Word*>(handle) = started.handle();
  return 0;
}

// It can be joined or detached only once. Null if that is past.
Thread* Runtime::joinable(Word handle) {
  const Word number = Thread::owner_of(handle);
  if (number >= threads_.size() || threads_[number]->handle() != handle) return nullptr;
  return std::exchange(threads_[number]->is_joinable, false) ? threads_[number].get() : nullptr;
}

Word Runtime::join(Thread& self, Word handle) {
  if (handle == self.handle()) return EDEADLK;
  const Thread* other = joinable(handle);
  if (other == nullptr) return EINVAL;
  before_steps(self);
  self.port->join(Actor{other->number}, stack_of(self).site);
  self.context.second = other->result;
  ++self.carried;
  return 0;
}

// A recorded call that has not returned stays pending.
void Runtime::depart(Thread& self, Departure how) {
  if (!self.pending.empty()) complete_pending(self);
  settle(self);
  if (how <= Departure::exited) {
    if (!self.is_in_a_recorded_call) end_operation(self);
    has_seen_an_end_ = has_seen_an_end_ || how == Departure::exited || self.number == 0;
    self.has_finished = how == Departure::finished;
    self.forget_frames();
  }
  self.port->depart(how);
  std::abort();
}

void Runtime::exit(Thread& self, int status) {
  constexpr int kept_by_the_kernel = 0xFF;
  if ((status & kept_by_the_kernel) == 0 && !prepare_) depart(self, Departure::exited);
  fail(self, Fault::Type::crash,
       fmt::format("ended the program with exit status {}", status & kept_by_the_kernel));
}

// First those of thread_local objects, and then the program's handlers or the keys' destructors.
Word Runtime::next_destructor(Thread& self, bool is_exit) {
  auto& callbacks = self.destructors.empty() && is_exit ? exit_handlers_ : self.destructors;
  Callback next;
  if (!callbacks.empty()) {
    next = callbacks.back();
    callbacks.pop_back();
  }
  for (auto& [key, value] : self.specifics) {
    const auto destructor = key_destructors_.find(key);
    if (next.function != 0 || is_exit || value == 0 || destructor == key_destructors_.end())
      continue;
    next = {destructor->second, std::exchange(value, 0)};
  }
  self.context.second = next.argument;
  ++self.carried;
  return next.function;
}

Word Runtime::keep_specific(Thread& self, native::Call call, Word key, Word value) {
  if (call == native::Call::create_key) {
    if (self.keys_made == keys_of_a_thread)
      fail(self, Fault::Type::limit, "made more than 1,024 keys");
    const Word made = (self.number + 1) * keys_of_a_thread + self.keys_made++;
    if (key != 0) key_destructors_[made] = key;
    return made;
  }
  if (call == native::Call::delete_key) {
    key_destructors_.erase(key);
    return 0;
  }
  auto own = std::ranges::find(self.specifics, key, &std::pair<Word, Word>::first);
  if (own == self.specifics.end()) own = self.specifics.emplace(own, key, 0);
  if (call == native::Call::get_key) return own->second;
  self.carried += (value - std::exchange(own->second, value)) * (2 * key + 1);
  return 0;
}

// Without a spec nothing judges them, and a loop of calls can still be found to be a spin.
Word Runtime::record(Thread& self, native::Call call, Word name, Word key, Word argument) {
  has_seen_a_recorded_call_ = true;
  if (!records_calls_) return 0;
  Trace& trace = self.port->trace();
  const bool is_call = call == native::Call::record_call;
  if (is_call == self.is_in_a_recorded_call || (is_call && name == 0)) {
    throw Error{is_call ? "it recorded a call within another, or without a name"
                        : "it recorded a return without a call"};
  }
  if (!is_call) trace.operations[self.port->operation()].result = recorded_value(trace, name);
  end_operation(self);
  self.is_in_a_recorded_call = is_call;
  if (!is_call) return 0;
  begin_operation(self, reinterpret_cast<const char*>(name));
  trace.operations[self.port->operation()].key = recorded_value(trace, key);
  trace.operations[self.port->operation()].arg = recorded_value(trace, argument);
  return 0;
}

}  // namespace heddle::threads
