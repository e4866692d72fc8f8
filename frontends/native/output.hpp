// What a program in this process prints on its standard output and error.
#pragma once

#include <string>

#include "base/descriptor.hpp"

namespace heddle::native {

// From now on it goes nowhere, and costs little.
void discard_output();

// From now on it is kept, in the order in which it is printed.
class KeptOutput {
 public:
  KeptOutput();

  // Since the last call. Of much, it gives the end.
  [[nodiscard]] std::string take() const;

 private:
  Descriptor file_;
};

}  // namespace heddle::native
