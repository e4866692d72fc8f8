// Where a program's hooks enter this library.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/programs/worker/worker.hpp"

namespace heddle::programs {
namespace {

std::atomic<bool> is_interrupted{false};

// heddle's own code would get its memory there, and lose it at each reset.
void refuse_other_allocators() {
  for (const auto& [symbol, name, usual] : {std::tuple{"malloc", "malloc", "libheddle-hooks"},
                                            {"_Znwm", "operator new", "libstdc++"}}) {
    Dl_info where{};
    void* entry = nullptr;
    if (dladdr1(dlsym(RTLD_DEFAULT, symbol), &where, &entry, RTLD_DL_SYMENT) == 0 ||
        entry == nullptr || static_cast<const ElfW(Sym)*>(entry)->st_shndx == SHN_UNDEF ||
        std::filesystem::path{where.dli_fname}.filename().string().starts_with(usual) ||
        std::filesystem::path{where.dli_fname}.filename().string().starts_with("libc++")) {
      continue;
    }
    throw Error{fmt::format("the program has its own {}, which heddle cannot follow", name)};
  }
}

// This library, and those that only it needs, were loaded last.
native::Image image_of_the_program(const native::Hooks& hooks) {
  auto modules = native::loaded_modules();
  modules.erase(
      std::ranges::find_if(modules,
                           [](const native::Module& one) {
                             return one.whole.contains(reinterpret_cast<Word>(&is_interrupted));
                           }),
      modules.end());
  return {std::move(modules), hooks};
}

Criteria criteria_of(const Task& task) {
  const Origin& origin = *task.trace.origin;
  Criteria criteria{.settings = origin.settings, .stop = task.request.stop};
  criteria.bytes = task.request.memory.value_or(criteria.bytes);
  for (KnownSpec& known : standard_specs()) {
    if (known.spec.name == origin.spec) criteria.spec = std::move(known);
  }
  if (!origin.spec.empty() && !criteria.spec)
    throw Error{"a program can be held only to one of heddle's own specs"};
  return criteria;
}

Result carry_out(native::Main main, std::span<char*> arguments,
                 const std::filesystem::path& folder) try {
  native::Hooks& hooks = *native::find_hooks();
  Task task = load_task(folder);
  task.request.stop = StopToken{is_interrupted};
  Work work{hooks, image_of_the_program(hooks), main, arguments, task, criteria_of(task), folder};
  if (task.trace.origin->backend.empty()) refuse_other_allocators();
  return do_work(work);
} catch (const std::bad_alloc&) {
  return {.finding = {.verdict = Verdict::inconclusive, .message = "This host ran out of memory."}};
} catch (const Unavailable& error) {
  return {.finding = {.verdict = Verdict::unavailable, .message = error.what()}};
} catch (const std::exception& error) {
  return {.finding = {.verdict = is_interrupted ? Verdict::inconclusive : Verdict::error,
                      .message = error.what()}};
}

}  // namespace

extern "C" void heddle_take_over(native::Main main, int argc, char** argv) {
  const std::filesystem::path folder = std::getenv(folder_variable);
  unsetenv(folder_variable);
  for (const int signal : stop_signals) {
    if (std::signal(signal, [](int) { is_interrupted = true; }) == SIG_IGN && signal != SIGTERM)
      std::signal(signal, SIG_IGN);
  }
  save_answer(carry_out(main, {argv, static_cast<std::size_t>(argc)}, folder), folder);
  std::_Exit(0);
}

}  // namespace heddle::programs
