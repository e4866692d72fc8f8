// The steps of a page, with the memory that they touch and the source that takes them.
#pragma once

#include "base/json_writer.hpp"
#include "report/page_sources.hpp"
#include "report/window.hpp"

namespace heddle {

// Only the order of timestamps matters, so the page draws each one unit after the one before. That
// keeps them exact, and a nanosecond's overlap visible beside a second's wait.
class Axis {
 public:
  explicit Axis(std::vector<Time> moments) : moments_{std::move(moments)} {
    std::erase(moments_, Time::never);
    std::ranges::sort(moments_);
    moments_.erase(std::unique(moments_.begin(), moments_.end()), moments_.end());
  }

  [[nodiscard]] std::ptrdiff_t operator[](Time time) const {
    return std::ranges::lower_bound(moments_, time) - moments_.begin();
  }
  [[nodiscard]] std::span<const Time> moments() const { return moments_; }
  [[nodiscard]] std::size_t size() const { return moments_.size(); }

 private:
  std::vector<Time> moments_;
};

// Adds the fields `steps` and `cells`. `initial` has the memory's first values, or is empty.
void add_steps(JsonObject& data, const Result& result, const Window& window, const Axis& axis,
               std::span<const std::byte> initial, PageSources& sources);

}  // namespace heddle
