#include "stress/backends/cuda/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <sstream>

#include "core/error.hpp"
#include "core/registry.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "stress/backends/cuda/device.hpp"
#include "stress/backends/host/actor.hpp"
#include "stress/backends/host/worker.hpp"

namespace heddle::cuda {

using detail::Launch;
using detail::Stage;

struct Desk::Mailbox {
  enum class Outcome : std::uint8_t { done, unavailable, crashed, failed };

  int device = 0;  // Negative for the host.
  bool in_lockstep = false;
  Launch launch;

  Outcome outcome{};
  Capacity capacity;
  Word tick = 0;
  // At first the protocol's name, then the device's facts, and at last what went wrong.
  std::array<char, 2048> text{};

  void say(const std::string& words) { text[words.copy(text.data(), text.size() - 1)] = '\0'; }
};

namespace {

using Outcome = Desk::Mailbox::Outcome;

constexpr std::size_t mailbox_size = 4096;
static_assert(sizeof(Desk::Mailbox) <= mailbox_size);
constexpr std::string_view answer =
    "\x1f"
    "answered\n";

std::unique_ptr<Device> open_device(const Desk::Mailbox& mailbox) {
  // `doctor` names no protocol if this binary has no kernel.
  static const detail::Definition none{.name = "this binary"};
  const auto& protocol = mailbox.text[0] == '\0' ? none : protocol_named(mailbox.text.data());
  if (mailbox.device < 0) return open_host(protocol);
#ifdef HEDDLE_HAS_CUDA
  return open_card(mailbox.device, protocol, mailbox.in_lockstep);
#else
  throw Unavailable{"this heddle was built without cuda, since CMake found no nvcc"};
#endif
}

void introduce(Device& device, Desk::Mailbox& mailbox) {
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

void carry_out(Device& device, Desk& desk) {
  Launch launch = desk.mailbox().launch;
  launch.block = desk.block(launch.size);
  std::vector stages{Stage::before, Stage::during, Stage::after, Stage::copy_literals};
  if (launch.before.size == 0) std::erase(stages, Stage::before);
  if (launch.after.size == 0) std::erase(stages, Stage::after);
  device.run(launch, stages);
}

}  // namespace

// The file has no name, and the worker inherits it.
Desk::Desk(const std::filesystem::path& path)
    : file_{path.empty() ? memfd_create("heddle-launch", 0) : open(path.c_str(), O_RDWR)} {
  if (file_ < 0) throw system_error("cannot share memory with the worker");
  block(0);
}

Desk::~Desk() {
  munmap(bytes_, size_);
  close(file_);
}

std::string Desk::path() const { return fmt::format("/proc/self/fd/{}", file_); }

Desk::Mailbox& Desk::mailbox() const { return *reinterpret_cast<Mailbox*>(bytes_); }

std::byte* Desk::block(std::uint64_t size) {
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

Worker::Worker(const std::string& protocol, const Settings& settings)
    : child_{{std::filesystem::read_symlink("/proc/self/exe"), "worker", "cuda", desk_.path(), "1"},
             {}} {
  Desk::Mailbox& mailbox = desk_.mailbox();
  mailbox.device =
      is_on_host(settings) ? -1 : static_cast<int>(setting_in_range(settings, "device", 0, 1023));
  mailbox.in_lockstep = is_in_lockstep(settings);
  if (is_on_host(settings) && mailbox.in_lockstep) {
    throw Error{"the host's threads cannot run in lock step: use `explore --machine gpu-lockstep`"};
  }
  mailbox.say(protocol);
  if (const auto fault = ask(host::time_limits(settings).start, "start-ms")) {
    throw Unavailable{
        fmt::format("the cuda backend did not start. {}\n{}", fault->message, fault->output)};
  }
  capacity_ = mailbox.capacity;
  tick_ = static_cast<std::int64_t>(mailbox.tick);
  std::istringstream lines{mailbox.text.data()};
  for (std::string name; std::getline(lines, name);) std::getline(lines, facts_[name]);
  facts_["timer-tick"] = fmt::format("{} ns", tick_);
}

std::variant<Launch, Fault> Worker::run(const Plan& plan, Seconds limit) {
  const Launch launch = plan.write(desk_.block(plan.size()));
  desk_.mailbox().launch = launch;
  if (auto fault = ask(limit, "hang-ms")) return *std::move(fault);
  return launch;
}

std::optional<Fault> Worker::ask(Seconds limit, const char* flag) {
  child_.nudge();
  const auto heard = child_.await(answer, Deadline{limit});
  const Desk::Mailbox& mailbox = desk_.mailbox();
  if (heard == host::Child::Heard::marker && mailbox.outcome == Outcome::done) return std::nullopt;
  const auto ending = child_.stop(Seconds{0});
  if (interrupted()) throw Interrupted{};
  Fault fault{.type = Fault::Type::crash, .output = child_.take_output()};
  if (heard == host::Child::Heard::nothing) {
    fault.type = Fault::Type::hang;
    fault.message = fmt::format(
        "The kernel had not ended after {:.1f} s (--set {}), so its process was stopped",
        limit.count(), flag);
  } else if (heard == host::Child::Heard::end) {
    // On a card the protocol's code is not in that process, so it cannot be to blame.
    const bool is_own_doing = mailbox.device < 0 && ending.find("Killed") == std::string::npos;
    fault.type = is_own_doing ? Fault::Type::crash : Fault::Type::killed;
    fault.message = "The worker " + ending;
  } else if (mailbox.outcome == Outcome::unavailable) {
    throw Unavailable{mailbox.text.data()};
  } else if (mailbox.outcome == Outcome::failed) {
    throw Error{mailbox.text.data()};
  } else {
    fault.message = fmt::format("The kernel crashed: {}", mailbox.text.data());
  }
  return fault;
}

void serve(const std::filesystem::path& desk_path) {
  host::die_with_parent();
  Desk desk{desk_path};
  std::unique_ptr<Device> device;
  const auto report = [&](Outcome outcome, const std::exception& error) {
    desk.mailbox().outcome = outcome;
    desk.mailbox().say(error.what());
  };
  while (std::getchar() != EOF) {
    try {
      if (device) {
        carry_out(*device, desk);
      } else {
        device = open_device(desk.mailbox());
        introduce(*device, desk.mailbox());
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
