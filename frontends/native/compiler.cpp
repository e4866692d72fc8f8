#include "frontends/native/compiler.hpp"

#include <fmt/format.h>
#include <wordexp.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/file.hpp"
#include "base/host.hpp"
#include "base/mapped_file.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace heddle::native {
namespace {

namespace fs = std::filesystem;

bool has_any(const Words& words, std::initializer_list<std::string_view> wanted) {
  return std::find_first_of(words.begin(), words.end(), wanted.begin(), wanted.end()) !=
         words.end();
}

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// Another launcher may come before it.
Words::iterator compiler_in(Words& command) {
  const auto found = std::ranges::find_if(command, [](const fs::path& word) {
    return !has_any({word.filename()}, {"ccache", "sccache", "distcc"});
  });
  if (found == command.end()) throw Error{"the command names no compiler"};
  return found;
}

enum class Family : std::uint8_t { gcc, gfortran, clang, nvcc };

Family family_of(const std::string& compiler) {
  const auto version = capture({compiler, "--version"}, {}).output;
  if (version.starts_with("GNU Fortran")) return Family::gfortran;
  if (version.starts_with("nvcc")) return Family::nvcc;
  if (version.find("clang") != std::string::npos) return Family::clang;
  if (version.find("Free Software Foundation") != std::string::npos) return Family::gcc;
  throw Error{
      fmt::format("{} is not GCC, Clang or nvcc, so heddle cannot instrument its code", compiler)};
}

// Frame pointers let a report name a local variable. Link-time optimisation would lose the flags.
Words instrumentation_for(Family family) {
  Words flags{"-g", "-pthread", "-fexceptions", "-fno-omit-frame-pointer", "-fno-lto", "-mcx16"};
  if (family != Family::gfortran)
    append(flags, {"-fno-builtin", "-U_FORTIFY_SOURCE", "-include", shipped("prelude.h")});
  append(flags,
         family == Family::clang
             ? Words{"-fsanitize=thread", "-fno-sanitize-link-runtime", "-Qunused-arguments",
                     "-grecord-command-line", "-fstandalone-debug", "-mllvm",
                     "-tsan-distinguish-volatile", "-mllvm", "-tsan-instrument-read-before-write"}
             : Words{"-specs=" + shipped("gcc.specs").string(), "-Wno-tsan",
                     "--param=tsan-distinguish-volatile=1"});
  // Two lines that end in the same call must keep a call each, or one would take the other's blame.
  append(flags, family == Family::clang ? Words{"-mllvm", "-enable-tail-merge=false", "-mllvm",
                                                "-simplifycfg-sink-common=false", "-mllvm",
                                                "-simplifycfg-hoist-common=false"}
                                        : Words{"-fno-crossjumping", "-fno-tree-tail-merge"});
  return flags;
}

// An installation's prefix, or else the source tree.
fs::path include_folder() {
  const auto installed = shipped("prelude.h").parent_path() / "../../include";
  return fs::exists(installed / "heddle/heddle.hpp") ? installed.lexically_normal()
                                                     : HEDDLE_SOURCE_HEADERS;
}

// Those of the hooks, for the linker.
Words hooks_for(Family family, const Words& command) {
  const std::string folder = shipped("libheddle-hooks.so").parent_path();
  Words words{"-L" + folder, "--push-state", "--no-as-needed", "-lheddle-hooks", "-lheddle-record"};
  // The hooks may be all that a program takes from it, and they pass their calls on.
  if (family != Family::clang && has_any(command, {"-fopenmp"})) words.emplace_back("-lgomp");
  append(words, {"--whole-archive", "-lheddle-own-hooks"});
  append(words, {"--pop-state", "-z", "now", "-rpath=" + folder});
  return words;
}

// Each word is for the tool that `flag` names.
Words passed_by(const std::string& flag, const Words& words) {
  Words all;
  for (const auto& word : words) append(all, {flag, word});
  return all;
}

// What nvcc says that it would run, to link a program.
struct Toolkit {
  Words libraries;  // Their folders.
  std::string host_compiler = "g++";

  explicit Toolkit(const Words& command, const std::string& nvcc) {
    Words trial{nvcc, "--dryrun", "a.o"};
    for (auto word = command.begin(); word != command.end(); ++word) {
      if (!word->starts_with("-ccbin") && !word->starts_with("--compiler-bindir")) continue;
      trial.push_back(*word);
      if (word->find('=') == std::string::npos && word + 1 != command.end())
        trial.push_back(word[1]);
    }
    std::istringstream lines{capture(trial, {.errors = STDOUT_FILENO}).output};
    for (std::string line; std::getline(lines, line);) {
      if (line.find("--start-group") == std::string::npos) continue;
      const Words words = split_words(line.substr(line.find(' ')));
      host_compiler = words.front();
      std::ranges::copy_if(words, std::back_inserter(libraries), [](const std::string& word) {
        return word.starts_with("-L") && !word.ends_with("/stubs");
      });
    }
  }
};

// The runtime must be a shared library, so that heddle can stand in for it.
Words for_nvcc(Words command, const std::string& nvcc, bool links) {
  const Toolkit toolkit{command, nvcc};
  const Family family = family_of(toolkit.host_compiler);
  append(command, passed_by("-Xcompiler", instrumentation_for(family)));
  append(command, {"-Xfatbin", "-compress=false"});
  if (!has_any(command, {"-G", "--device-debug"})) command.emplace_back("-lineinfo");
  append(command, passed_by("-Xcompiler", {"-idirafter", include_folder()}));
  if (!links) return command;
  Words libraries = hooks_for(family, command);
  for (const auto& folder : toolkit.libraries) libraries.push_back("-rpath=" + folder.substr(2));
  append(command, passed_by("-Xlinker", libraries));
  append(command, {"-cudart", "shared"});
  if (!has_any(command, {"-shared", "--shared"})) append(command, {"-Xcompiler", "-no-pie"});
  return command;
}

bool is_fortran(const fs::path& file) {
  return has_any({file.extension()}, {".f90", ".F90", ".f", ".F", ".f95", ".F95", ".f03", ".F03",
                                      ".f08", ".F08", ".for"});
}

// The variable that names its compiler, and the usual one.
std::pair<const char*, const char*> compiler_for(const fs::path& source, bool with_mpi) {
  if (source.extension() == ".cu") return {"CUDACXX", "nvcc"};
  if (is_fortran(source)) return {"MPIFC", "mpif90"};
  if (source.extension() == ".c")
    return with_mpi ? std::pair{"MPICC", "mpicc"} : std::pair{"CC", "cc"};
  return with_mpi ? std::pair{"MPICXX", "mpicxx"} : std::pair{"CXX", "c++"};
}

// String literals go too. An apostrophe may only separate digits, so it starts nothing.
std::string without_comments(std::string_view text) {
  std::string kept;
  for (std::size_t at = 0; at < text.size();) {
    const auto skip_past = [&](std::string_view end) {
      at = std::min(text.find(end, at + 2), text.size()) + end.size();
    };
    if (text.substr(at, 2) == "//") {
      skip_past("\n");
    } else if (text.substr(at, 2) == "/*") {
      skip_past("*/");
    } else if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at) {
        if (text[at] == '\\') ++at;
      }
      ++at;
    } else {
      kept += text[at++];
    }
  }
  return kept;
}

// It follows the headers that lie beside the file that includes them.
bool mentions_mpi(const fs::path& file, std::set<fs::path>& seen) {
  std::error_code missing;
  if (!fs::is_regular_file(file, missing) || !seen.insert(fs::canonical(file)).second) return false;
  const auto text = read_file(file);
  const auto code = without_comments(text);
  if (code.find("MPI_Init") != std::string::npos || code.find("<mpi.h>") != std::string::npos)
    return true;
  constexpr std::string_view include = "#include \"";
  for (auto at = text.find(include); at != std::string::npos; at = text.find(include, at)) {
    at += include.size();
    const auto name = text.substr(at, text.find('"', at) - at);
    if (name == "mpi.h" || mentions_mpi(file.parent_path() / name, seen)) return true;
  }
  return false;
}

bool has_bytes(const fs::path& file, std::string_view wanted) {
  const MappedFile program{file};
  const std::string_view bytes{reinterpret_cast<const char*>(program.bytes().data()),
                               program.bytes().size()};
  return bytes.find(wanted) != std::string_view::npos;
}

bool names_an_architecture(const Words& flags) {
  return std::ranges::any_of(flags, [](const std::string& flag) {
    return flag.starts_with("-arch") || flag.starts_with("-gencode") ||
           flag.starts_with("--gpu-architecture") || flag.starts_with("--generate-code");
  });
}

}  // namespace

fs::path shipped(const std::string& name) {
  if (const auto found = installed_library(name)) return *found;
  throw Unavailable{fmt::format(
      "this heddle has no {}. It runs programs as they stand only on x86-64 Linux", name)};
}

Words split_words(const std::string& text) {
  wordexp_t words{};
  if (wordexp(text.c_str(), &words, WRDE_NOCMD) != 0) {
    throw Error{fmt::format("cannot split '{}' into words: is a quote missing?", abridged(text))};
  }
  Words split{words.we_wordv, words.we_wordv + words.we_wordc};
  wordfree(&words);
  return split;
}

// The hooks must come before libc and libstdc++. An executable at a fixed address keeps its
// pointers from one run to the next.
Words instrumented(Words command) {
  const auto compiler = compiler_in(command);
  for (const auto& word : command) {
    if (word == "-static" || word == "-static-pie" ||
        (word.starts_with("-fsanitize=") && word != "-fsanitize=undefined")) {
      throw Error{fmt::format("heddle cannot run a program that is built with {}", word)};
    }
  }
  const Family family = family_of(*compiler);
  const bool links = !has_any(command, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--version",
                                        "-r", "-dc", "-dlink", "-ptx", "--compile"});
  if (family == Family::nvcc) return for_nvcc(command, *compiler, links);
  if (links) {
    const Words libraries = passed_by("-Xlinker", hooks_for(family, command));
    command.insert(compiler + 1, libraries.begin(), libraries.end());
    if (!has_any(command, {"-shared"})) command.emplace_back("-no-pie");
    std::ranges::replace(command, std::string{"-lcudart_static"}, "-lcudart");
  }
  append(command, instrumentation_for(family));
  append(command, {"-idirafter", include_folder()});
  return command;
}

bool is_source(const fs::path& file) {
  return has_any({file.extension()}, {".c", ".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP", ".cu"}) ||
         is_fortran(file);
}

bool uses_mpi(const fs::path& file) {
  if (is_fortran(file)) return true;
  if (std::set<fs::path> seen; is_source(file)) return mentions_mpi(file, seen);
  return has_bytes(file, "libmpi");
}

bool uses_cuda(const fs::path& file) {
  return is_source(file) ? file.extension() == ".cu" : has_bytes(file, ".nvFatBinSegment");
}

bool registers_protocols(const fs::path& source) {
  const auto text = without_comments(read_file(source));
  return std::ranges::any_of(
      std::array{"HEDDLE_REGISTER(", "register_protocol(", "HEDDLE_ADD_PROPERTY("},
      [&](const char* word) { return text.find(word) != std::string::npos; });
}

void require_hooks(const fs::path& program) {
  const MappedFile file{program};
  const std::string_view bytes{reinterpret_cast<const char*>(file.bytes().data()),
                               file.bytes().size()};
  if (!bytes.starts_with("\177ELF")) {
    throw Error{fmt::format("{} is neither a source in C, C++, CUDA or Fortran nor a program",
                            program.string())};
  }
  if (bytes.find("__tsan_init") == std::string_view::npos ||
      bytes.find("libheddle-hooks.so") == std::string_view::npos ||
      fs::equivalent(program, own_binary())) {
    throw Error{fmt::format(
        "{} was not instrumented, so heddle would see none of its accesses. Compile and link it "
        "with `heddle build -- COMPILER ...`",
        program.string())};
  }
}

void compile(const fs::path& source, const Words& flags, bool with_mpi, const fs::path& out,
             StopToken stop) {
  const auto [variable, usual] = compiler_for(source, with_mpi);
  const char* chosen = std::getenv(variable);
  Words command = split_words(chosen != nullptr && *chosen != '\0' ? chosen : usual);
  if (is_fortran(source)) {
    command.push_back("-J" + out.parent_path().string());
  } else if (source.extension() != ".c" && std::ranges::none_of(flags, [](const std::string& flag) {
               return flag.starts_with("-std") || flag.starts_with("--std");
             })) {
    command.emplace_back("-std=c++20");
  }
  if (uses_cuda(source) && !names_an_architecture(flags)) command.emplace_back("-arch=compute_75");
  append(command, {source.string().starts_with('-') ? "." / source : source, "-o", out});
  append(command, flags);
  const auto log = out.string() + ".log";
  const Descriptor errors{log, O_WRONLY | O_CREAT | O_TRUNC};
  Ending ending;
  try {
    ending =
        capture(instrumented(command), {.errors = errors.number()}, {Seconds::max(), stop}).ending;
  } catch (const CannotRun& error) {
    const char* wanted = uses_cuda(source)
                             ? "nvcc 12 or 13, which needs no GPU (`micromamba create "
                               "-n cuda -c conda-forge cuda-nvcc`)"
                             : "a compiler";
    throw Unavailable{fmt::format("{}. Install {}, or set {}", error.what(), wanted, variable)};
  }
  if (stop.requested()) throw Interrupted{};
  if (!ending.succeeded()) {
    throw Error{fmt::format("{} does not compile:\n{}", source.string(), read_file(log))};
  }
}

}  // namespace heddle::native
