// Numbers the call stacks of a program, and finds their lines of source when they are asked for.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "frontends/native/thread.hpp"

namespace heddle::native {

struct CallStack {
  std::vector<SourceFrame> frames;  // The innermost first.
  std::size_t first_own = 0;        // The first that is not of a system header, if any is.
  Site site{};                      // Its line.
  std::uint64_t hash = 0;           // Of all lines. It is the same in each build.
  std::uint32_t functions = 0;  // A bit for each of those that were asked about, if it is in it.
  // Whether the user's own line asks for just this, so that it could ask for something else. A
  // std::shared_ptr has atomics too.
  bool is_as_written = false;
};

class CallStacks {
 public:
  // Each of the `functions` is of the standard library. Both must outlive it.
  CallStacks(const Image& image, std::span<const std::string_view> functions)
      : image_{image}, functions_{functions} {}

  StackId callers_of(Thread& thread) {
    const Frame& top = *thread.context.top;
    return top.callers != 0 || thread.frames().empty() ? static_cast<StackId>(top.callers)
                                                       : number_callers(thread);
  }
  // Where the thread's own code has made the call that returns to `address`, or one that led to it.
  [[nodiscard]] const void* own_call(const Thread& thread, const void* address) const;
  StackId with(StackId callers, const void* returns_to);
  // For code that is not the host's. `key` stands for these frames.
  StackId with(StackId callers, const void* key,
               const std::function<std::vector<SourceFrame>()>& frames);
  StackId of(Thread& thread) { return with(callers_of(thread), own_call(thread, thread.caller)); }

  const CallStack& operator[](StackId id) {
    return nodes_[id].stack ? *nodes_[id].stack : resolve(id);
  }
  // A line for each frame, with the user's own line beside the heading.
  std::string text(const std::string& heading, StackId id);

 private:
  struct Node {
    StackId callers = 0;
    const void* returns_to = nullptr;
    std::unique_ptr<CallStack> stack{};
  };

  StackId number_callers(Thread& thread);
  const CallStack& resolve(StackId id);
  const std::vector<SourceFrame>& frames_at(const void* returns_to);

  const Image& image_;
  std::span<const std::string_view> functions_;
  std::deque<Node> nodes_{1};
  absl::flat_hash_map<std::pair<StackId, const void*>, StackId> ids_;
  absl::flat_hash_map<const void*, std::vector<SourceFrame>> frames_;
  std::set<std::string> files_;
};

}  // namespace heddle::native
