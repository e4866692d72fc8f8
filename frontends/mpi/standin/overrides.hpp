// Makes a program's calls of MPI do what `weaken` and `repair` have made of their lines.
#pragma once

#include <functional>
#include <span>

#include "core/overrides.hpp"
#include "frontends/mpi/calls/intercepted.hpp"
#include "frontends/native/call_stacks.hpp"

namespace heddle::mpi::standin {

struct ProgramsCall {
  std::string_view name;  // As C has it.
  bool is_fortran;
  const void* return_address;
  std::span<const Word> in_registers;
  std::span<const Word> on_stack;
};

class ChangedCalls {
 public:
  // `overrides` may be null.
  ChangedCalls(const native::Image& image, std::shared_ptr<Overrides> overrides)
      : stacks_{image, {}}, overrides_{std::move(overrides)} {}

  // If not, it has nothing to do.
  explicit operator bool() const { return static_cast<bool>(overrides_); }

  // Whether it has been removed. It has then given the program its result.
  bool skips(const ProgramsCall& call);
  Word make(const ProgramsCall& call, const std::function<Word()>& as_written);
  // It has been carried out.
  void note(const calls::Intercepted& call);

 private:
  struct LastTransfer {
    MPI_Win window;
    int target;
    bool can_be_flushed;
    bool can_be_atomic;
  };

  Site site_of(const ProgramsCall& call);
  void keep_barriers();

  native::CallStacks stacks_;
  OverrideCache overrides_;
  std::optional<LastTransfer> last_;
};

}  // namespace heddle::mpi::standin
