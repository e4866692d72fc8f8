// Rewrites a kernel's instructions to do what `weaken` and `repair` have made of its lines. All
// that is worked out from a kernel's code is then about the changed code.
#pragma once

#include <vector>

#include "core/overrides.hpp"
#include "frontends/cuda/ptx/module.hpp"
#include "frontends/native/call_stacks.hpp"

namespace heddle::cuda {

class ChangedLines {
 public:
  // `overrides` may be null.
  ChangedLines(native::CallStacks& stacks, std::shared_ptr<Overrides> overrides)
      : stacks_{stacks}, overrides_{std::move(overrides)} {}

  void rewrite(ptx::Function& function);
  // An instruction with this `changeable` has run, or if it is plain, has raced.
  void note(std::uint32_t changeable) {
    if (changeable != 0 && !lines_[changeable].is_noted) [[unlikely]]
      note_first(lines_[changeable]);
  }

 private:
  struct Line {
    Change written;
    bool is_noted = false;
  };

  void note_first(Line& line);
  void add_changed(std::vector<ptx::Instruction>& code, ptx::Instruction one, Site site);

  native::CallStacks& stacks_;
  std::shared_ptr<Overrides> overrides_;
  std::vector<Line> lines_{1};
};

}  // namespace heddle::cuda
