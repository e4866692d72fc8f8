// How a program comes under heddle's control, and how its threads reach the runtime.
#include <alloca.h>
#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {

constinit Hooks hooks{.ask = switch_and_ask,
                      .run_thread = run_thread,
                      .exit = exit_under_the_model,
                      .open_recording = open_recording};

namespace {

int note_system_module(dl_phdr_info* module, std::size_t /*size*/, void* /*data*/) {
  constexpr std::array names{"/libc.so", "/ld-linux", "/libgcc_s.so", "/libgfortran.so"};
  for (std::size_t n = 0; n < names.size(); ++n) {
    if (std::string_view{module->dlpi_name}.find(names[n]) == std::string_view::npos) continue;
    for (int segment = 0; segment < module->dlpi_phnum; ++segment) {
      const auto& header = module->dlpi_phdr[segment];
      if (header.p_type != PT_LOAD) continue;
      hooks.system[n] = {module->dlpi_addr, module->dlpi_addr + header.p_vaddr + header.p_memsz};
    }
  }
  return 0;
}

[[gnu::constructor]] void prepare() {
  dl_iterate_phdr(note_system_module, nullptr);
  if (std::getenv(engine_variable) != nullptr) begin_early_heap();
}

}  // namespace

// Before glibc 2.36, dlsym gives the oldest version, and condition variables have changed since.
// A lookup that fails allocates, which it must not when malloc itself has called the hook.
void* find_next(const char* name) {
  constexpr std::string_view changed = "pthread_cond_";
  std::size_t same = 0;
  while (same < changed.size() && name[same] == changed[same]) ++same;
  void* found = same == changed.size() ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : nullptr;
  return found != nullptr ? found : dlsym(RTLD_NEXT, name);
}

[[gnu::noinline]] Word switch_and_ask(Request request, const void* caller, Word a, Word b, Word c) {
  __builtin_unwind_init();  // Puts each register that outlasts a call into this frame.
  Context* const running = hooks.running;
  Context* const allocating = hooks.allocating;
  Context& self = running != nullptr ? *running : *allocating;
  hooks.running = hooks.allocating = nullptr;
  auto* frame = static_cast<std::byte*>(__builtin_frame_address(0));
  self.registers = frame - 5 * sizeof(void*);
  void* landing = alloca(static_cast<std::size_t>(frame - self.runtime_stack));
  asm volatile("" : : "r"(landing) : "memory");
  const Word result = hooks.serve(request, caller, a, b, c);
  hooks.running = running;
  hooks.allocating = allocating;
  return result;
}

HEDDLE_EXPORT(Hooks*, heddle_hooks, void) { return &hooks; }

HEDDLE_HOOK(int, __libc_start_main, Main main, int argc, char** argv, void* init, void* fini,
            void* loaders_fini, void* stack_end) {
  static constinit struct {
    Main main;
    int argc;
    char** argv;
    void *init, *fini, *loaders_fini, *stack_end;
  } given{};
  given = {main, argc, argv, init, fini, loaders_fini, stack_end};
  hooks.start = [] {
    next___libc_start_main()(given.main, given.argc, given.argv, given.init, given.fini,
                             given.loaders_fini, given.stack_end);
  };
  const char* path = std::getenv(engine_variable);
  if (path == nullptr) hooks.start();
  end_early_heap();
  void* engine = dlopen(path, RTLD_NOW);
  void* take_over = engine == nullptr ? nullptr : dlsym(engine, "heddle_take_over");
  unsetenv(engine_variable);
  if (take_over != nullptr) reinterpret_cast<TakeOver>(take_over)(main, argc, argv);
  std::fprintf(stderr, "%s\n", dlerror());
  std::_Exit(2);
}

}  // namespace heddle::native
