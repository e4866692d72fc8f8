// State that libc and Fortran's library keep for a process, which here all ranks would share.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace heddle::mpi::standin {

struct LibcState {
  // When its rank stops running, and when it goes on.
  void save();
  void restore();

  std::array<unsigned short, 3> rand48{};
  int next_option = 0;  // With 0, getopt starts afresh.
  char* next_token = nullptr;
  std::vector<int> units;  // That it has open.
};

// Null unless the stand-in has a function in place of this one.
void* replacement_in_libc(std::string_view symbol);
// Whether a call of it changes state that no hook sees, so that a loop around it is no spin.
bool has_hidden_state(std::string_view symbol);

}  // namespace heddle::mpi::standin
