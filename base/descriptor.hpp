// An open file that children do not inherit.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/error.hpp"

namespace heddle {

class Descriptor {
 public:
  Descriptor() = default;
  // Takes the result of a call that opens a file. It is an Error if that call failed.
  explicit Descriptor(int number) : number_{number} {
    if (number_ < 0) throw system_error("cannot open a file");
  }
  Descriptor(const std::filesystem::path& path, int flags)
      : number_{open(path.c_str(), flags | O_CLOEXEC, 0666)} {
    if (number_ < 0) throw system_error("cannot open " + path.string());
  }
  Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace heddle
