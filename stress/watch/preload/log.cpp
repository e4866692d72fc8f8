#include "stress/watch/preload/log.hpp"

#include <link.h>
#include <mpi.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "stress/watch/preload/endings.hpp"
#include "stress/watch/preload/heap.hpp"
#include "stress/watch/preload/shortages.hpp"

namespace heddle::watch {
namespace {

constexpr std::size_t most_resident = std::size_t{256} << 10U;
constexpr std::int64_t time_between_sweeps = 50;  // In sweeps.
constexpr std::size_t joined_at = sizeof(journal::Header) + sizeof(journal::Frame);

// No rule depends on time. The wall clock puts several hosts' calls roughly in order.
std::int64_t now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

struct Search {
  std::uintptr_t address;
  std::uintptr_t start = 0, end = 0, base = 0;
  const char* path = nullptr;
};

int search_module(dl_phdr_info* module, std::size_t /*size*/, void* data) {
  auto& search = *static_cast<Search*>(data);
  for (const auto& segment : std::span{module->dlpi_phdr, module->dlpi_phnum}) {
    const auto start = module->dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_LOAD || search.address - start >= segment.p_memsz) continue;
    search = {search.address, start, start + segment.p_memsz, module->dlpi_addr, module->dlpi_name};
    return 1;
  }
  return 0;
}

bool is_binding(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.starts_with("libmpi_mpifh") || path.starts_with("libmpi_usempi") ||
         path.starts_with("libmpifort") || path.starts_with("libmpichfort");
}

}  // namespace

Log& log() {
  static Log& only = *new Log;
  return only;
}

void Log::open() {
  const char* folder = std::getenv(folder_variable);
  if (folder == nullptr || is_open()) return;
  Joined joined{.process = getpid()};
  int threads = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &joined.rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &joined.ranks);
  PMPI_Query_thread(&threads);
  joined.has_threads = threads == MPI_THREAD_MULTIPLE ? 1 : 0;
  const auto path = std::string{folder} + '/' + std::to_string(joined.rank) + '-' +
                    std::to_string(getpid()) + extension;
  if (!writer_.open(path.c_str())) {
    std::perror(("heddle watch: cannot write " + path).c_str());
    errno = 0;
    return;
  }

  std::array<char, HOST_NAME_MAX + 1> host{};
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> library{};
  int length = 0;
  gethostname(host.data(), host.size() - 1);
  PMPI_Get_library_version(library.data(), &length);
  add(joined, std::string{host.data()} + '\0' + library.data());
  process_ = joined.process;
  locate(reinterpret_cast<const char*>(getauxval(AT_ENTRY)) + 1);
  watch_for_death();
  listen_for_shortages();
}

void Log::spoil() {
  is_spoilt_ = true;
  // The program's own errno is evidence of how it ends.
  writer_.patch(joined_at + offsetof(Joined, error),
                static_cast<std::uint32_t>(std::exchange(errno, 0)));
}

// What follows from an outside cause must not hide it. A program may outlive a fault of its own.
void Log::note_death(Death death) {
  if (process_ != getpid() ||
      (cause_ != Death::Cause::unseen && cause_ != Death::Cause::own_signal)) {
    return;
  }
  cause_ = death.cause;
  if (death.shortage == 0) death.shortage = reported_shortage();
  writer_.patch(joined_at + offsetof(Joined, death), death);
  sync();
}

std::size_t Log::begin(Shape shape, std::string_view tail) {
  shape.slot = static_cast<std::uint32_t>(hash_of(bytes_of(&shape), hash_of(tail)) >> 32U) % slots;
  std::string& known = shapes_[shape.slot];
  if (!known.starts_with(bytes_of(&shape)) ||
      std::string_view{known}.substr(sizeof shape) != tail) {
    known.assign(bytes_of(&shape)).append(tail);
    add(shape, tail);
  }
  const auto used = writer_.bytes().size();
  if (used - forgotten_ > most_resident) forgotten_ = writer_.page_out(forgotten_);
  add(Called{unknown, now(), shape.slot});
  return used + sizeof(journal::Frame);
}

void Log::end(std::size_t call) {
  if (!is_spoilt_) writer_.patch(call + offsetof(Called, returned), now());
}

// `address` is a return address, and the call is the instruction before.
Site Log::locate(const void* address) {
  Search search{reinterpret_cast<std::uintptr_t>(address) - 1};
  std::uint32_t n = 0;
  while (n < module_count_ &&
         (search.address < modules_[n].start || search.address >= modules_[n].end))
    ++n;
  if (n == module_count_) {
    if (n == modules_.size() || dl_iterate_phdr(search_module, &search) == 0) return {};
    modules_[module_count_++] = {search.start, search.end, search.base, is_binding(search.path)};
    std::array<char, PATH_MAX> path{};
    const bool exists =
        realpath(*search.path == '\0' ? "/proc/self/exe" : search.path, path.data()) != nullptr;
    add(Module{module_count_}, exists ? path.data() : search.path);
  }
  return {n + 1, modules_[n].is_binding ? 1U : 0U, search.address - modules_[n].base};
}

Site Log::site_of(const void* caller) {
  struct Walk {
    Log& log;
    Site site;
    bool has_met_binding = false;
  } walk{*this, locate(caller)};
  if (walk.site.is_fortran == 0) return walk.site;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [log, site, has_met_binding] = *static_cast<Walk*>(data);
        const Site here = log.locate(reinterpret_cast<const void*>(_Unwind_GetIP(frame)));
        has_met_binding = has_met_binding || here.is_fortran != 0;
        if (!has_met_binding || here.is_fortran != 0) return _URC_NO_REASON;
        site = {here.module, 1, here.offset};
        return _URC_END_OF_STACK;
      },
      &walk);
  return walk.site;
}

void Log::note_overrun(bool is_last) {
  if (heddle_heap_overrun == nullptr || has_overrun_) return;
  const auto started = now();
  const bool sweeps = is_last || started >= next_sweep_;
  Overrun overrun;
  heddle_heap_overrun(sweeps, &overrun);
  if (sweeps) next_sweep_ = started + time_between_sweeps * (now() - started);
  has_overrun_ = overrun.bytes > 0;
  if (!has_overrun_) return;
  add(Damage{locate(overrun.block.caller), static_cast<std::int64_t>(overrun.block.size),
             static_cast<std::int64_t>(overrun.bytes)});
}

void Log::sync() {
  if (!writer_.sync()) spoil();
}

}  // namespace heddle::watch
