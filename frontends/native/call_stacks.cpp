#include "frontends/native/call_stacks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/random.hpp"
#include "base/text.hpp"
#include "core/trace.hpp"

namespace heddle::native {
namespace {

constexpr std::size_t most_frames = 48;
constexpr std::size_t most_frames_shown = 12;

bool is_in(const SourceFrame& frame, std::initializer_list<const char*> parts_of_paths) {
  return std::ranges::any_of(parts_of_paths, [&](const char* part) {
    return frame.at.file.native().find(part) != std::string::npos;
  });
}

bool is_of_the_standard_library(const SourceFrame& frame) {
  return is_in(frame, {"/include/c++/"});
}

// With the code that nvcc generates.
bool is_of_cuda(const SourceFrame& frame) {
  return is_in(frame, {"-linux/include/", "/include/cccl/", "/include/cub/", "/include/thrust/",
                       "/include/cuda", "/include/crt/", "/include/cooperative_groups",
                       "/include/sm_", "/include/device_", ".cudafe1."});
}

bool is_of_a_library(const SourceFrame& frame) {
  return is_of_the_standard_library(frame) || is_of_cuda(frame);
}

bool is_heddles(const SourceFrame& frame) { return is_in(frame, {"include/heddle/"}); }

bool is_users(const SourceFrame& frame) {
  return frame.at.line != 0 && !frame.at.file.native().starts_with("/usr/include/") &&
         !is_in(frame, {"/lib/gcc/", "/lib/clang/"}) && !is_of_a_library(frame) &&
         !is_heddles(frame);
}

bool only_passes_an_atomic_on(const SourceFrame& frame) {
  const std::string& path = frame.at.file.native();
  const auto own = path.substr(std::min(path.rfind("/include/"), path.size()));
  const auto has = [&](const char* part) { return own.find(part) != std::string::npos; };
  return std::ranges::any_of(std::array{"atomic", "intrinsics", "device_functions"}, has) &&
         std::ranges::none_of(std::array{"wait", "futex", "atomicity", "shared_ptr"}, has);
}

}  // namespace

// A function that is not instrumented has no frame here. The address that it returns to lies just
// below the last frame, after any arguments.
const void* CallStacks::own_call(const Thread& thread, const void* address) const {
  if (image_.with_code_at(address) != nullptr || thread.frames().empty()) return address;
  constexpr int most_arguments = 8;
  const Frame& top = thread.frames().back();
  const auto* slot = reinterpret_cast<const void* const*>(top.stack_pointer);
  for (int n = 1; n <= most_arguments; ++n) {
    if (image_.with_code_at(slot[-n]) != nullptr) return slot[-n];
  }
  return top.entry;
}

StackId CallStacks::with(StackId callers, const void* returns_to) {
  const auto [entry, is_new] =
      ids_.try_emplace({callers, returns_to}, static_cast<StackId>(nodes_.size()));
  if (is_new) nodes_.push_back({callers, returns_to});
  return entry->second;
}

StackId CallStacks::number_callers(Thread& thread) {
  Frame* known = thread.context.top;
  while (known->callers == 0 && known->stack_pointer != never) --known;
  for (; known != thread.context.top; ++known) {
    known[1].callers = with(static_cast<StackId>(known->callers), known[1].returns_to);
  }
  return static_cast<StackId>(known->callers);
}

const std::vector<SourceFrame>& CallStacks::frames_at(const void* returns_to) {
  const auto [entry, is_new] = frames_.try_emplace(returns_to);
  if (const Module* module = is_new ? image_.with_code_at(returns_to) : nullptr) {
    entry->second =
        module->symbols->frames_at(reinterpret_cast<Word>(returns_to) - module->bias - 1);
  }
  return entry->second;
}

StackId CallStacks::with(StackId callers, const void* key,
                         const std::function<std::vector<SourceFrame>()>& frames) {
  if (!frames_.contains(key)) frames_[key] = frames();
  return with(callers, key);
}

const CallStack& CallStacks::resolve(StackId id) {
  CallStack& stack = *(nodes_[id].stack = std::make_unique<CallStack>());
  for (; id != 0 && stack.frames.size() < most_frames; id = nodes_[id].callers) {
    std::ranges::copy(frames_at(nodes_[id].returns_to), std::back_inserter(stack.frames));
  }
  if (stack.frames.empty()) return stack;
  const auto own = std::ranges::find_if(stack.frames, is_users);
  stack.first_own =
      own == stack.frames.end() ? 0 : static_cast<std::size_t>(own - stack.frames.begin());
  stack.is_as_written =
      own != stack.frames.end() && std::all_of(stack.frames.begin(), own, only_passes_an_atomic_on);
  const SourceLine& line = stack.frames[stack.first_own].at;
  stack.site = {files_.insert(line.file).first->c_str(), line.line};
  for (auto frame = stack.frames.begin(); frame != stack.frames.end(); ++frame) {
    stack.hash =
        derive(stack.hash, stable_hash(frame->at.file.filename().native()) + frame->at.line);
    const auto asked =
        std::ranges::find(functions_, frame->function.substr(0, frame->function.find('<')));
    if (asked != functions_.end() && frame < own && is_of_the_standard_library(*frame)) {
      stack.functions |= 1U << static_cast<unsigned>(asked - functions_.begin());
    }
  }
  return stack;
}

// Of a library's frames it keeps only the one that other code has called.
std::string CallStacks::text(const std::string& heading, StackId id) {
  const auto& frames = (*this)[id].frames;
  if (frames.empty()) return "";
  std::string text = fmt::format("{} at {}\n", heading, describe((*this)[id].site));
  std::size_t shown = 0;
  for (auto frame = frames.begin(); frame != frames.end() && shown < most_frames_shown; ++frame) {
    const bool is_called_from_outside = frame + 1 != frames.end() && !is_of_a_library(frame[1]);
    if (frame->at.line == 0 || is_heddles(*frame) ||
        (is_of_a_library(*frame) && !is_called_from_outside))
      continue;
    text += fmt::format("    {:26} {}\n", describe(Site{frame->at.file.c_str(), frame->at.line}),
                        abridged(frame->function.substr(0, frame->function.find('<', 1))));
    ++shown;
  }
  return text;
}

}  // namespace heddle::native
