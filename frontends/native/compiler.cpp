#include "frontends/native/compiler.hpp"

#include <fmt/format.h>
#include <wordexp.h>

#include <algorithm>
#include <cstdlib>
#include <set>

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

enum class Family : std::uint8_t { gcc, gfortran, clang };

Family family_of(const std::string& compiler) {
  const auto version = capture({compiler, "--version"}, {}).output;
  if (version.starts_with("GNU Fortran")) return Family::gfortran;
  if (version.find("clang") != std::string::npos) return Family::clang;
  if (version.find("Free Software Foundation") != std::string::npos) return Family::gcc;
  throw Error{
      fmt::format("{} is neither GCC nor Clang, so heddle cannot instrument its code", compiler)};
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
  return flags;
}

bool is_fortran(const fs::path& file) {
  return has_any({file.extension()}, {".f90", ".F90", ".f", ".F", ".f95", ".F95", ".f03", ".F03",
                                      ".f08", ".F08", ".for"});
}

// The variable that names its compiler, and the usual one.
std::pair<const char*, const char*> compiler_for(const fs::path& source, bool with_mpi) {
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

// An installation's prefix, or else the source tree.
fs::path include_folder() {
  const auto installed = shipped("prelude.h").parent_path() / "../../include";
  return fs::exists(installed / "heddle/heddle.hpp") ? installed.lexically_normal()
                                                     : HEDDLE_SOURCE_HEADERS;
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
  const Words flags = instrumentation_for(family);
  if (!has_any(command, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--version", "-r"})) {
    const std::string folder = shipped("libheddle-hooks.so").parent_path();
    Words libraries{"-L" + folder, "-Wl,--push-state,--no-as-needed", "-lheddle-hooks",
                    "-lheddle-record"};
    // The hooks may be all that a program takes from it, and they pass their calls on.
    if (family != Family::clang && has_any(command, {"-fopenmp"})) libraries.emplace_back("-lgomp");
    append(libraries, {"-Wl,--pop-state,-z,now", "-Xlinker", "-rpath=" + folder});
    command.insert(compiler + 1, libraries.begin(), libraries.end());
    if (!has_any(command, {"-shared"})) command.emplace_back("-no-pie");
  }
  append(command, flags);
  append(command, {"-idirafter", include_folder()});
  return command;
}

bool is_source(const fs::path& file) {
  return has_any({file.extension()}, {".c", ".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP"}) ||
         is_fortran(file);
}

bool uses_mpi(const fs::path& file) {
  if (is_fortran(file)) return true;
  if (std::set<fs::path> seen; is_source(file)) return mentions_mpi(file, seen);
  const MappedFile program{file};
  const std::string_view bytes{reinterpret_cast<const char*>(program.bytes().data()),
                               program.bytes().size()};
  return bytes.find("libmpi") != std::string_view::npos;
}

bool registers_protocols(const fs::path& source) {
  const auto text = without_comments(read_file(source));
  return text.find("HEDDLE_REGISTER(") != std::string::npos ||
         text.find("register_protocol(") != std::string::npos;
}

void require_hooks(const fs::path& program) {
  const MappedFile file{program};
  const std::string_view bytes{reinterpret_cast<const char*>(file.bytes().data()),
                               file.bytes().size()};
  if (!bytes.starts_with("\177ELF")) {
    throw Error{
        fmt::format("{} is neither a source in C, C++ or Fortran nor a program", program.string())};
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
  } else if (source.extension() != ".c") {
    command.emplace_back("-std=c++20");
  }
  append(command, {source.string().starts_with('-') ? "." / source : source, "-o", out});
  append(command, flags);
  const auto log = out.string() + ".log";
  const Descriptor errors{log, O_WRONLY | O_CREAT | O_TRUNC};
  Ending ending;
  try {
    ending =
        capture(instrumented(command), {.errors = errors.number()}, {Seconds::max(), stop}).ending;
  } catch (const CannotRun& error) {
    throw Unavailable{fmt::format("{}. Install a compiler, or set {}", error.what(), variable)};
  }
  if (stop.requested()) throw Interrupted{};
  if (!ending.succeeded()) {
    throw Error{fmt::format("{} does not compile:\n{}", source.string(), read_file(log))};
  }
}

}  // namespace heddle::native
