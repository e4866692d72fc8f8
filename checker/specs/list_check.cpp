// The direct check for a list whose ids are each inserted once.
//
// Nothing is ever removed, so every result says only "this insert came before me" or "after me".
// The inserts form a tree, each under its key, and the list is that tree in preorder with the
// newest sibling first; so a read also fixes the order of the siblings that it shows. These are all
// the constraints, and each is a plain ordering. The history is therefore linearizable if and only
// if they and the timestamps form no cycle. A pending insert took effect if anything saw its id,
// and can otherwise be left out.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>

#include "checker/linearizability/precedence.hpp"
#include "checker/specs/list.hpp"

namespace heddle::list {
namespace {

using Index = History::Index;

class ListCheck {
 public:
  explicit ListCheck(const History& history)
      : history_{history}, order_{history}, nodes_(history.size()) {}

  std::optional<Finding> run() {
    if (!index_inserts()) return std::nullopt;
    for (Index i = 0; i < history_.size() && finding_.holds(); ++i) {
      if (!history_[i].pending()) note_what_was_present(i);
    }
    if (finding_.holds()) order_reads();
    for (Index i = 0; i < history_.size() && finding_.holds(); ++i) note_what_was_absent(i);
    if (finding_.holds()) {
      finding_ = order_.check([&](Index i) { return nodes_[i].shown_by; },
                              [&](const Precedence::Link& link) { return explain(link); });
    }
    if (!finding_.holds()) add_failed_inserts();
    return finding_;
  }

 private:
  struct Node {
    Index shown_by = none;   // If it is an insert that added its id: a result that says so.
    Index last_read = none;  // The latest read, in order of length, to have shown it.
  };

  [[nodiscard]] bool is_effective(Index i) const { return nodes_[i].shown_by != none; }
  [[nodiscard]] bool may_insert(Index i) const {
    return history_.op(i) == insert_after &&
           (history_[i].pending() || history_[i].result.is_true());
  }
  // The id whose presence an insert or a `contains` reports.
  [[nodiscard]] Value sought(Index i) const {
    return history_.op(i) == contains ? history_[i].arg : history_[i].arg[0];
  }
  [[nodiscard]] Index insert_of(Value id) const {
    const auto found = inserts_.find(id);
    return found == inserts_.end() ? none : found->second;
  }

  bool index_inserts() {
    inserts_.reserve(history_.size());
    for (Index i = 0; i < history_.size(); ++i) {
      const Value id = history_[i].arg[1];
      if (may_insert(i) && (is_head(id) || !inserts_.emplace(id, i).second)) return false;
    }
    return true;
  }

  void note_what_was_present(Index i) {
    if (history_.op(i) == read) {
      reads_.push_back(i);
      for (const Value id : history_[i].result.items()) require(id, i);
    } else if (history_[i].result.is_true()) {
      if (history_.op(i) == insert_after) nodes_[i].shown_by = i;
      if (!is_head(sought(i))) require(sought(i), i);
    }
  }

  // `observer` saw `id`. If that makes a pending insert effective, its key was there too.
  void require(Value id, Index observer) {
    for (const Index first = observer; finding_.holds();) {
      const Index insert = insert_of(id);
      if (insert == none || insert == observer) {
        fail("absent", {first, observer},
             fmt::format("{} needs {} to be in the list, but nothing else inserted it.",
                         history_.describe(observer), describe(id)));
        return;
      }
      order_.add({insert, observer, first});
      if (!history_[insert].pending() || is_effective(insert)) return;
      nodes_[insert].shown_by = first;
      id = sought(insert);
      observer = insert;
      if (is_head(id)) return;
    }
  }

  void note_what_was_absent(Index i) {
    if (history_.op(i) == read || history_[i].pending() || history_[i].result.is_true()) return;
    if (is_head(sought(i))) {
      fail("head", {i}, history_.describe(i) + ", but the head is always in the list.");
    } else if (const Index insert = insert_of(sought(i)); insert != none && is_effective(insert)) {
      order_.add({i, insert});
    }
  }

  // Each read shows all that a shorter one does. So the reads that lack an id are a prefix of that
  // order, and one link from a chain of moments stands for a link from each.
  void order_reads() {
    std::ranges::stable_sort(reads_, {},
                             [&](Index i) { return history_[i].result.items().size(); });
    Index previous = none;
    Index moment = none;
    for (const Index reader : reads_) {
      walk(reader, moment);
      if (previous != none && finding_.holds()) require_superset(reader, previous);
      if (!finding_.holds()) return;
      const Index next = order_.add_moment();
      order_.add({reader, next});
      if (moment != none) order_.add({moment, next});
      moment = next;
      previous = reader;
    }
    for (Index i = 0; i < history_.size() && moment != none; ++i) {
      if (is_effective(i) && nodes_[i].last_read == none) order_.add({moment, i});
    }
  }

  // Holds a read to the preorder of the tree. `shorter_reads` is the moment after all before it.
  void walk(Index reader, Index shorter_reads) {
    std::vector<Index> path;
    for (const Value id : history_[reader].result.items()) {
      const Index insert = insert_of(id);
      const Index seen_by = std::exchange(nodes_[insert].last_read, reader);
      if (seen_by == reader) {
        return fail("twice", {reader, insert},
                    fmt::format("{} shows {} twice, but it was inserted once.",
                                history_.describe(reader), describe(id)));
      }
      if (seen_by == none && shorter_reads != none) order_.add({shorter_reads, insert});

      const Value key = sought(insert);
      Index sibling = none;
      for (; !path.empty() && history_[path.back()].arg[1] != key; path.pop_back()) {
        sibling = path.back();
      }
      if (path.empty() && !is_head(key)) {
        return fail("misplaced", {reader, insert},
                    fmt::format("{} does not show {} among what follows {}, but {} put it there.",
                                history_.describe(reader), describe(id), describe(key),
                                history_.describe_call(insert)));
      }
      if (sibling != none) order_.add({insert, sibling, reader});
      path.push_back(insert);
    }
  }

  void require_superset(Index longer, Index shorter) {
    for (const Value id : history_[shorter].result.items()) {
      if (nodes_[insert_of(id)].last_read == longer) continue;
      return fail("reads", {shorter, longer},
                  fmt::format("{} and {} each show an id that the other lacks, such as {}, but "
                              "nothing is ever removed.",
                              history_.describe(shorter), history_.describe(longer), describe(id)));
    }
  }

  [[nodiscard]] std::string explain(const Precedence::Link& link) const {
    const auto first = history_.describe_call(link.from);
    const auto second = history_.describe_call(link.to);
    if (link.because != none && link.because != link.to && history_.op(link.because) == read &&
        sought(link.from) == sought(link.to)) {
      return fmt::format("{} shows {} ahead of {}, so {} came before {}",
                         history_.describe_call(link.because), describe(history_[link.to].arg[1]),
                         describe(history_[link.from].arg[1]), first, second);
    }
    if (link.because != none) {
      return fmt::format("{} found {}, so it came after {}", second,
                         describe(history_[link.from].arg[1]), first);
    }
    if (history_.op(link.from) == read) {
      return fmt::format("{} returned {}, without {}, so it came before {}", first,
                         describe(history_[link.from].result), describe(history_[link.to].arg[1]),
                         second);
    }
    return fmt::format("{} returned false, so it came before {}", first, second);
  }

  // That an id of the witness was inserted once rests on the other attempts having failed.
  void add_failed_inserts() {
    auto& witness = finding_.witness;
    std::vector<std::uint32_t> failed;
    for (Index i = 0; i < history_.size(); ++i) {
      if (history_.op(i) != insert_after || may_insert(i)) continue;
      const Index insert = insert_of(history_[i].arg[1]);
      if (insert != none && std::ranges::binary_search(witness, history_.member(insert)) &&
          !std::ranges::binary_search(witness, history_.member(i))) {
        failed.push_back(history_.member(i));
      }
    }
    witness.insert(witness.end(), failed.begin(), failed.end());
    std::ranges::sort(witness);
  }

  void fail(const char* cause, const std::vector<Index>& witness, std::string sentence) {
    finding_ = history_.violation(cause, witness, std::move(sentence));
  }

  const History& history_;
  Precedence order_;
  std::vector<Node> nodes_;
  absl::flat_hash_map<Value, Index, ValueHash> inserts_;
  std::vector<Index> reads_;
  Finding finding_;
};

}  // namespace

std::optional<Finding> check_directly(const History& history) { return ListCheck{history}.run(); }

}  // namespace heddle::list
