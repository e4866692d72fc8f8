// The configurations that a search has met.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "checker/linearizability/history.hpp"

namespace heddle {

// A configuration is a row of words, and the set of pending operations that it has used up. Nothing
// forces a pending operation to happen, so it can do no more than one with the same row that has
// used a subset. The sets share a tree, which keeps each to a few words however large it is.
class Memo {
 public:
  using Index = History::Index;

  // The table starts with room for `rows`.
  Memo(std::size_t width, std::size_t operations, std::size_t rows)
      : width_{width},
        table_(std::bit_ceil(std::max<std::size_t>(256, 2 * rows)), none),
        is_used_(operations) {}

  // These change the current set, in the order of a stack.
  void use(Index operation) {
    is_used_[operation] = true;
    sets_.push_back({path_.back(), operation, static_cast<Index>(path_.size())});
    path_.push_back(static_cast<Index>(sets_.size() - 1));
  }
  void give_back() {
    is_used_[sets_[path_.back()].operation] = false;
    if (path_.back() + 1 == sets_.size() && path_.back() > newest_kept_) sets_.pop_back();
    path_.pop_back();
  }

  // Adds the row with the current set, unless one that can do as much is known.
  bool insert(std::span<const Word> row) {
    if (2 * rows_.size() >= table_.size() * width_) grow();
    Index& number = place_of(row);
    if (number == none) {
      number = static_cast<Index>(first_visit_.size());
      rows_.insert(rows_.end(), row.begin(), row.end());
      first_visit_.push_back(none);
    }
    for (Index at = first_visit_[number]; at != none; at = visits_[at].next) {
      ++work_;
      if (is_within_current(visits_[at].set)) return false;
    }
    newest_kept_ = std::max(newest_kept_, path_.back());
    visits_.push_back({path_.back(), first_visit_[number]});
    first_visit_[number] = static_cast<Index>(visits_.size() - 1);
    return true;
  }

  // How many sets it has compared.
  [[nodiscard]] std::uint64_t work() const { return work_; }
  // With room for the moment at which a part doubles.
  [[nodiscard]] std::size_t bytes() const {
    return 2 *
           (rows_.size() * sizeof(Word) + (table_.size() + first_visit_.size()) * sizeof(Index) +
            visits_.size() * sizeof(Visit) + sets_.size() * sizeof(Set));
  }
  [[nodiscard]] bool is_full() const { return std::max(visits_.size(), sets_.size()) > none / 2; }

 private:
  struct Set {
    Index parent;
    Index operation;
    Index size;
  };
  struct Visit {
    Index set;
    Index next;
  };

  [[nodiscard]] bool is_within_current(Index set) const {
    if (sets_[set].size >= path_.size()) return false;
    for (; path_[sets_[set].size] != set; set = sets_[set].parent) {
      if (!is_used_[sets_[set].operation]) return false;
    }
    return true;
  }

  [[nodiscard]] std::span<const Word> row_at(Index number) const {
    return {&rows_[number * width_], width_};
  }

  Index& place_of(std::span<const Word> row) {
    Word hash = 0;
    for (const Word word : row) hash = detail::mix(hash, word);
    for (hash = detail::mix(hash, 0);; ++hash) {
      Index& number = table_[hash & (table_.size() - 1)];
      if (number == none ||
          (row[0] == row_at(number)[0] && std::ranges::equal(row, row_at(number)))) {
        return number;
      }
    }
  }

  void grow() {
    table_.assign(2 * table_.size(), none);
    for (Index number = 0; number < first_visit_.size(); ++number)
      place_of(row_at(number)) = number;
  }

  std::size_t width_;
  std::vector<Word> rows_;
  std::vector<Index> table_;
  std::vector<Index> first_visit_;  // Of each row.
  std::vector<Visit> visits_;
  std::vector<Set> sets_{{none, none, 0}};
  std::vector<Index> path_{0};  // The current set, after each of its ancestors.
  std::vector<bool> is_used_;
  Index newest_kept_ = 0;  // No visit refers to a later set.
  std::uint64_t work_ = 0;
};

}  // namespace heddle
