// Has the user's own compiler make a program that heddle can run.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/stop_token.hpp"

namespace heddle::native {

using Words = std::vector<std::string>;

// One of the files that come with heddle for this. It is Unavailable if it is missing.
std::filesystem::path shipped(const std::string& name);

// As a shell would split it, but it runs no command.
Words split_words(const std::string& text);

// A command of GCC, Clang or nvcc, with the instrumentation and, if it links, the hooks.
Words instrumented(Words command);

bool is_source(const std::filesystem::path& file);
// Of a source or an executable.
bool uses_mpi(const std::filesystem::path& file);
bool uses_cuda(const std::filesystem::path& file);
bool registers_protocols(const std::filesystem::path& source);
// It is an Error unless the file is an executable that `instrumented` has linked.
void require_hooks(const std::filesystem::path& program);

// With $CC, $CXX or $CUDACXX, or with $MPICC, $MPICXX or $MPIFC. If that fails, the Error has all
// that it printed.
void compile(const std::filesystem::path& source, const Words& flags, bool with_mpi,
             const std::filesystem::path& out, StopToken stop);

}  // namespace heddle::native
