#include "frontends/cuda/api/entries.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "frontends/cuda/api/call.hpp"

namespace heddle::cuda {
namespace {

constexpr std::size_t most_entries = 256;

struct Entry {
  std::string symbol;
  std::string name;  // Without what its variant adds.
  Functions::mapped_type function;
};

Device* the_device = nullptr;
std::vector<Entry> entries;

struct Entered {
  std::size_t number;
  Arguments arguments;
};

// The calls of several threads are put into one order, which is then that of their tasks.
Word serve(threads::Runtime& runtime, Host& self, Word given) {
  static Session session;
  if (session.execution != the_device->executions()) session = {the_device->executions()};
  const auto& [number, arguments] = *reinterpret_cast<const Entered*>(given);
  const Entry& entry = entries[number];
  const Call call{*the_device,
                  session,
                  self,
                  entry.name,
                  entry.symbol.ends_with("_ptsz") || entry.symbol.ends_with("_ptds"),
                  entry.symbol.ends_with("_v2"),
                  entry.name.ends_with("LaunchKernel")
                      ? std::exchange(session.threads[self.number].launched_at, 0)
                      : 0};
  runtime.before_steps(self);
  if (entry.function == nullptr) call.refuse("called " + entry.name);
  if (!entry.name.ends_with("CallConfiguration") && !entry.name.ends_with("LastError"))
    runtime.take_turn_at(self, ptx::code_window, "the calls of CUDA");
  return entry.function(call, arguments);
}

[[gnu::noinline]] Word enter(const Entered& entered, const void* caller) {
  return the_device->runtime.hooks().ask({native::Call::run}, caller, reinterpret_cast<Word>(serve),
                                         reinterpret_cast<Word>(&entered), 0);
}

// A function ignores the arguments that it was not given.
template <std::size_t number>
Word entry(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j) {
  return enter({number, {a, b, c, d, e, f, g, h, i, j}}, __builtin_return_address(0));
}

template <std::size_t... numbers>
constexpr auto entry_points(std::index_sequence<numbers...> /*all*/) {
  return std::array{entry<numbers>...};
}

const void* entry_for(std::string_view symbol) {
  static const Functions functions = [] {
    Functions all;
    for (const auto some : {launch_functions, memory_functions, stream_functions, query_functions})
      all.merge(some());
    return all;
  }();
  auto found = std::ranges::find(entries, symbol, &Entry::symbol);
  if (found == entries.end()) {
    if (entries.size() == most_entries) throw Error{"the program uses too many functions of CUDA"};
    auto name = symbol;
    for (const std::string_view variant : {"_ptsz", "_ptds", "_v2"}) {
      if (name.ends_with(variant)) name.remove_suffix(variant.size());
    }
    const auto known = functions.find(name);
    found = entries.insert(found, {std::string{symbol}, std::string{name},
                                   known == functions.end() ? nullptr : known->second});
  }
  static constexpr auto points = entry_points(std::make_index_sequence<most_entries>{});
  return reinterpret_cast<const void*>(
      points.at(static_cast<std::size_t>(found - entries.begin())));
}

}  // namespace

void take_over_calls(Device& device) {
  the_device = &device;
  const native::Image& image = device.runtime.image();
  for (const native::Module& module : image.modules()) {
    if (module.is_of_cuda()) continue;
    module.dynamic().for_each_import([&](std::string_view symbol, void** slot) {
      const native::Module* library = image.with_address(reinterpret_cast<Word>(*slot));
      if (library == nullptr || !library->is_of_cuda()) return;
      if (!redirect_import(slot, entry_for(symbol)))
        throw system_error("cannot take over the program's calls of CUDA");
    });
  }
  if (entries.empty()) {
    throw Error{
        "the program has CUDA's runtime linked into it, where heddle cannot stand in for that. "
        "Link it with `heddle build`"};
  }
}

Word result_of(const Call& call, Status status) {
  if (status == Status::success || status == Status::not_ready) return static_cast<Word>(status);
  call.own().last_error = status;
  call.device.note(fmt::format("{} failed with {} at {}, and so did nothing.",
                               call.name.substr(call.name.find_first_not_of('_')), name_of(status),
                               describe(call.device.runtime.stacks()[call.stack()].site)));
  return static_cast<Word>(status);
}

void Call::write(Word address, std::span<const std::byte> bytes) const {
  device.runtime.access(self, address, bytes.size(), true, false);
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(address));
}

std::vector<std::byte> Call::read(Word address, Word size) const {
  device.runtime.access(self, address, size, false, false);
  const auto* start = reinterpret_cast<const std::byte*>(address);
  return {start, start + size};
}

void Call::fail(Fault::Type type, const std::string& message) const {
  device.runtime.fail(self, type, message, stack());
}

void Call::refuse(const std::string& what) const {
  fail(Fault::Type::limit, what + ", which heddle cannot follow");
}

}  // namespace heddle::cuda
