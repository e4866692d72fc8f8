#include "stress/backends/cuda/plan.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/random.hpp"

namespace heddle::cuda {
namespace {

using detail::Entry;
using detail::Launch;
using detail::ThreadRole;

static_assert(Launch::line_bytes == detail::line_size);

constexpr std::uint64_t usual_size = std::uint64_t{128} << 20U;
constexpr std::uint64_t largest_log = std::uint64_t{2} << 30U;
constexpr std::uint64_t spare_entries = 16;
constexpr std::uint64_t alignment = 256;

template <class T>
void reserve(Launch& launch, Launch::Section<T>& section, std::uint64_t count) {
  section.offset = launch.size;
  launch.size += (count * sizeof(T) + alignment - 1) / alignment * alignment;
}

// From 64 bytes to 4 KiB. Published runs saw no weak behaviour between locations that were under
// 128 bytes apart. A large memory is spread less, so that a launch still has many rounds.
std::uint32_t line_distance_for(std::uint32_t lines, std::uint64_t seed) {
  constexpr std::uint64_t largest_spread_memory = std::uint64_t{32} << 10U;
  auto distance = Launch::line_bytes << derive(~seed, 1) % 7;
  while (distance > 2 * Launch::line_bytes &&
         std::uint64_t{lines} * distance > largest_spread_memory)
    distance /= 2;
  return distance;
}

// Declarations beyond the last place are taken for one.
void set_bounds(Launch& launch, const Layout& layout) {
  launch.bounds[0].end = Launch::line_bytes;
  launch.bounds_in_use = 1;
  for (const detail::Region& region : layout.regions()) {
    const auto share_size = static_cast<std::uint32_t>(region.share_size());
    if (share_size == 0) continue;
    const bool has_room = launch.bounds_in_use < Launch::most_bounds;
    launch.bounds[has_room ? launch.bounds_in_use++ : Launch::most_bounds - 1] = {
        region.offset + region.shares * share_size, share_size,
        has_room ? static_cast<std::uint32_t>(region.count * region.stride)
                 : detail::Bounds::unchecked,
        static_cast<std::uint16_t>(number(region.first_rank)), region.is_of_blocks};
  }
}

}  // namespace

Plan::Plan(const Request& request, Capacity capacity) : request_{request} {
  const Scenario& scenario = request.scenario;
  const auto add_script = [&](const Script& script) {
    const detail::Slice slice{static_cast<std::uint32_t>(calls_.size()),
                              static_cast<std::uint32_t>(script.size())};
    for (const auto& [method, arity, words] : script) {
      calls_.push_back({{words[0], words[1], words[2]}, method});
    }
    return slice;
  };
  Launch& launch = launch_;
  launch.before = add_script(scenario.before);
  launch.after = add_script(scenario.after);
  for (const Script& script : scenario.actors) {
    const auto operations =
        script.size() + (scripts_.empty() ? launch.before.size + launch.after.size : 0);
    const auto entries = operations * (2 + std::uint64_t{request.notes}) + spare_entries;
    if ((launch.log_entries + entries) * sizeof(Entry) > largest_log) {
      throw Error{"the records of one round would take over 2 GiB (--set notes)"};
    }
    scripts_.push_back(add_script(script));
    log_parts_.push_back({launch.log_entries, static_cast<std::uint32_t>(entries)});
    launch.log_entries += log_parts_.back().size;
  }
  launch.actors = static_cast<std::uint32_t>(scenario.actors.size());
  launch.memory_lines = request.instance.layout->size() / Launch::line_bytes;
  if (request.delays) launch.line_distance = line_distance_for(launch.memory_lines, request.seed);
  set_bounds(launch, *request.instance.layout);
  launch.state_size = static_cast<std::uint32_t>(request.instance.state.size());
  launch.delays = request.delays;
  launch.grid = request.instance.grid;
  launch.works_in_groups = request.instance.works_in_groups;
  launch.shares_lockstep_warps = request.in_lockstep && launch.grid.lanes > 1;
  launch.seed = request.seed;
  launch.patience = static_cast<Word>(request.patience.count());

  const auto round_size = launch.memory_stride() + launch.log_entries * sizeof(Entry) +
                          Word{launch.actors} * launch.state_size;
  grid_ = place_rounds({launch.actors, request.placement, request.in_lockstep},
                       std::min(request.rounds, usual_size / round_size), capacity, request.seed);
  if (!request.delays) {
    std::ranges::replace_if(
        grid_.roles, [](ThreadRole role) { return role.round == ThreadRole::traffic; },
        ThreadRole{});
  }
  launch.blocks = grid_.blocks;
  launch.block_threads = grid_.block_threads;
  launch.rounds = grid_.rounds;

  const Word rounds = launch.rounds;
  reserve(launch, launch.roles, grid_.roles.size());
  reserve(launch, launch.calls, calls_.size());
  reserve(launch, launch.scripts, launch.actors);
  reserve(launch, launch.log_parts, launch.actors);
  reserve(launch, launch.states, rounds * launch.actors * launch.state_size);
  reserve(launch, launch.attendance, rounds * launch.actors);
  reserve(launch, launch.traffic, Launch::traffic_words);
  reserve(launch, launch.status, 1);
  reserve(launch, launch.literals, Launch::most_literals);
  reserve(launch, launch.round_status, rounds);
  reserve(launch, launch.progress, rounds * launch.actors);
  reserve(launch, launch.memories, rounds * launch.memory_stride());
  reserve(launch, launch.logs, rounds * launch.log_entries);
}

Launch Plan::write(std::byte* block) const {
  Launch launch = launch_;
  launch.block = block;
  std::memset(block, 0, launch.logs.offset);
  std::ranges::copy(grid_.roles, launch[launch.roles]);
  std::ranges::copy(calls_, launch[launch.calls]);
  std::ranges::copy(scripts_, launch[launch.scripts]);
  std::ranges::copy(log_parts_, launch[launch.log_parts]);

  const Layout& layout = *request_.instance.layout;
  for (std::uint32_t round = 0; round < launch.rounds; ++round) {
    for (std::uint32_t at = 0; at < layout.size(); at += Launch::line_bytes)
      std::memcpy(launch.memory_of(round) + launch.place_of(at), &layout.image()[at],
                  Launch::line_bytes);
    for (std::uint32_t actor = 0; actor < launch.actors; ++actor) {
      std::ranges::copy(request_.instance.state, launch.state_of({round, actor}));
    }
  }
  return launch;
}

}  // namespace heddle::cuda
