// The search walks the calls and returns in order of time. It linearizes nothing until it meets the
// return of an operation that is not yet linearized; then it tries each open operation in turn.
//
// Each open operation has a slot, so a configuration is a position, a state, and one bit for each
// slot. That is exact, and small where few operations overlap. A configuration that was met before
// has already failed.
#include "checker/search.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <tuple>

namespace heddle {
namespace {

using Index = History::Index;
using End = SearchResult::End;
constexpr Index none = History::none;
constexpr std::size_t states_kept = 16;
constexpr std::uint64_t steps_between_checks = 256;

// A set of rows of `width` words.
class Memo {
 public:
  explicit Memo(std::size_t width) : width_{width}, rows_{0, Hash{this}, Equal{this}} {}
  Memo(const Memo&) = delete;
  Memo& operator=(const Memo&) = delete;
  ~Memo() = default;

  bool insert(Word first, std::span<const Word> rest) {
    const auto at = words_.size();
    words_.push_back(first);
    words_.insert(words_.end(), rest.begin(), rest.end());
    if (rows_.insert(at).second) return true;
    words_.resize(at);
    return false;
  }

  // With room for the moment at which both double.
  [[nodiscard]] std::size_t bytes() const {
    return 2 * words_.size() * sizeof(Word) + 3 * rows_.capacity() * (sizeof(std::size_t) + 1);
  }

 private:
  [[nodiscard]] std::span<const Word> row(std::size_t at) const { return {&words_[at], width_}; }

  struct Hash {
    const Memo* memo;
    std::size_t operator()(std::size_t at) const {
      Word hash = 0;
      for (const Word word : memo->row(at)) hash = detail::mix(hash, word);
      return detail::mix(hash, 0);
    }
  };
  struct Equal {
    const Memo* memo;
    bool operator()(std::size_t a, std::size_t b) const {
      return std::ranges::equal(memo->row(a), memo->row(b));
    }
  };

  std::size_t width_;
  std::vector<Word> words_;
  absl::flat_hash_set<std::size_t, Hash, Equal> rows_;
};

class Search {
 public:
  Search(const History& history, const std::vector<Treat>& treatment, StateSpace& states)
      : history_{history}, treatment_{treatment}, states_{states}, entries_(history.size()) {
    order_events();
    assign_slots();
  }

  SearchResult run(const SearchLimits& limits) {
    Memo memo{1 + done_.size()};
    if (!advance()) return {End::linearized};
    push(StateSpace::initial, none);
    while (!frames_.empty()) {
      if (const auto limit = limit_reached(limits, memo)) return ended(*limit);
      const auto [operation, state] = next_move(frames_.back());
      if (operation == none) {
        pop();
        continue;
      }
      flip(operation);
      if (!advance()) return ended(End::linearized);
      if (memo.insert((Word{position_} << 32U) | state, done_)) {
        push(state, operation);
      } else {
        undo(operation);
      }
    }
    return ended(End::stuck);
  }

 private:
  struct Entry {
    Index slot = none;
    Index previous = none;    // By seq.
    bool is_awaited = false;  // It is some operation's `previous`.
    bool done = false;
  };

  struct Event {
    Time time;
    bool is_return;
    Index operation;
  };

  // A configuration whose moves are being tried.
  struct Frame {
    Index position;
    StateSpace::Id state;
    Index reached_by;
    std::size_t first_outcome;  // outcomes_ from here on are what `trying` has left to try.
    Index trying = none;
    Index candidates_seen = 0;
  };

  [[nodiscard]] bool is_pending(Index i) const {
    return treatment_[i] == Treat::as_pending || history_[i].pending();
  }

  void order_events() {
    for (Index i = 0; i < history_.size(); ++i) {
      if (treatment_[i] == Treat::as_absent) continue;
      events_.push_back({history_[i].called, false, i});
      if (!is_pending(i)) events_.push_back({history_[i].returned, true, i});
      Index before = history_.previous(i);
      while (before != none && treatment_[before] == Treat::as_absent) {
        before = history_.previous(before);
      }
      entries_[i].previous = before;
      if (before != none) entries_[before].is_awaited = true;
    }
    // Calls come first at one stamp, since equal stamps are concurrent.
    std::ranges::sort(events_, {}, [](const Event& event) {
      return std::tuple{event.time, event.is_return, event.operation};
    });
  }

  void assign_slots() {
    std::vector<Index> free;
    Index slots = 0;
    for (const Event& event : events_) {
      Index& slot = entries_[event.operation].slot;
      if (event.is_return) {
        free.push_back(slot);
      } else if (free.empty()) {
        slot = slots++;
      } else {
        slot = free.back();
        free.pop_back();
      }
    }
    open_.assign(slots, none);
    done_.assign((slots + 63) / 64, 0);
  }

  void flip_bit(Index slot) { done_[slot / 64] ^= Word{1} << (slot % 64); }
  void flip(Index operation) {
    entries_[operation].done = !entries_[operation].done;
    flip_bit(entries_[operation].slot);
  }

  // Passes an event, or takes that back.
  void cross(const Event& event) {
    const Index slot = entries_[event.operation].slot;
    open_[slot] = open_[slot] == none ? event.operation : none;
    if (event.is_return) flip_bit(slot);
  }

  // Moves to the next return whose operation is not linearized, if there is one.
  bool advance() {
    for (; position_ < events_.size(); ++position_) {
      const Event& event = events_[position_];
      if (event.is_return && !entries_[event.operation].done) return true;
      cross(event);
    }
    return false;
  }

  void undo(Index operation) {
    while (position_ > frames_.back().position) cross(events_[--position_]);
    flip(operation);
  }

  void push(StateSpace::Id state, Index reached_by) {
    frames_.push_back({position_, state, reached_by, outcomes_.size()});
    if (position_ < furthest_) return;
    if (std::exchange(furthest_, position_) < position_) {
      result_.states.clear();
      result_.has_all_states = true;
    }
    if (std::ranges::find(result_.states, state) != result_.states.end()) return;
    if (result_.states.size() < states_kept) {
      result_.states.push_back(state);
    } else {
      result_.has_all_states = false;
    }
  }

  void pop() {
    const Index operation = frames_.back().reached_by;
    frames_.pop_back();
    if (!frames_.empty()) undo(operation);
  }

  // The operation that is due comes first: most histories linearize nearly in order of return.
  std::pair<Index, StateSpace::Id> next_move(Frame& frame) {
    const Index due = events_[frame.position].operation;
    while (outcomes_.size() == frame.first_outcome) {
      if (frame.candidates_seen > open_.size()) return {none, 0};
      const Index n = frame.candidates_seen++;
      frame.trying = n == 0 ? due : open_[n - 1];
      if (frame.trying != none && (n == 0 || frame.trying != due)) list_outcomes(frame);
    }
    const auto state = outcomes_.back();
    outcomes_.pop_back();
    return {frame.trying, state};
  }

  void list_outcomes(const Frame& frame) {
    const Index i = frame.trying;
    const Entry& entry = entries_[i];
    if (entry.done || (entry.previous != none && !entries_[entry.previous].done)) return;
    states_.successors(frame.state, history_[i], history_.op(i), is_pending(i), outcomes_);
    if (!is_pending(i)) return;
    // A pending operation that changes nothing may as well never happen, and it has to be settled
    // as such only if another waits for it.
    const auto own = outcomes_.begin() + static_cast<std::ptrdiff_t>(frame.first_outcome);
    outcomes_.erase(std::remove(own, outcomes_.end(), frame.state), outcomes_.end());
    if (entry.is_awaited) outcomes_.push_back(frame.state);
  }

  std::optional<End> limit_reached(const SearchLimits& limits, const Memo& memo) {
    if (++result_.steps > limits.steps) return End::out_of_steps;
    if (memo.bytes() + states_.bytes() > limits.bytes) return End::out_of_memory;
    if (result_.steps % steps_between_checks == 0 && limits.deadline.passed()) {
      return End::out_of_time;
    }
    return std::nullopt;
  }

  SearchResult ended(End end) {
    result_.end = end;
    result_.frontier = events_[furthest_].operation;
    result_.passed = static_cast<std::uint64_t>(std::count_if(
        events_.begin(), events_.begin() + furthest_, [](const Event& e) { return e.is_return; }));
    return std::move(result_);
  }

  const History& history_;
  const std::vector<Treat>& treatment_;
  StateSpace& states_;
  std::vector<Entry> entries_;
  std::vector<Event> events_;

  Index position_ = 0;
  std::vector<Index> open_;  // The operation in each slot.
  std::vector<Word> done_;   // Whether the operation in each slot is linearized.
  std::vector<Frame> frames_;
  std::vector<StateSpace::Id> outcomes_;

  Index furthest_ = 0;
  SearchResult result_;
};

}  // namespace

SearchResult search(const History& history, const std::vector<Treat>& treatment, StateSpace& states,
                    const SearchLimits& limits) {
  return Search{history, treatment, states}.run(limits);
}

}  // namespace heddle
