#include "stress/backends/common/channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::common {
namespace {

constexpr std::size_t output_kept = std::size_t{32} << 10U;
constexpr Seconds time_to_clean_up{5};
constexpr Seconds time_for_last_words{1};

}  // namespace

Channel::Channel(const std::vector<std::string>& command, Facts defaults) {
  // A socket, so that writing to a dead worker raises no SIGPIPE.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw system_error("cannot start a worker");
  const Descriptor its_input{ends[0]};
  input_ = Descriptor{ends[1]};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("cannot start a worker");
  output_ = Descriptor{ends[0]};
  const Descriptor its_output{ends[1]};

  std::erase_if(defaults, [](const auto& one) { return std::getenv(one.first.c_str()); });
  // In a group of its own, so that Ctrl-C reaches only heddle, which then ends it in good order.
  process_.emplace(command, Process::Options{.environment = std::move(defaults),
                                             .input = its_input.number(),
                                             .output = its_output.number(),
                                             .errors = its_output.number(),
                                             .reach = Process::Reach::group,
                                             .time_to_stop = time_to_clean_up});
}

Channel::~Channel() { stop(time_to_clean_up); }

void Channel::nudge() const { send(input_.number(), "\n", 1, MSG_NOSIGNAL); }

Channel::Heard Channel::await(std::string_view marker, const Wait& wait) {
  // Most answers come before it is worth asking the kernel about each thread.
  const Seconds usual = std::min(Seconds{0.25}, wait.running / 2);
  // On a busy host, time passes in which it gets no core.
  const auto has_had_its_time = [&, before = process_->cpu_time()] {
    return clock_.running() > wait.running &&
           (process_->cpu_time() - before > wait.running || !process_->wants_a_core());
  };
  for (clock_ = {};;) {
    const bool had_ended = process_->has_ended();
    const bool heard_more = listen(had_ended ? 0 : 20);
    clock_.tick(clock_.awake() > usual ? process_->hold() : Hold::none);
    if (const auto at = heard_.find(marker); at != std::string::npos) {
      heard_.erase(at, marker.size());
      return Heard::marker;
    }
    if (had_ended && !heard_more) return Heard::end;
    if (heard_more && last_words_in(heard_)) {
      process_->await({time_for_last_words, {}}, [&] { listen(5); });
      return Heard::end;
    }
    if (wait.stop.requested() || has_had_its_time()) return Heard::nothing;
    if (clock_.held() > wait.held) return Heard::hold;
  }
}

Ending Channel::stop(Seconds grace) {
  input_ = {};
  // A process that is left to fill its pipe cannot end.
  const auto drain = [&] { listen(5); };
  process_->await({grace, {}}, drain);
  const Ending ending = process_->stop(drain);
  for (int reads = 0; reads < 16 && listen(0); ++reads) {
  }
  return ending;
}

std::string Channel::take_output() { return std::exchange(heard_, {}); }

bool Channel::listen(int milliseconds) {
  pollfd waiting{output_.number(), POLLIN, 0};
  if (poll(&waiting, 1, output_.is_open() ? milliseconds : std::min(milliseconds, 1)) <= 0)
    return false;
  std::array<char, output_kept / 2> chunk{};
  const auto size = read(output_.number(), chunk.data(), chunk.size());
  if (size == 0) output_ = {};
  if (size <= 0) return false;
  heard_.append(chunk.data(), static_cast<std::size_t>(size));
  heard_.erase(0, heard_.size() - std::min(heard_.size(), output_kept));
  return true;
}

}  // namespace heddle::common
