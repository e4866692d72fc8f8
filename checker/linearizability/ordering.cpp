#include "checker/linearizability/ordering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

using Index = History::Index;

constexpr std::uint64_t steps_for_any = 100'000'000;
constexpr std::uint64_t steps_for_an_operation = 10'000;
constexpr std::uint64_t steps_between_clock_reads = 1'000'000;
// Whether a longer move is possible is not worth finding out while a shorter one is.
constexpr Index long_move = 2048;
constexpr std::size_t most_listed = 9;

}  // namespace

void Ordering::Grounds::add(const Grounds& more) {
  choices.insert(choices.end(), more.choices.begin(), more.choices.end());
  std::ranges::sort(choices);
  choices.erase(std::unique(choices.begin(), choices.end()), choices.end());
  links.insert(links.end(), more.links.begin(), more.links.end());
  operations.insert(operations.end(), more.operations.begin(), more.operations.end());
}

Ordering::Ordering(const History& history, std::vector<Index> start, const SearchLimits& limits,
                   Time extras_called)
    : history_{history},
      limits_{limits},
      called_(start.size(), extras_called),
      returned_(start.size(), Time::never),
      order_{std::move(start)},
      place_(order_.size()),
      into_(order_.size()),
      out_of_(order_.size()),
      reach_(order_.size()) {
  limits_.steps = steps_for_any + steps_for_an_operation * history.size();
  for (Index i = 0; i < history.size(); ++i) {
    called_[i] = history[i].called;
    returned_[i] = history[i].returned;
  }
  called_[end()] = Time::never;
  for (Index at = 0; at < order_.size(); ++at) place_[order_[at]] = at;
  if (history.seq_adds_order()) link_seq();
}

std::vector<Index> Ordering::guessed(const History& history,
                                     const std::function<Time(Index)>& guess) {
  auto order = order_of(history.size(), guess);
  const auto is_timed = [&](Index i) { return guess(i) != Time::never; };
  order.insert(std::ranges::partition_point(order, is_timed), history.size());
  return order;
}

Time Ordering::middle(const Operation& operation) {
  if (operation.pending()) return Time::never;
  return Time{std::midpoint(number(operation.called), number(operation.returned))};
}

// Each operation follows the last one before it that returned. No such link can close a cycle,
// since `seq` agrees with the timestamps.
void Ordering::link_seq() {
  for (const Index i : std::vector{order_}) {
    Index before = i < end() ? history_.previous(i) : none;
    while (before != none && history_[before].pending()) before = history_.previous(before);
    if (before != none && may({i, before}) && spend(1)) add_link({before, i}, false, std::nullopt);
  }
}

// A pending operation holds back those after it only if it has an effect.
void Ordering::review_pending_seq() {
  for (Index i = 0; i < end(); ++i) {
    for (Index before = history_.previous(i);
         before != none && history_[before].pending() && spend(1);
         before = history_.previous(before)) {
      demand(std::array{Before{before, i}, Before{end(), before}}, std::array{i, before});
    }
  }
}

Ordering::Outcome Ordering::settle(const std::function<void()>& review) {
  constexpr std::uint64_t steps_to_review = 16;
  while (spend(steps_to_review * order_.size())) {
    const auto before = demands_;
    if (history_.seq_adds_order()) review_pending_seq();
    review();
    if (demands_ == before && spend(0)) return Outcome::settled;
  }
  return refutation_ ? Outcome::refuted : Outcome::unknown;
}

bool Ordering::spend(std::uint64_t steps) {
  steps_ += steps;
  if (steps_ >= next_check_) {
    next_check_ = steps_ + steps_between_clock_reads;
    is_spent_ = steps_ > limits_.steps || bytes_ > limits_.bytes / 8 || limits_.deadline.passed();
  }
  return !is_spent_ && !refutation_;
}

void Ordering::demand(std::span<const Before> ways, std::span<const Index> about) {
  const auto distance = [&](Before way) { return place_[way.first] - place_[way.second]; };
  while (spend(1 + ways.size()) &&
         std::ranges::none_of(ways, [&](Before way) { return is_met(way); })) {
    ++demands_;
    ways_.clear();
    std::ranges::copy_if(ways, std::back_inserter(ways_), [&](Before way) { return may(way); });
    std::ranges::stable_sort(ways_, {}, distance);
    Grounds grounds{.operations = {about.begin(), about.end()}};
    std::optional<Before> best;
    for (const Before way : ways_) {
      if ((best && distance(way) > long_move) || is_possible(way, grounds)) {
        if (best) return add_link(*best, true, std::nullopt);
        best = way;
      }
    }
    if (best) return add_link(*best, false, std::move(grounds));
    backtrack(std::move(grounds));
  }
}

Index Ordering::latest_choice(Index link) const {
  if (links_[link].is_choice) return link + 1;
  const Index grounds = links_[link].grounds;
  if (grounds == none || grounds_[grounds].choices.empty()) return 0;
  return grounds_[grounds].choices.back() + 1;
}

// Puts in `moved_` what must follow `way.second`, up to `way.first`, and gives whether that must.
// Each is reached by a path whose latest choice is as early as can be.
bool Ordering::find_descendants(Before way) {
  reach_[way.second] = {.scan = ++scans_};
  moved_.assign(1, way.second);
  // Those reached of which no other both returns sooner and rests on earlier choices.
  absl::InlinedVector<Index, 8> sources{way.second};
  for (Index at = place_[way.second] + 1; at <= place_[way.first]; ++at) {
    const Index node = order_[at];
    Reach best{.scan = scans_, .latest_choice = none};
    const auto offer = [&](Index from, Index link) {
      const Index latest =
          std::max(reach_[from].latest_choice, link == none ? 0 : latest_choice(link));
      if (latest < best.latest_choice) best = {scans_, from, link, latest};
    };
    for (const Index from : sources) {
      if (!may({node, from})) offer(from, none);
    }
    for (const Index link : into_[node]) {
      if (const Index from = links_[link].way.first; reach_[from].scan == scans_) offer(from, link);
    }
    steps_ += 1 + into_[node].size();
    if (best.from == none) continue;
    reach_[node] = best;
    moved_.push_back(node);
    const auto outdoes = [&](Index a, Index b) {
      return returned_[a] <= returned_[b] && reach_[a].latest_choice <= reach_[b].latest_choice;
    };
    if (std::ranges::any_of(sources, [&](Index other) { return outdoes(other, node); })) continue;
    const auto is_outdone = [&](Index other) { return outdoes(node, other); };
    sources.erase(std::remove_if(sources.begin(), sources.end(), is_outdone), sources.end());
    sources.push_back(node);
  }
  return moved_.back() == way.first;
}

// Puts in `moved_` what must precede `way.first`, back to `way.second`.
void Ordering::find_ancestors(Before way) {
  reach_[way.first].scan = ++scans_;
  moved_.assign(1, way.first);
  Time last_call = called_[way.first];
  for (Index at = place_[way.first]; at-- > place_[way.second];) {
    const Index node = order_[at];
    const auto leads_there = [&](Index link) {
      return reach_[links_[link].way.second].scan == scans_;
    };
    steps_ += 1 + out_of_[node].size();
    if (returned_[node] >= last_call && std::ranges::none_of(out_of_[node], leads_there)) continue;
    reach_[node].scan = scans_;
    moved_.push_back(node);
    last_call = std::max(last_call, called_[node]);
  }
}

bool Ordering::is_possible(Before way, Grounds& why_not) {
  if (is_met(way) || !find_descendants(way)) return true;
  Grounds path{.operations = {way.second}};
  bool left_by_seq = false;
  for (Index node = way.first; node != way.second; node = reach_[node].from) {
    const Index link = reach_[node].link;
    const Index grounds = link == none ? none : links_[link].grounds;
    const bool is_seq = link != none && grounds == none && !links_[link].is_choice;
    if (!is_seq || !left_by_seq) path.operations.push_back(node);
    left_by_seq = is_seq;
    if (grounds != none) {
      const auto& choices = grounds_[grounds].choices;
      path.choices.insert(path.choices.end(), choices.begin(), choices.end());
      path.links.push_back(link);
    } else if (link != none && !is_seq) {
      path.choices.push_back(link);
    }
  }
  steps_ += 8 * path.choices.size();
  why_not.add(path);
  return false;
}

void Ordering::add_link(Before way, bool is_choice, std::optional<Grounds> grounds) {
  if (!is_met(way)) shift(way);
  const auto link = static_cast<Index>(links_.size());
  links_.push_back({way, grounds ? static_cast<Index>(grounds_.size()) : none, is_choice});
  resting_on_.emplace_back();
  out_of_[way.first].push_back(link);
  into_[way.second].push_back(link);
  bytes_ += sizeof(Link) + sizeof(LinkList);
  if (!grounds) return;
  for (const Index choice : grounds->choices) resting_on_[choice].push_back(link);
  bytes_ += sizeof(Grounds) + sizeof(Index) * (2 * grounds->choices.size() + grounds->links.size() +
                                               grounds->operations.size());
  grounds_.push_back(*std::move(grounds));
}

// Moves the one back or the other on, whichever takes fewer others with it.
void Ordering::shift(Before way) {
  find_ancestors(way);
  const auto ancestors = moved_.size();
  bool moves_back = true;
  if (ancestors > 1) {
    find_descendants(way);
    moves_back = ancestors <= moved_.size();
    if (moves_back) find_ancestors(way);
  }
  const Index first = place_[way.second];
  const Index last = place_[way.first];
  std::stable_partition(order_.begin() + first, order_.begin() + last + 1,
                        [&](Index node) { return (reach_[node].scan == scans_) == moves_back; });
  for (Index at = first; at <= last; ++at) place_[order_[at]] = at;
}

// The choices of the conflict cannot all stand, so the others imply the reverse of the latest.
void Ordering::backtrack(Grounds conflict) {
  while (!conflict.choices.empty()) {
    const Index choice = conflict.choices.back();
    conflict.choices.pop_back();
    for (const Index link : resting_on_[choice]) drop(link);
    resting_on_[choice].clear();
    drop(choice);
    const Before reverse{links_[choice].way.second, links_[choice].way.first};
    if (is_possible(reverse, conflict)) return add_link(reverse, false, std::move(conflict));
  }
  refutation_ = std::move(conflict);
}

void Ordering::drop(Index link) {
  if (std::exchange(links_[link].is_dropped, true)) return;
  for (LinkList* list : {&out_of_[links_[link].way.first], &into_[links_[link].way.second]}) {
    list->erase(std::ranges::find(*list, link));
  }
}

std::vector<Index> Ordering::culprits() const {
  std::vector<Index> found;
  std::vector<bool> is_found(end());
  std::vector<bool> is_followed(links_.size());
  std::vector<const Grounds*> queue{&refutation_.value()};
  for (std::size_t n = 0; n < queue.size(); ++n) {
    for (const Index i : queue[n]->operations) {
      if (i >= end() || is_found[i]) continue;
      is_found[i] = true;
      found.push_back(i);
    }
    for (const Index link : queue[n]->links) {
      if (!is_followed[link]) queue.push_back(&grounds_[links_[link].grounds]);
      is_followed[link] = true;
    }
  }
  return found;
}

bool Ordering::is_linearization() const {
  const auto state = history_.spec().spec.start(history_.settings());
  Time last_call{std::numeric_limits<std::int64_t>::min()};
  for (const Index i : effective()) {
    if (i > end() || history_[i].returned < last_call) return false;
    last_call = std::max(last_call, history_[i].called);
    Index before = history_.previous(i);
    while (before != none && !has_effect(before)) before = history_.previous(before);
    if (before != none && !is_met({before, i})) return false;
    if (!StateSpace::apply(*state, {history_[i], history_.op(i), history_[i].pending()})) {
      return false;
    }
  }
  return std::all_of(order_.begin() + place_[end()], order_.end(),
                     [&](Index node) { return returned_[node] == Time::never; });
}

Finding no_order(const History& history, const Ordering& ordering) {
  const auto witness = ordering.culprits();
  const Index culprit = witness.front();
  std::vector<Index> others{witness.begin() + 1, witness.end()};
  std::ranges::sort(others, {}, [&](Index i) { return std::pair{history[i].called, i}; });
  std::vector<std::string> given;
  if (others.size() > most_listed) {
    given.push_back(counted(others.size() - most_listed, "earlier operation"));
  }
  for (const Index i : std::span{others}.last(std::min(others.size(), most_listed))) {
    given.push_back(history.describe(i));
  }
  return history.violation(
      history.name(culprit), witness,
      fmt::format("No order allows {}{}{}; no other operation ran at a time to excuse it.",
                  history.describe(culprit), given.empty() ? "" : ", given ",
                  listed(given, "and")));
}

}  // namespace heddle
