#include "cli/progress_line.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <string>
#include <utility>

#include "base/text.hpp"

namespace heddle::cli {
namespace {

constexpr std::chrono::milliseconds between_draws{200};
constexpr double minutes_of_a_day = 24 * 60;
constexpr Seconds longest_span{1000 * minutes_of_a_day * 60};

std::string span_text(double seconds) {
  if (seconds < 60) return fmt::format("{:.0f} s", seconds);
  const double minutes = std::floor(seconds / 60);
  if (minutes < 60) return fmt::format("{:.0f} min {:.0f} s", minutes, std::fmod(seconds, 60));
  if (minutes >= 2 * minutes_of_a_day)
    return counted(static_cast<std::uint64_t>(minutes / minutes_of_a_day), "day");
  return fmt::format("{:.0f} h {:.0f} min", std::floor(minutes / 60), std::fmod(minutes, 60));
}

std::string line_for(const Progress& progress, const char* noun, Seconds elapsed) {
  std::string text = progress.stage != nullptr ? progress.stage
                     : progress.total
                         ? grouped(progress.done) + " of " + counted(*progress.total, noun)
                         : counted(progress.done, noun);
  if (progress.part) text += ", by estimate " + part_text(*progress.part) + " of all";
  text += ", " + span_text(std::floor(elapsed.count()));
  if (progress.left > Seconds{0} && progress.left < longest_span) {
    text += fmt::format(", about {} left", span_text(std::ceil(progress.left->count())));
  }
  // A line that wraps could not be taken away.
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 &&
      text.size() >= size.ws_col) {
    text.resize(size.ws_col - 1U);
  }
  return text;
}

}  // namespace

ProgressLine::ProgressLine(const char* noun)
    : noun_{noun}, thread_{[this](const std::stop_token& stop) { draw(stop); }} {}

ProgressLine::~ProgressLine() {
  thread_ = {};
  hide().unlock();
}

void ProgressLine::update(const Progress& progress) {
  const std::lock_guard lock{mutex_};
  progress_ = progress;
  since_update_ = {};
}

std::unique_lock<std::mutex> ProgressLine::hide() {
  std::unique_lock lock{mutex_};
  if (std::exchange(is_shown_, false)) std::fputs("\r\x1b[K", stderr);
  return lock;
}

void ProgressLine::draw(const std::stop_token& stop) {
  std::condition_variable_any never;
  std::unique_lock lock{mutex_};
  while (!never.wait_for(lock, stop, between_draws, [&] { return stop.stop_requested(); })) {
    Progress now = progress_;
    if (now.left) *now.left -= since_update_.elapsed();
    std::fputs(("\r" + line_for(now, noun_, since_start_.elapsed()) + "\x1b[K").c_str(), stderr);
    is_shown_ = true;
  }
}

}  // namespace heddle::cli
