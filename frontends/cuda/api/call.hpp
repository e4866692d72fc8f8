// One call of CUDA's runtime, and what the stand-in for that keeps between calls. Its constants and
// layouts are those of driver_types.h in CUDA 12 and 13.
#pragma once

#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include "frontends/cuda/device.hpp"

namespace heddle::cuda {

enum class Status : std::uint16_t {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_configuration = 9,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_direction = 21,
  invalid_device = 101,
  invalid_handle = 400,
  not_ready = 600,
  already_registered = 712,
  not_registered = 713,
};

// The device code of one source file. It lasts for all executions.
struct Binary {
  std::unique_ptr<ptx::Module> module;
  std::string trouble;  // If it has none.
  std::map<std::string, Kernel> kernels{};
};

// What <<<...>>> gives.
struct Configuration {
  Extent grid;
  Extent block;
  Word shared_size = 0;
  Word stream = 0;
  native::StackId stack = 0;
};

// It begins anew with each execution.
struct Session {
  static constexpr Word usual_shared_size = 48 * 1024;
  static constexpr Word largest_shared_size = 227 * 1024;

  struct Symbol {
    Binary* binary;
    std::string name;
    Word most_shared_size = 0;  // That a launch of this kernel may add, if the program has said.
  };
  struct OfThread {
    Status last_error{};
    std::vector<Configuration> configurations{};
    native::StackId launched_at = 0;
    std::optional<std::uint32_t> stream{};
  };

  std::uint64_t execution = 0;
  std::map<Word, Symbol> symbols{};         // By the addresses that the host has for them.
  std::map<Word, std::uint32_t> streams{};  // By their handles, as are the next.
  std::map<Word, Task*> events{};
  std::map<Word, Word> flags{};
  std::map<std::uint32_t, OfThread> threads{};
  Word handles = 0;
  std::uint32_t allocations = 0;
  std::uint32_t target = 0;  // The highest that any of its PTX is for.
};

struct Call {
  Device& device;
  Session& session;
  Host& self;
  std::string_view name;
  bool has_own_default_stream;  // It was compiled with --default-stream per-thread.
  bool is_of_cuda_12;           // Known only for cudaGetDeviceProperties.
  native::StackId written_at;   // Of the <<<...>>> that it is for, or 0.

  [[nodiscard]] Session::OfThread& own() const { return session.threads[self.number]; }
  [[nodiscard]] native::StackId stack() const {
    return written_at != 0 ? written_at : device.runtime.stacks().of(self);
  }

  // These access the program's memory, as its own code would.
  void write(Word address, std::span<const std::byte> bytes) const;
  [[nodiscard]] std::vector<std::byte> read(Word address, Word size) const;
  template <class Value>
  Status give(Word address, const Value& value) const {
    if (address == 0) return Status::invalid_value;
    write(address, std::as_bytes(std::span{&value, 1}));
    return Status::success;
  }

  // Nothing if the handle is none.
  [[nodiscard]] std::optional<std::uint32_t> stream(Word handle) const;
  [[nodiscard]] Task task_in(std::uint32_t stream) const { return {name, stream, stack()}; }
  [[nodiscard]] Buffer& allocate(Buffer::Kind kind, Word size) const;
  [[noreturn]] void fail(Fault::Type type, const std::string& message) const;
  // The verdict is `inconclusive`.
  [[noreturn]] void refuse(const std::string& what) const;
};

// Each argument of the runtime is an integer or a pointer, and a dim3 is two. One that is narrower
// than a word must be declared so, since the rest of its word is not defined.
using Arguments = std::array<Word, 10>;
using Functions =
    std::map<std::string_view, Word (*)(const Call& call, const Arguments& arguments)>;

const char* name_of(Status status);
// It notes an error for cudaGetLastError.
Word result_of(const Call& call, Status status);
inline Word result_of(const Call& /*call*/, Word other) { return other; }

template <class Result, class... Parameters>
Word call_with(Result (*function)(const Call&, Parameters...), const Call& call,
               const Arguments& arguments) {
  return [&]<std::size_t... n>(std::index_sequence<n...>) {
    return result_of(call, function(call, static_cast<Parameters>(arguments[n])...));
  }
  (std::index_sequence_for<Parameters...>{});
}
template <auto function>
Word served_by(const Call& call, const Arguments& arguments) {
  return call_with(function, call, arguments);
}
// For a call that only gives a hint.
inline Word ignored(const Call& /*call*/, const Arguments& /*arguments*/) { return 0; }

Functions launch_functions();
Functions memory_functions();
Functions stream_functions();
Functions query_functions();

// Of a symbol that the program has registered. A variable is null if it is none.
Buffer* variable_named_by(const Call& call, Word symbol);
const Kernel& kernel_named_by(const Call& call, Word symbol);

}  // namespace heddle::cuda
