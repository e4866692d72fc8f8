#include "frontends/native/compiler.hpp"

#include <fmt/format.h>
#include <wordexp.h>

#include <algorithm>
#include <cstdlib>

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

bool is_clang(const std::string& compiler) {
  const auto version = capture({compiler, "--version"}, {}).output;
  if (version.find("clang") != std::string::npos) return true;
  if (version.find("Free Software Foundation") != std::string::npos) return false;
  throw Error{
      fmt::format("{} is neither GCC nor Clang, so heddle cannot instrument its code", compiler)};
}

// Frame pointers let a report name a local variable. Link-time optimisation would lose the flags.
Words instrumentation_for(bool clang) {
  Words flags{"-g",       "-pthread",          "-fexceptions",      "-fno-omit-frame-pointer",
              "-fno-lto", "-fno-builtin",      "-U_FORTIFY_SOURCE", "-mcx16",
              "-include", shipped("prelude.h")};
  append(flags,
         clang ? Words{"-fsanitize=thread", "-fno-sanitize-link-runtime", "-Qunused-arguments",
                       "-grecord-command-line", "-fstandalone-debug", "-mllvm",
                       "-tsan-distinguish-volatile", "-mllvm", "-tsan-instrument-read-before-write"}
               : Words{"-specs=" + shipped("gcc.specs").string(), "-Wno-tsan",
                       "--param=tsan-distinguish-volatile=1"});
  return flags;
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
  const Words flags = instrumentation_for(is_clang(*compiler));
  if (!has_any(command, {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--version", "-r"})) {
    const std::string folder = shipped("libheddle-hooks.so").parent_path();
    command.insert(compiler + 1,
                   {"-L" + folder, "-Wl,--push-state,--no-as-needed", "-lheddle-hooks",
                    "-lheddle-record", "-Wl,--pop-state,-z,now", "-Xlinker", "-rpath=" + folder});
    if (!has_any(command, {"-shared"})) command.emplace_back("-no-pie");
  }
  append(command, flags);
  append(command, {"-idirafter", include_folder()});
  return command;
}

bool is_source(const fs::path& file) {
  return has_any({file.extension()}, {".c", ".cpp", ".cc", ".cxx", ".c++", ".C", ".CPP"});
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
    throw Error{fmt::format("{} is neither a source in C or C++ nor a program", program.string())};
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

void compile(const fs::path& source, const Words& flags, const fs::path& out, StopToken stop) {
  const bool is_c = source.extension() == ".c";
  const char* chosen = std::getenv(is_c ? "CC" : "CXX");
  Words command = split_words(chosen != nullptr && *chosen != '\0' ? chosen : is_c ? "cc" : "c++");
  if (!is_c) command.emplace_back("-std=c++20");
  append(command, {source.string().starts_with('-') ? "." / source : source, "-o", out});
  append(command, flags);
  const auto log = out.string() + ".log";
  const Descriptor errors{log, O_WRONLY | O_CREAT | O_TRUNC};
  Ending ending;
  try {
    ending =
        capture(instrumented(command), {.errors = errors.number()}, {Seconds::max(), stop}).ending;
  } catch (const CannotRun& error) {
    throw Unavailable{
        fmt::format("{}. Install a compiler, or set {}", error.what(), is_c ? "CC" : "CXX")};
  }
  if (stop.requested()) throw Interrupted{};
  if (!ending.succeeded()) {
    throw Error{fmt::format("{} does not compile:\n{}", source.string(), read_file(log))};
  }
}

}  // namespace heddle::native
