// An open file that children do not inherit.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "core/error.hpp"

namespace heddle::nightly {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_{number} {
    if (number_ < 0) throw system_error("cannot open a file");
  }
  Descriptor(const std::filesystem::path& path, int flags)
      : number_{open(path.c_str(), flags | O_CLOEXEC, 0666)} {
    if (number_ < 0) throw system_error("cannot open " + path.string());
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

}  // namespace heddle::nightly
