#include "frontends/mpi/standin/entries.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "base/error.hpp"
#include "base/relocations.hpp"
#include "frontends/mpi/standin/functions.hpp"

// Entry n puts its number, the registers that outlast a call and the arguments on the stack, as a
// Frame. The result goes back in both of the registers that may be expected to have it.
// A counting entry only counts the call on its way.
asm(R"(
  .pushsection .text
  .balign 16
heddle_mpi_entries:
  .set .Lentry, 0
  .rept 1024
  .balign 16
  pushq $.Lentry
  jmp .Lcommon
  .set .Lentry, .Lentry + 1
  .endr
.Lcommon:
  .irp register, r15, r14, r13, r12, rbp, rbx, r9, r8, rcx, rdx, rsi, rdi
  pushq %\register
  .endr
  movq %rsp, %rdi
  call heddle_mpi_enter
  addq $104, %rsp
  movq %rax, %xmm0
  ret

  .balign 16
heddle_counting_entries:
  .set .Lentry, 0
  .rept 256
  .balign 16
  incq heddle_counted_calls(%rip)
  jmp *heddle_counted_functions + 8 * .Lentry(%rip)
  .set .Lentry, .Lentry + 1
  .endr
  .popsection
)");
#pragma GCC visibility push(hidden)
extern "C" {
extern const char heddle_mpi_entries[];
extern const char heddle_counting_entries[];
[[gnu::used]] std::uint64_t heddle_counted_calls = 0;
[[gnu::used]] std::array<void*, 256> heddle_counted_functions{};
}
#pragma GCC visibility pop

namespace heddle::mpi::standin {
namespace {

constexpr std::size_t most_entries = 1024;
constexpr std::size_t size_of_an_entry = 16;

struct Frame {
  std::array<Word, 6> in_registers;
  std::array<Word, 6> lasting;
  Word entry;
  const void* return_address;
  std::array<Word, 10> on_stack;
};

struct Entry {
  std::string symbol;
  std::string name;  // As C has it, with its "MPI_".
  void* function;    // Null if the stand-in lacks it.
  bool is_fortran;
};

std::vector<Entry> entries;

// They need no other rank and change nothing that lasts, so the library itself answers them.
bool is_local(std::string_view name) {
  constexpr std::array starts{"Type_",          "Info_",          "Pack",           "Unpack",
                              "Get_address",    "Address",        "Get_count",      "Get_elements",
                              "Get_version",    "Get_library",    "Get_processor",  "Dims_create",
                              "Error_",         "Aint_",          "Reduce_local",   "Status_",
                              "Test_cancelled", "Sizeof",         "Wtick",          "Pcontrol",
                              "F_sync_reg",     "Op_commutative", "Errhandler_free"};
  constexpr std::array ends{"_f2c",      "_c2f",     "_set_name", "_get_name", "_get_errhandler",
                            "_get_info", "_set_info"};
  return !name.starts_with("File_") &&
         (std::ranges::any_of(starts, [&](const char* one) { return name.starts_with(one); }) ||
          std::ranges::any_of(ends, [&](const char* one) { return name.ends_with(one); }));
}

void redirect(void** slot, const void* to) {
  if (!redirect_import(slot, to)) throw system_error("cannot take over the program's calls of MPI");
}

const void* entry_number(std::ptrdiff_t number, const char* first = heddle_mpi_entries) {
  return first + static_cast<std::size_t>(number) * size_of_an_entry;
}

void redirect_libc(std::string_view symbol, void** slot) {
  if (void* function = replacement_in_libc(symbol);
      function != nullptr && entries.size() < most_entries) {
    entries.push_back({std::string{symbol}, std::string{symbol}, function, false});
    return redirect(slot, entry_number(std::ssize(entries) - 1));
  }
  if (!has_hidden_state(symbol)) return;
  auto& functions = heddle_counted_functions;
  auto* const free = std::ranges::find(functions, nullptr);
  if (free == functions.end()) throw Error{"the program uses too many functions for input"};
  *free = *slot;
  redirect(slot, entry_number(free - functions.begin(), heddle_counting_entries));
}

// A call from Fortran goes on to its binding, whose own call comes back to the stand-in. The
// bindings for attributes make none.
const void* entry_for(std::string_view symbol, const std::string& name) {
  auto found = std::ranges::find(entries, symbol, &Entry::symbol);
  if (found == entries.end()) {
    if (entries.size() == most_entries) throw Error{"the program uses too many functions of MPI"};
    const bool is_fortran = symbol.ends_with('_');
    void* function = replacement_for(name);
    const bool is_known = function != nullptr || is_local(name);
    if (function == nullptr || is_fortran) function = dlsym(RTLD_NEXT, std::string{symbol}.c_str());
    if (function == nullptr) function = dlsym(RTLD_DEFAULT, std::string{symbol}.c_str());
    const bool is_of_attributes = name.ends_with("_attr") || name.ends_with("_keyval");
    if (!is_known || (is_fortran && is_of_attributes)) function = nullptr;
    found = entries.insert(found, {std::string{symbol}, "MPI_" + name, function, is_fortran});
  }
  return entry_number(found - entries.begin());
}

// Every argument of MPI is an integer or a pointer, and a function ignores those that it lacks.
Word invoke(const Frame& frame) {
  const Entry& entry = entries[frame.entry];
  if (entry.function == nullptr) simulation().lack(entry.name);
  if (entry.name.starts_with("MPI_Wti"))
    return std::bit_cast<Word>(reinterpret_cast<double (*)()>(entry.function)());
  return std::apply(
      [&](auto... arguments) {
        return reinterpret_cast<Word (*)(decltype(arguments)...)>(entry.function)(arguments...);
      },
      std::tuple_cat(frame.in_registers, frame.on_stack));
}

}  // namespace

// A callback of the program runs on the stand-in's stack already. Registers that had no argument
// must not stay on the rank's, where they would make equal states differ.
extern "C" [[gnu::used, gnu::visibility("hidden")]] Word heddle_mpi_enter(Frame* frame) {
  native::Hooks& hooks = simulation().hooks();
  if (hooks.running == nullptr) return invoke(*frame);
  const Word result =
      hooks.ask({native::Call::run}, frame->return_address, reinterpret_cast<Word>(frame), 0, 0);
  frame->in_registers = {};
  return result;
}

void* replacement_for(const std::string& name) {
  static const auto [own, base] = [] {
    Dl_info where{};
    dladdr(&entries, &where);
    return std::pair{dlopen(where.dli_fname, RTLD_NOW | RTLD_NOLOAD), where.dli_fbase};
  }();
  Dl_info where{};
  void* wrapper = dlsym(own, ("MPI_" + name).c_str());
  return dladdr(wrapper, &where) != 0 && where.dli_fbase == base ? wrapper : own_function(name);
}

bool has_changed_hidden_state() { return std::exchange(heddle_counted_calls, 0) != 0; }

Word make_call(Word frame) {
  const Frame& given = *reinterpret_cast<const Frame*>(frame);
  const Entry& entry = entries[given.entry];
  ChangedCalls& changed = simulation().changed_calls;
  const ProgramsCall call{entry.name, entry.is_fortran, given.return_address, given.in_registers,
                          given.on_stack};
  if (changed && changed.skips(call)) return MPI_SUCCESS;
  Rank& rank = self();
  rank.state.function = entry.name.c_str();
  rank.state.is_in_fortran = entry.is_fortran;
  rank.state.accesses = 0;
  const auto* state = reinterpret_cast<const std::byte*>(&given.lasting);
  simulation().visit({state, rank.thread.stack.end - reinterpret_cast<Word>(state)});
  const Word result = changed ? changed.make(call, [&] { return invoke(given); }) : invoke(given);
  simulation().check();
  return result;
}

std::vector<calls::LoadedModule> take_over_calls(const native::Image& image) {
  using Kind = calls::LoadedModule::Kind;
  std::vector<calls::LoadedModule> modules = calls::loaded_modules();
  bool uses_cxx = false;
  std::erase_if(modules, [&](const calls::LoadedModule& module) {
    const auto is_it = [&](const native::Module& one) {
      return one.whole.begin == static_cast<Word>(module.record.whole.start);
    };
    if (module.kind == Kind::mpi || std::ranges::none_of(image.modules(), is_it)) return true;
    bool calls_mpi = false;
    module.for_each_import([&](std::string_view symbol, void** slot) {
      uses_cxx = uses_cxx || (module.kind == Kind::instrumented && symbol.starts_with("_Z"));
      auto name = calls::mpi_function_named(symbol);
      if (name.empty() && module.kind == Kind::instrumented) redirect_libc(symbol, slot);
      if (name.empty()) return;
      name.front() = static_cast<char>(std::toupper(name.front()));
      calls_mpi = true;
      if (module.kind != Kind::fortran_binding) return redirect(slot, entry_for(symbol, name));
      void* replacement = symbol.ends_with('_') ? nullptr : replacement_for(name);
      if (replacement != nullptr) redirect(slot, replacement);
    });
    return module.kind == Kind::fortran_binding || (module.kind == Kind::other && !calls_mpi);
  });
  std::erase_if(modules,
                [&](const auto& one) { return one.kind == Kind::cxx_library && !uses_cxx; });
  return modules;
}

}  // namespace heddle::mpi::standin
