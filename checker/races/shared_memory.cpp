// A write carries the releases that it stands for, and an acquire takes in those that are in scope.
// What is carried goes through the graph in layers: one for releases of device scope, and one for
// all those of each block. Where scopes make no difference, the first is the only one.
#include <algorithm>
#include <map>
#include <tuple>

#include "checker/races/rules.hpp"
#include "heddle/detail/group.hpp"

namespace heddle::races {
namespace {

class SharedOrder {
 public:
  SharedOrder(RecordedRun& run, Grid grid, bool is_ptx) : run_{run}, grid_{grid}, is_ptx_{is_ptx} {
    const auto& steps = run.trace().steps;
    const auto blocks = grid.coordinates_of(Actor{run.actors() - 1}).block + 1;
    if (is_ptx && blocks > 1 && std::ranges::count(steps, Scope::block, &Step::scope) > 0)
      layers_ += blocks;
    // Such a read is ordered as a relaxed load, and may meet a plain write.
    has_speculation_ = std::ranges::any_of(steps, &Step::is_speculative);
    for (const Step& step : steps) {
      if (takes_in(step)) run.reads.push_back(&step);
      if (passes_on(step)) run.writes.push_back(&step);
    }
    run.sources.load(run.graph, layers_, run.reads, run.writes);
  }

  void build() {
    for (const Step& step : run_.trace().steps) {
      if (step.action == Action::barrier) run_.pass_barrier(step);
      if (detail::is_a_barrier(step.action)) pass_group_barrier(step);
      if (step.action == Action::fence) pass_fence(step);
      if (touches_memory(step.action)) access(step);
      run_.at(step).after = run_.graph.last_point(run_.at(step).actor);
    }
    run_.finish();
  }

 private:
  // What one actor has in one layer: for all locations, which its fences use, and on a GPU for
  // each.
  struct Held {
    Node released = no_node;
    Node observed = no_node;  // By its reads, and not yet acquired.
  };
  static constexpr std::uint32_t everywhere = 0;

  // On a GPU, of two seq_cst fences one happens before the other.
  [[nodiscard]] bool is_in_the_order_of_fences(const Step& step) const {
    return is_ptx_ && step.action == Action::fence && step.order == Order::seq_cst;
  }
  [[nodiscard]] bool takes_in(const Step& step) const {
    return (detail::is_atomic(step.action) && !only_writes(step.action)) ||
           is_in_the_order_of_fences(step);
  }
  // On a GPU, a swap that fails writes back what it read.
  [[nodiscard]] bool passes_on(const Step& step) const {
    if (!touches_memory(step.action)) return is_in_the_order_of_fences(step);
    return !only_reads(step.action) &&
           (is_plain(step.action) ? has_speculation_ : is_ptx_ || !step.is_lost_swap());
  }

  [[nodiscard]] bool reaches(const Step& step, std::uint32_t layer) const {
    return layer == 0 ? layers_ == 1 || step.scope > Scope::block
                      : layer == 1 + grid_.coordinates_of(run_.at(step).actor).block;
  }
  Held& held(const Step& step, std::uint32_t layer, std::uint32_t offset) {
    return held_[{run_.at(step).actor, layer, offset}];
  }

  void access(const Step& step) {
    OrderGraph& graph = run_.graph;
    for (std::uint32_t layer = 0; layer < layers_; ++layer) {
      Node found = no_node;
      if (takes_in(step)) {
        run_.sources.for_each_source(step,
                                     [&](Node node) { found = graph.join(found, node + layer); });
        take_in(step, layer, found);
      }
      if (!passes_on(step)) continue;
      Node own = is_ptx_ ? held(step, layer, step.address.offset).released : no_node;
      if (!is_plain(step.action) && releases(step.order) && reaches(step, layer)) {
        own = run_.release(step);
        if (is_ptx_) held(step, layer, step.address.offset).released = own;
      }
      run_.sources.for_each_target(step, [&](Node node) {
        for (const Node carried : {found, own, held(step, layer, everywhere).released})
          graph.add_edge(carried, node + layer);
      });
    }
  }

  // On a GPU, an acquire covers its actor's earlier loads of that location.
  void take_in(const Step& step, std::uint32_t layer, Node found) {
    const auto observe = [&](std::uint32_t offset) {
      Node& observed = held(step, layer, offset).observed;
      observed = run_.graph.join(observed, found);
    };
    if (acquires(step.order) && reaches(step, layer)) {
      if (is_ptx_)
        run_.acquire(step, std::exchange(held(step, layer, step.address.offset).observed, no_node));
      return run_.acquire(step, found);
    }
    if (is_ptx_) observe(step.address.offset);
    observe(everywhere);
  }

  void pass_fence(const Step& fence) {
    for (std::uint32_t layer = 0; layer < layers_; ++layer) {
      if (!reaches(fence, layer)) continue;
      Held& own = held(fence, layer, everywhere);
      if (acquires(fence.order)) run_.acquire(fence, std::exchange(own.observed, no_node));
      if (takes_in(fence))
        run_.sources.for_each_source(fence, [&](Node node) { run_.acquire(fence, node + layer); });
    }
    const Node point = releases(fence.order) ? run_.release(fence) : no_node;
    for (std::uint32_t layer = 0; layer < layers_ && point != no_node; ++layer) {
      if (!reaches(fence, layer)) continue;
      held(fence, layer, everywhere).released = point;
      if (passes_on(fence))
        run_.sources.for_each_target(fence,
                                     [&](Node node) { run_.graph.add_edge(point, node + layer); });
    }
  }

  void pass_group_barrier(const Step& step) {
    const Actor actor = run_.at(step).actor;
    if (run_.at(step).phase != Phase::during) return;
    const auto first = detail::group_for(step.action, actor, run_.actors(), grid_).first;
    const auto nth = passed_[{actor, step.action}]++;
    const auto [meeting, is_new] = meetings_.try_emplace({first, step.action, nth});
    if (is_new) meeting->second = run_.graph.add_junctions();
    run_.graph.add_edge(run_.release(step), meeting->second);
    run_.acquire(step, meeting->second);
  }

  RecordedRun& run_;
  Grid grid_;
  bool is_ptx_;
  bool has_speculation_;
  std::uint32_t layers_ = 1;
  absl::flat_hash_map<std::tuple<Actor, std::uint32_t, std::uint32_t>, Held> held_;
  std::map<std::pair<Actor, Action>, std::uint32_t> passed_;
  std::map<std::tuple<std::uint32_t, Action, std::uint32_t>, Node> meetings_;
};

struct SharedRaces {
  const RecordedRun& run;
  Grid grid;
  bool is_ptx;

  bool operator()(Race pair, std::span<const Step* const> accesses) const {
    const Step& one = *pair.earlier;
    const Step& other = *pair.later;
    return (changes(one) || changes(other)) && !are_atomic(one, other) && !precedes(one, other) &&
           !precedes(other, one) &&
           !(is_ptx && (is_observed(one, other, accesses) || is_observed(other, one, accesses)));
  }

  static bool changes(const Step& step) { return !only_reads(step.action) && !step.is_lost_swap(); }

  [[nodiscard]] bool precedes(const Step& first, const Step& second) const {
    return run.precedes(first, run.at(first).epoch, second);
  }

  [[nodiscard]] bool are_atomic(const Step& a, const Step& b) const {
    const auto block_of = [&](const Step& step) {
      return grid.coordinates_of(run.at(step).actor).block;
    };
    return detail::is_atomic(a.action) && detail::is_atomic(b.action) && a.address == b.address &&
           a.size == b.size &&
           (!is_ptx || std::min(a.scope, b.scope) > Scope::block || block_of(a) == block_of(b));
  }

  // PTX: a write that an atomic has read is in no race with what happens after that read. The read
  // may also have met an update that followed the write.
  [[nodiscard]] bool is_observed(const Step& write, const Step& later,
                                 std::span<const Step* const> accesses) const {
    if (!detail::is_atomic(write.action) || only_reads(write.action)) return false;
    const auto is_an_update = [](const Step* step) {
      return detail::is_atomic(step->action) && !only_reads(step->action) &&
             !only_writes(step->action);
    };
    return std::any_of(accesses.rbegin(), accesses.rend(), [&](const Step* read) {
      return read != &later && read != &write && detail::is_atomic(read->action) &&
             !only_writes(read->action) && read->ended >= write.started && precedes(*read, later) &&
             (write.size > sizeof(Word) ||
              read->result == left_by(access_of(write), {write.result}).low ||
              std::ranges::any_of(accesses, is_an_update));
    });
  }
};

}  // namespace

RecordedRun::Races order_shared_memory(RecordedRun& run, Grid grid, bool is_ptx) {
  SharedOrder{run, grid, is_ptx}.build();
  return SharedRaces{run, grid, is_ptx};
}

}  // namespace heddle::races
