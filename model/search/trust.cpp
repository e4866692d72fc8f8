// Strategy `dpor` on a weak machine: TruSt (Kokologiannakis, Marmanis, Gladstein and Vafeiadis,
// "Truly stateless, optimal dynamic partial order reduction", 2022). It makes each consistent
// execution graph once, and remembers none.
//
// Actors run in a fixed order of priority. Each access is tried after every write that it may
// follow. A new write may also *revisit* an earlier read: all that came since and does not lead to
// the write is deleted, and the read is made again right after it. Many graphs would give the same
// result that way. Only one of them revisits: that in which the read and all that is deleted are
// *maximal*, which means that they met the latest of the writes that they could have.
//
// The paper leaves a revisited read in its old place. Nothing between that place and the write can
// be revisited or deleted without the write, so moving the read behind it changes nothing.
//
// An actor that sleeps in a spin is not woken to try again, since a revisit gives its try each
// later write. The execution is given up when only sleepers are left.
//
// The first access of an actor that has a twin depends on that twin's, and meets no earlier write
// (Kokologiannakis, Marmanis and Vafeiadis, "SPORE: combining symmetry and partial order
// reduction", 2024).
#include <algorithm>
#include <deque>

#include "model/machines/weak/consistency.hpp"
#include "model/search/follower.hpp"

namespace heddle::model {
namespace {

// Another way to make one event of a frame.
struct Branch {
  EventId at = 0;
  std::uint32_t variant = 0;
  EventId follows = no_event;
  EventId revisited = no_event;
};

// The executions that share what one revisit kept.
struct Frame {
  Plan plan;
  std::vector<Branch> branches;  // In order of their events.
};

class Trust final : public Follower {
 public:
  Trust(const Execution& execution, bool sees_failed_tries)
      : Follower{execution, spare_}, sees_failed_tries_{sees_failed_tries} {}

  std::unique_ptr<Strategy> split() override {
    const auto end = frames_.begin() + in_use();
    const auto count = [](const Frame& frame) { return frame.branches.size(); };
    const auto giver = std::find_if(frames_.begin(), end, count);
    if (giver == end || (count(*giver) == 1 && std::none_of(giver + 1, end, count))) {
      return nullptr;
    }
    auto rest = std::make_unique<Trust>(execution(), sees_failed_tries_);
    rest->first_ = first_;
    Frame& given = rest->frames_.emplace_back(Frame{giver->plan, {giver->branches.front()}});
    given.plan.truncate(given.branches.front().at + 1);
    giver->branches.erase(giver->branches.begin());
    return rest;
  }

  [[nodiscard]] std::size_t depth() const override {
    EventId least = frames_.empty() ? 0 : no_event;
    for (auto frame = frames_.begin(); frame != frames_.begin() + in_use(); ++frame) {
      for (const Branch& one : frame->branches) least = std::min({least, one.at, one.revisited});
    }
    return least;
  }

  bool begin_execution() override {
    has_just_revisited_ = false;
    if (frames_.empty()) {
      follow(frames_.emplace_back().plan);
      return true;
    }
    while (top().branches.empty()) {
      if (depth_ == 0) return false;
      --depth_;
    }
    const Branch branch = top().branches.back();
    top().branches.pop_back();
    take(branch);
    follow(top().plan);
    return true;
  }

  // The frame keeps as much of the execution as its branches need.
  void end_execution() override {
    Frame& frame = top();
    if (frame.branches.empty() || frame.branches.back().at >= now()) return;
    spare_ = execution().plan;
    for (EventId id = 0; id < std::min(frame.plan.size(), spare_.size()); ++id) {
      spare_[id].is_revisited = frame.plan[id].is_revisited;
    }
    std::swap(frame.plan, spare_);
  }

  Agent choose(std::span<const Agent> enabled) override {
    first_ = std::min(first_, now());
    const Agent agent = Follower::choose(enabled);
    if (is_planned() || agent == strayed) return agent;
    return execution().sleep_of(agent).is_asleep() || has_failed_for_good() ? no_agent : agent;
  }

  std::uint32_t pick(std::uint32_t count) override {
    while (!is_planned() && --count > 0) top().branches.push_back({now(), count});
    return Follower::pick(count);
  }

  std::uint32_t place(Candidates& candidates) override {
    const auto position = Follower::place(candidates);
    if (!is_planned()) {
      add_branches(candidates);
    } else if (has_just_revisited_ && now() + 1 == plan().size() &&
               candidates.writes_at(position)) {
      add_revisits(candidates, position, position);
    }
    return position;
  }

 private:
  [[nodiscard]] Frame& top() { return frames_[depth_]; }
  [[nodiscard]] std::ptrdiff_t in_use() const {
    return frames_.empty() ? 0 : static_cast<std::ptrdiff_t>(depth_) + 1;
  }

  // No revisit changes a try that ended with a stale access, nor one whose write has revisited
  // another. So its actor would sleep in every execution from here, and the others do nothing there
  // that they do not do elsewhere.
  [[nodiscard]] bool has_failed_for_good() const {
    if (sees_failed_tries_ || now() != plan().size() || now() <= first_ ||
        !execution().trace.faults.empty()) {
      return false;
    }
    const Sleep& last = execution().sleep_of(plan()[now() - 1].agent);
    if (last.ended_stale() && !last.is_shared()) return true;
    if (!has_just_revisited_) return false;
    const Sleep& writer = execution().sleep_of(plan()[now() - 2].agent);
    return writer.is_asleep() && !writer.is_held() && !writer.is_shared();
  }

  // Where the location can be in a race, the try is run for that.
  [[nodiscard]] bool is_known_to_fail(const Candidates& candidates, std::uint32_t position) const {
    const Location& location = candidates.location();
    return !sees_failed_tries_ && candidates.reads() && !location.has_plain_access &&
           location.overlaps.empty() &&
           location.narrowest >= candidates.consistency().causality.scope_of_all() &&
           candidates.is_atomic_in_scope() &&
           execution().failing_reads.fails_with(candidates.found_at(position).low);
  }

  // The position of the write that the first access of a twin made, or else read.
  [[nodiscard]] std::uint32_t floor_from(EventId twin, const Candidates& candidates) const {
    if (twin == no_event) return 0;
    const Place& place = execution().plan[twin].place;
    if (place.location != candidates.consistency().graph[candidates.label()].location) return 0;
    return candidates.position_of(place.writes ? twin : place.follows).value_or(0);
  }

  void take(const Branch& branch) {
    Plan& plan = top().plan;
    plan.truncate(branch.at + 1);
    plan[branch.at].variant = branch.variant;
    plan[branch.at].place.follows = branch.follows;
    if (branch.revisited == no_event) return;

    plan[branch.at].place.writes = true;
    is_needed_.assign(plan.size(), 0);
    is_needed_[branch.at] = 1;
    for (EventId id = branch.at; id > branch.revisited; --id) {
      if (is_needed_[id] != 0) need_dependencies_of(plan, id);
    }
    order_.clear();
    for (EventId id = 0; id <= branch.at; ++id) {
      if (id < branch.revisited || is_needed_[id] != 0) order_.push_back(id);
    }
    order_.push_back(branch.revisited);
    plan.rearrange(order_, spare_);
    Decision& read = spare_[spare_.size() - 1];
    read.place.follows = spare_.size() - 2;
    read.is_revisited = has_just_revisited_ = true;

    if (!top().branches.empty() && ++depth_ == frames_.size()) frames_.emplace_back();
    std::swap(top().plan, spare_);
  }

  void need_dependencies_of(const Plan& plan, EventId id) {
    plan.for_each_dependency(id, [&](EventId other) { is_needed_[other] = 1; });
    if (plan[id].twin != no_event) is_needed_[plan[id].twin] = 1;
  }

  static EventId event_at(const Candidates& candidates, std::uint32_t position) {
    const Graph& graph = candidates.consistency().graph;
    return position == 0 ? no_event : graph[candidates.location().writes[position]].event;
  }

  void add_branches(Candidates& candidates) {
    const auto latest = candidates.latest();
    const auto floor =
        latest == 0
            ? 0
            : std::max(candidates.consistency().floor(candidates.label(), RunningOrder::any),
                       floor_from(execution().event().twin, candidates));
    if (!candidates.reads()) add_revisits(candidates, floor, latest);
    for (auto position = floor; candidates.reads() && position <= latest; ++position) {
      if (candidates.writes_at(position) && !is_known_to_fail(candidates, position))
        add_revisits(candidates, position, position);
    }
    const auto older = candidates.positions_from(floor).subspan(1);
    for (auto position = older.rbegin(); position != older.rend(); ++position) {
      if (is_known_to_fail(candidates, *position)) continue;
      top().branches.push_back({now(), 0, event_at(candidates, *position)});
    }
  }

  // Of a write that goes after any of these positions. If it reads too, there is only one.
  void add_revisits(Candidates& candidates, std::uint32_t lowest, std::uint32_t highest) {
    const Graph& graph = candidates.consistency().graph;
    const Label& write = graph[candidates.label()];
    const EventId earliest = earliest_read(candidates);
    if (earliest == no_event) return;

    const Plan& so_far = execution().plan;
    is_needed_.assign(now(), 0);
    for (const EventId cause : execution().event().causes) is_needed_[cause] = 1;
    if (const EventId twin = execution().event().twin; twin != no_event) is_needed_[twin] = 1;
    if (candidates.reads() && lowest > 0) is_needed_[event_at(candidates, lowest)] = 1;
    LabelId label = candidates.label();
    for (EventId id = now(); id-- > earliest;) {
      if (is_needed_[id] != 0) {
        need_dependencies_of(so_far, id);
        continue;
      }
      const Place& place = so_far[id].place;
      if (place.location == no_location) {
        if (so_far[id].variant != 0) return;
        continue;
      }
      while (graph[label].event != id || graph[label].location == no_location) --label;
      if (!is_maximal(graph, label)) return;
      if (place.reads && place.location == write.location) {
        add_revisit(candidates, label, lowest, highest);
      }
    }
  }

  // The first read of the location by another actor that may still be revisited, or no_event.
  [[nodiscard]] EventId earliest_read(const Candidates& candidates) const {
    const Graph& graph = candidates.consistency().graph;
    const Label& write = graph[candidates.label()];
    const EventId start = std::max(first_, execution().event().phase_start);
    for (const LabelId id : candidates.location().accesses) {
      const Label& read = graph[id];
      if (read.reads && read.event >= start && read.actor != write.actor &&
          !candidates.consistency().causality.orders(id, write.previous)) {
        return read.event;
      }
    }
    return no_event;
  }

  // It must have met the latest of the writes that came before it or that the new write needs. If
  // it was revisited, the write that did so must stay, or that revisit would be undone.
  [[nodiscard]] bool is_maximal(const Graph& graph, LabelId label) const {
    const EventId id = graph[label].event;
    if (id < plan().size() && plan()[id].is_revisited && is_needed_[id - 1] == 0) return false;
    const auto later = std::span{graph.location_of(label).writes};
    return std::ranges::all_of(later.subspan(graph.position_of(label) + 1), [&](LabelId write) {
      return graph[write].event > id && is_needed_[graph[write].event] == 0;
    });
  }

  void add_revisit(Candidates& candidates, LabelId read, std::uint32_t lowest,
                   std::uint32_t highest) {
    const Graph& graph = candidates.consistency().graph;
    const Location& location = candidates.location();
    const EventId revisited = graph[read].event;
    const auto stays = [&](LabelId label) {
      return graph[label].event < revisited || is_needed_[graph[label].event] != 0;
    };
    // A maximal read met the last write that stays, and no floor is above that.
    const auto last = graph[read].source == no_label ? 0 : graph[graph[read].source].position;
    if (lowest < last) {
      lowest = std::max({lowest, candidates.consistency().floor(read, RunningOrder::any),
                         floor_from(execution().plan[revisited].twin, candidates)});
    }
    for (auto position = lowest; position <= std::min(highest, last); ++position) {
      const LabelId update = graph.update_of(location, position);
      if ((position == 0 || stays(location.writes[position])) &&
          (update == no_label || !stays(update))) {
        top().branches.push_back({now(), 0, event_at(candidates, position), revisited});
      }
    }
  }

  Plan spare_;
  std::deque<Frame> frames_;  // They are reused, so that their vectors are allocated once.
  std::size_t depth_ = 0;
  EventId first_ = no_event;  // Earlier events are another strategy's, and stay as they are.
  bool sees_failed_tries_;
  bool has_just_revisited_ = false;
  std::vector<std::uint8_t> is_needed_;  // For each event, whether it leads to the new write.
  std::vector<EventId> order_;
};

}  // namespace

std::unique_ptr<Strategy> search_graphs(const StrategyContext& context) {
  return std::make_unique<Trust>(context.execution, context.sees_failed_tries);
}

}  // namespace heddle::model
