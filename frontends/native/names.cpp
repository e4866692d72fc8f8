#include "frontends/native/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "heddle/detail/access.hpp"

namespace heddle::native {
namespace {

constexpr std::size_t most_objects = 2000;
constexpr std::size_t most_pointers_of_one = 256;
constexpr std::size_t most_frames_searched = 64;

detail::Format format_of(const DebugType& type) {
  switch (type.sort()) {
    case DebugType::Sort::signed_integer: return detail::Format::signed_integer;
    case DebugType::Sort::floating: return detail::Format::floating;
    case DebugType::Sort::pointer: return detail::Format::address;
    default: return detail::Format::unsigned_integer;
  }
}

const Heap::Block* block_at(Word address, const std::vector<Thread*>& threads) {
  const Word owner = Thread::owner_of(address);
  const Heap::Block* block =
      owner < threads.size() ? threads[owner]->heap.nearest(address) : nullptr;
  return block != nullptr && block->bytes.contains(address) ? block : nullptr;
}

}  // namespace

// Those of the standard library come last, so that a path starts at one of the user's.
std::vector<Names::Object> Names::variables(const std::vector<Thread*>& threads) const {
  std::vector<Object> all;
  for (const Module& module : image_.modules()) {
    for (Variable global : module.symbols ? module.symbols->globals() : std::vector<Variable>{}) {
      global.address += module.bias;
      all.push_back({std::move(global)});
    }
  }
  for (const Thread* thread : threads) {
    const auto frames = thread->frames();
    for (std::size_t n = 0; n < std::min(frames.size(), most_frames_searched); ++n) {
      const void* at = n + 1 < frames.size() ? frames[n + 1].returns_to
                                             : stacks_.own_call(*thread, thread->caller);
      if (image_.with_code_at(at) == nullptr) at = frames[n].entry;
      const Module* module = image_.with_code_at(at);
      if (module == nullptr) continue;
      for (Variable& local :
           module->symbols->locals_at(reinterpret_cast<Word>(at) - module->bias - 1,
                                      frames[n].stack_pointer, frames[n].frame_pointer)) {
        if (thread->stack.contains(local.address + local.type.size()))
          all.push_back({std::move(local)});
      }
    }
  }
  std::stable_partition(all.begin(), all.end(), [](const Object& one) {
    return !is_reserved(one.variable.name) && one.variable.name != "this" &&
           !one.variable.name.empty();
  });
  return all;
}

// A search by breadth along pointers.
std::optional<Names::Object> Names::in_heap(Word address, std::vector<Object> objects,
                                            const std::vector<Thread*>& threads) {
  std::set<Word> seen;
  std::string way_there;  // To any part of the block.
  const auto most = objects.size() + most_objects;
  for (std::size_t n = 0; n < objects.size() && objects.size() < most; ++n) {
    const auto [from, count] = objects[n];
    const auto pointers = from.type.pointers(most_pointers_of_one);
    for (Word index = 0;
         index < count && index * std::max<Word>(pointers.size(), 1) < most_pointers_of_one;
         ++index) {
      for (const auto& [path, offset, type] : pointers) {
        const auto target = detail::from_bytes<Word>(
            reinterpret_cast<const void*>(from.address + index * from.type.size() + offset));
        const Heap::Block* block = block_at(target, threads);
        if (block == nullptr || type.size() == 0 || target + type.size() > block->bytes.end ||
            !seen.insert(target + type.size()).second) {
          continue;
        }
        const Word size = block->bytes.end - block->bytes.begin;
        const bool is_array = target == block->bytes.begin && size % type.size() == 0;
        Object& found = objects.emplace_back(
            Object{{from.name + (count > 1 ? fmt::format("[{}]", index) : "") + path, target, type},
                   is_array ? size / type.size() : 1});
        if (way_there.empty() && block->bytes.contains(address)) way_there = found.variable.name;
        if (!found.contains(address)) continue;
        if (is_reserved(found.variable.name))
          found.variable.name = is_reserved(way_there) ? "" : way_there;
        const auto kind = type.name();
        if (found.count == 1 && type.sort() == DebugType::Sort::record && !kind.empty() &&
            !is_reserved(kind) && !kind.starts_with("atomic")) {
          found.variable.name = fmt::format("{}#{}", kind, ++counts_[kind]);
        } else if (found.count == 1 && !found.variable.name.empty()) {
          found.variable.name.insert(0, 1, '*');
        }
        return known_.emplace_back(found);
      }
    }
  }
  return std::nullopt;
}

Name Names::unnamed(Word address, const std::vector<Thread*>& threads) {
  if (const Heap::Block* block = block_at(address, threads)) {
    const auto count = static_cast<std::uint32_t>(untyped_blocks_.size());
    const auto number = untyped_blocks_.try_emplace(block->bytes.begin, count + 1).first->second;
    const Word offset = address - block->bytes.begin;
    return {fmt::format("block#{}{}", number, offset == 0 ? "" : fmt::format("+{}", offset))};
  }
  if (const Word owner = Thread::owner_of(address); owner < threads.size()) {
    const Thread& thread = *threads[owner];
    if (thread.stack.contains(address))
      return {fmt::format("thread {}'s stack-{}", owner, thread.stack.end - address)};
    if (!thread.has_in_heap(address))
      return {fmt::format("thread {}'s thread-local-{}", owner, thread.handle() - address)};
  }
  for (const Module& module : image_.modules()) {
    if (!module.whole.contains(address)) continue;
    const auto name = module.symbols ? module.symbols->name_at(address - module.bias) : "";
    return {!name.empty()
                ? name
                : fmt::format("{}+{:#x}", module.path.filename().string(), address - module.bias)};
  }
  return {fmt::format("{:#x}", address)};
}

Name Names::of(Word address, Word size, const std::vector<Thread*>& threads) {
  const auto within = [&](const std::vector<Object>& objects) {
    const auto found =
        std::ranges::find_if(objects, [&](const Object& one) { return one.contains(address); });
    return found == objects.end() ? std::nullopt : std::optional{*found};
  };
  auto object = within(known_);
  if (!object) {
    auto roots = variables(threads);
    object = block_at(address, threads) != nullptr ? in_heap(address, std::move(roots), threads)
                                                   : within(roots);
  }
  if (!object || object->variable.name.empty()) return unnamed(address, threads);

  const auto& [name, start, type] = object->variable;
  const Word index = (address - start) / type.size();
  const Word offset = (address - start) % type.size();
  const auto whole = name + (object->count > 1 ? fmt::format("[{}]", index) : "");
  if (size == 0 && offset == 0) return {whole};
  const auto part = type.part_at(offset, std::max<Word>(size, 1));
  const bool is_a_pointer = part.type.sort() == DebugType::Sort::pointer;
  return {whole + part.name, format_of(part.type),
          is_a_pointer ? part.type.pointers(1).front().type.size() : 0};
}

}  // namespace heddle::native
