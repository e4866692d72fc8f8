#include "stress/backends/cuda/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <sstream>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "core/settings.hpp"
#include "runtime/registry.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/common/last_words.hpp"
#include "stress/backends/common/worker.hpp"
#include "stress/backends/cuda/device.hpp"

namespace heddle::cuda {

using detail::Launch;
using detail::Stage;

struct SharedBuffer::Mailbox {
  enum class Outcome : std::uint8_t { done, unavailable, crashed, failed };

  int device = 0;  // Negative for the host.
  bool in_lockstep = false;
  Launch launch;
  bool only_makes_room = false;

  Outcome outcome{};
  Capacity capacity;
  Word tick = 0;
  // At first the protocol's name, then the device's facts, and at last what went wrong.
  std::array<char, 2048> text{};

  void say(const std::string& words) { text[words.copy(text.data(), text.size() - 1)] = '\0'; }
};

namespace {

using Outcome = SharedBuffer::Mailbox::Outcome;

constexpr std::size_t mailbox_size = 8192;
static_assert(sizeof(SharedBuffer::Mailbox) <= mailbox_size);
constexpr std::string_view answer =
    "\x1f"
    "answered\n";

std::unique_ptr<Device> open_device(const SharedBuffer::Mailbox& mailbox) {
  // `doctor` names no protocol if this binary has no kernel.
  static const detail::Definition none{.name = "this binary"};
  const auto& protocol = mailbox.text[0] == '\0' ? none : protocol_named(mailbox.text.data());
  if (mailbox.device < 0) return open_host(protocol);
#ifdef HEDDLE_HAS_CUDA
  return open_gpu(mailbox.device, protocol, mailbox.in_lockstep);
#else
  throw Unavailable{"this heddle was built without cuda, since CMake found no nvcc"};
#endif
}

void introduce(Device& device, SharedBuffer::Mailbox& mailbox) {
  detail::LaunchStatus status;
  device.run({.block = reinterpret_cast<std::byte*>(&status),
              .size = sizeof status,
              .blocks = 1,
              .block_threads = 1},
             std::array{Stage::time_the_tick});
  mailbox.tick = status.tick;
  mailbox.capacity = device.capacity();
  std::string lines;
  for (const auto& [name, text] : device.facts()) lines += fmt::format("{}\n{}\n", name, text);
  mailbox.say(lines);
}

void carry_out(Device& device, SharedBuffer& buffer) {
  Launch launch = buffer.mailbox().launch;
  launch.block = buffer.block(launch.size);
  if (buffer.mailbox().only_makes_room) return;
  std::vector stages{Stage::before, Stage::during, Stage::after, Stage::copy_literals};
  if (launch.before.size == 0) std::erase(stages, Stage::before);
  if (launch.after.size == 0) std::erase(stages, Stage::after);
  device.run(launch, stages);
}

}  // namespace

// The file has no name, and the worker inherits it.
SharedBuffer::SharedBuffer(const std::filesystem::path& path)
    : file_{path.empty() ? memfd_create("heddle-launch", 0) : open(path.c_str(), O_RDWR)} {
  if (file_ < 0) throw system_error("cannot share memory with the worker");
  block(0);
}

SharedBuffer::~SharedBuffer() {
  munmap(bytes_, size_);
  close(file_);
}

std::string SharedBuffer::path() const { return fmt::format("/proc/self/fd/{}", file_); }

SharedBuffer::Mailbox& SharedBuffer::mailbox() const { return *reinterpret_cast<Mailbox*>(bytes_); }

std::byte* SharedBuffer::block(std::uint64_t size) {
  if (const auto wanted = mailbox_size + size; wanted > size_) {
    const int code = posix_fallocate(file_, 0, static_cast<off_t>(wanted));
    void* bytes = code == 0 ? mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0)
                            : MAP_FAILED;
    if (bytes == MAP_FAILED)
      throw system_error("cannot make room for a launch", code != 0 ? code : errno);
    if (bytes_ != nullptr) munmap(bytes_, size_);
    bytes_ = static_cast<std::byte*>(bytes);
    size_ = wanted;
  }
  return bytes_ + mailbox_size;
}

bool is_on_host(const Settings& settings) {
  return equal_ignoring_case(settings.text("device"), "host");
}

bool is_in_lockstep(const Settings& settings) { return settings.text("scheduling") == "lockstep"; }

Worker::Worker(const std::string& protocol, const Settings& settings, StopToken stop)
    : stop_{stop},
      stall_{common::time_limits(settings).stall()},
      channel_{{own_binary(), "worker", "cuda", buffer_.path(), "1"}, {}} {
  SharedBuffer::Mailbox& mailbox = buffer_.mailbox();
  mailbox.device =
      is_on_host(settings) ? -1 : static_cast<int>(setting_in_range(settings, "device", 0, 1023));
  mailbox.in_lockstep = is_in_lockstep(settings);
  if (is_on_host(settings) && mailbox.in_lockstep) {
    throw Error{"the host's threads cannot run in lock step: use `explore --machine gpu-lockstep`"};
  }
  mailbox.say(protocol);
  if (const auto fault = ask(common::time_limits(settings).start, "start-ms")) {
    throw CannotStart{
        fmt::format("the cuda backend did not start. {}\n{}", fault->message, fault->output)};
  }
  capacity_ = mailbox.capacity;
  tick_ = static_cast<std::int64_t>(mailbox.tick);
  std::istringstream lines{mailbox.text.data()};
  for (std::string name; std::getline(lines, name);) std::getline(lines, facts_[name]);
  facts_["timer-tick"] = fmt::format("{} ns", tick_);
}

std::variant<Launch, Fault> Worker::run(const Plan& plan, Seconds limit) {
  const Launch launch = plan.write(buffer_.block(plan.size()));
  buffer_.mailbox().launch = launch;
  if (auto fault = make_room(launch.size)) return *std::move(fault);
  if (auto fault = ask(limit, "hang-ms")) return *std::move(fault);
  return launch;
}

// It is a request of its own, since its time is not the kernel's.
std::optional<Fault> Worker::make_room(std::uint64_t size) {
  if (size <= room_) return std::nullopt;
  room_ = size;
  buffer_.mailbox().only_makes_room = true;
  auto fault = ask(stall_, "hang-ms");
  buffer_.mailbox().only_makes_room = false;
  if (fault && fault->type == Fault::Type::hang) {
    fault->type = Fault::Type::killed;
    fault->message = "The worker did not make room for a launch in time (--set hang-ms)";
  }
  return fault;
}

std::optional<Fault> Worker::ask(Seconds limit, const char* flag) {
  channel_.nudge();
  const auto heard = channel_.await(answer, {limit, std::max(limit, stall_), stop_});
  const SharedBuffer::Mailbox& mailbox = buffer_.mailbox();
  if (heard == common::Channel::Heard::marker && mailbox.outcome == Outcome::done)
    return std::nullopt;
  const auto ending = channel_.stop(Seconds{0});
  if (stop_.requested()) throw Interrupted{};
  Fault fault{.type = Fault::Type::crash, .output = channel_.take_output()};
  if (heard == common::Channel::Heard::nothing) {
    fault.type = Fault::Type::hang;
    fault.message = fmt::format(
        "The kernel had not ended after {:.1f} s (--set {}), so its process was stopped",
        limit.count(), flag);
  } else if (heard == common::Channel::Heard::hold) {
    fault.type = Fault::Type::killed;
    fault.message = fmt::format("The worker was {} for too long (--set {})",
                                describe(channel_.clock().gravest_hold()), flag);
  } else if (heard == common::Channel::Heard::end) {
    // Only a lane on the host can say that the protocol ended it.
    const auto words = common::last_words_in(fault.output);
    if (!words || words->reason != common::LastWords::Reason::crash)
      fault.type = Fault::Type::killed;
    fault.message = "The worker " + (words ? words->cause : ending.describe());
  } else if (mailbox.outcome == Outcome::unavailable) {
    throw Unavailable{mailbox.text.data()};
  } else if (mailbox.outcome == Outcome::failed) {
    if (facts_.empty()) throw CannotStart{mailbox.text.data()};
    throw Error{mailbox.text.data()};
  } else {
    fault.message = fmt::format("The kernel crashed: {}", mailbox.text.data());
  }
  return fault;
}

void serve(const std::filesystem::path& buffer_path) {
  common::become_worker();
  SharedBuffer buffer{buffer_path};
  std::unique_ptr<Device> device;
  const auto report = [&](Outcome outcome, const std::exception& error) {
    buffer.mailbox().outcome = outcome;
    buffer.mailbox().say(error.what());
  };
  while (std::getchar() != EOF) {
    try {
      if (device) {
        carry_out(*device, buffer);
      } else {
        device = open_device(buffer.mailbox());
        introduce(*device, buffer.mailbox());
      }
    } catch (const Unavailable& error) {
      report(Outcome::unavailable, error);
    } catch (const KernelCrash& error) {
      report(Outcome::crashed, error);
    } catch (const std::exception& error) {
      report(Outcome::failed, error);
    }
    fmt::print("{}", answer);
    std::fflush(stdout);
  }
}

}  // namespace heddle::cuda
