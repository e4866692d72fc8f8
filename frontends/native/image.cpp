#include "frontends/native/image.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/host.hpp"

namespace heddle::native {
namespace {

constexpr Word page_size = 4096;
// To copy more costs as much as to have the kernel drop the pages that were written.
constexpr Word largest_copy = 64 * 1024;

bool is_heddles(const Module& module) {
  return module.path.filename().string().starts_with("libheddle-");
}

int add_module(dl_phdr_info* info, std::size_t /*size*/, void* all) {
  Module module{*info->dlpi_name == '\0' ? own_binary() : info->dlpi_name,
                info->dlpi_addr,
                {info->dlpi_phdr, info->dlpi_phnum},
                info->dlpi_tls_modid};
  for (const auto& header : module.headers) {
    if (header.p_type != PT_LOAD) continue;
    const Range range{module.bias + header.p_vaddr, module.bias + header.p_vaddr + header.p_memsz};
    if ((header.p_flags & PF_X) != 0) module.code = range;
    module.whole = {module.whole.end == 0 ? range.begin : module.whole.begin, range.end};
  }
  const std::string_view names{reinterpret_cast<const char*>(module.dynamic().address(DT_STRTAB)),
                               module.dynamic().number(DT_STRSZ)};
  module.is_instrumented = !is_heddles(module) && names.find("__tsan_") != std::string_view::npos;
  static_cast<std::vector<Module>*>(all)->push_back(std::move(module));
  return 0;
}

}  // namespace

const ElfW(Phdr) * Module::header(ElfW(Word) type) const {
  const auto found = std::ranges::find(headers, type, &ElfW(Phdr)::p_type);
  return found == headers.end() ? nullptr : &*found;
}

bool Module::is_of_cuda() const {
  constexpr std::array starts{"libcuda",     "libcublas", "libcufft", "libcurand", "libcusolver",
                              "libcusparse", "libcudnn",  "libnccl",  "libnpp",    "libnvrtc"};
  const auto name = path.filename().string();
  return std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

std::vector<Module> loaded_modules() {
  std::vector<Module> all;
  dl_iterate_phdr(add_module, &all);
  return all;
}

Hooks* find_hooks() {
  void* function = dlsym(RTLD_DEFAULT, "heddle_hooks");
  return function == nullptr ? nullptr : reinterpret_cast<Hooks* (*)()>(function)();
}

Image::Image(std::vector<Module> modules, const Hooks& hooks)
    : modules_{std::move(modules)}, early_heap_{hooks.early_heap} {
  std::erase_if(modules_, [&](const Module& module) {
    const auto has_it = [&](Range range) { return range.contains(module.code.begin); };
    return is_heddles(module) || !module.path.has_parent_path() ||
           std::ranges::any_of(hooks.system, has_it);
  });
  for (Module& module : modules_) {
    if (module.is_instrumented) module.symbols = std::make_shared<Symbols>(module.path);
  }
}

const Module* Image::with_address(Word address) const {
  const auto found = std::ranges::find_if(
      modules_, [&](const Module& module) { return module.whole.contains(address); });
  return found == modules_.end() ? nullptr : &*found;
}

const Module* Image::with_code_at(const void* instruction) const {
  const auto found = std::ranges::find_if(modules_, [&](const Module& module) {
    return module.is_instrumented && module.code.contains(reinterpret_cast<Word>(instruction));
  });
  return found == modules_.end() ? nullptr : &*found;
}

std::vector<Main> Image::constructors() const {
  const Module& executable = modules_.front();
  const auto* first = reinterpret_cast<const Main*>(executable.dynamic().address(DT_INIT_ARRAY));
  return {first, first + executable.dynamic().number(DT_INIT_ARRAYSZ) / sizeof(Main)};
}

std::vector<std::string> Image::uninstrumented() const {
  constexpr std::array usual{"libm.so", "libstdc++.so", "libdl.so", "libpthread.so", "librt.so"};
  std::vector<std::string> names;
  for (const Module& module : modules_) {
    const auto name = module.path.filename().string();
    if (module.is_instrumented) {
      std::ranges::copy(module.symbols->sources_without("-fsanitize=thread"), back_inserter(names));
    } else if (!module.is_of_cuda() && std::ranges::none_of(usual, [&](const char* one) {
                 return name.starts_with(one);
               })) {
      names.push_back(name);
    }
  }
  return names;
}

void Image::save() {
  for (const Module& module : modules_) {
    if (module.is_of_cuda()) continue;
    const auto* fixed = module.header(PT_GNU_RELRO);
    const Word fixed_end = fixed == nullptr ? 0 : fixed->p_vaddr + fixed->p_memsz;
    for (const auto& header : module.headers) {
      if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0) continue;
      save({module.bias + std::max(header.p_vaddr, fixed_end),
            module.bias + header.p_vaddr + header.p_memsz});
    }
  }
  save(early_heap_);
}

// Large data becomes a private mapping of a file that holds it.
void Image::save(Range data) {
  if (data.end <= data.begin) return;
  auto* start = reinterpret_cast<std::byte*>(data.begin);
  if (data.end - data.begin <= largest_copy) {
    return copies_.push_back({start, {start, start + (data.end - data.begin)}});
  }
  const Range pages{data.begin / page_size * page_size,
                    (data.end + page_size - 1) / page_size * page_size};
  const Descriptor file{memfd_create("heddle", MFD_CLOEXEC)};
  bool is_saved = ftruncate(file.number(), static_cast<off_t>(pages.end - pages.begin)) == 0;
  static constexpr std::array<std::byte, page_size> zeros{};
  for (Word page = pages.begin; page < pages.end && is_saved; page += page_size) {
    const auto* bytes = reinterpret_cast<const void*>(page);
    is_saved = std::memcmp(bytes, zeros.data(), page_size) == 0 ||
               pwrite(file.number(), bytes, page_size, static_cast<off_t>(page - pages.begin)) > 0;
  }
  if (!is_saved ||
      mmap(reinterpret_cast<void*>(pages.begin), pages.end - pages.begin, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file.number(), 0) == MAP_FAILED) {
    throw system_error("cannot keep a copy of the program's data");
  }
  remapped_.push_back(pages);
}

void Image::restore() const {
  for (const auto& [place, bytes] : copies_) std::memcpy(place, bytes.data(), bytes.size());
  for (const auto [begin, end] : remapped_) {
    madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
  }
}

}  // namespace heddle::native
