// Stands for an actor's stack, which cannot be compared. An actor is deterministic, so its own
// state follows from what it has seen. A failed try of a spin leaves nothing behind but the state
// that the spin declares, so that takes its place. Equal local histories therefore mean equal states.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/trace.hpp"
#include "model/engine/spins.hpp"

namespace heddle::model {

class LocalHistory {
 public:
  // Unless it `is_kept`, all notes are ignored.
  void clear(bool is_kept) {
    is_kept_ = is_kept;
    entries_.clear();
    spins_.clear();
  }

  void note_turn() { add({Entry::Type::turn}); }
  void note_step(StepId step) { add({Entry::Type::step, step}); }

  void enter() {
    if (is_kept_) spins_.push_back(entries_.size());
  }
  void retry(std::span<const std::byte> carried) {
    if (!is_kept_) return;
    entries_.resize(spins_.back());
    Word word = 0;
    for (std::size_t n = 1; n <= carried.size(); ++n) {
      word = (word << 8U) | static_cast<Word>(carried[n - 1]);
      if (n % sizeof(Word) == 0 || n == carried.size()) add({Entry::Type::carried, word});
    }
  }
  void leave() {
    if (is_kept_) spins_.pop_back();
  }

  // A helper may end a step long after it began, so results are looked up only now.
  void add_to(std::vector<Word>& key, const Trace& trace) const {
    key.push_back(entries_.size());
    for (const auto& [type, word] : entries_) {
      key.push_back(static_cast<Word>(type));
      if (type == Entry::Type::carried) key.push_back(word);
      if (type != Entry::Type::step) continue;
      const Step& step = trace.steps[word];
      key.push_back(step.words.is_absent() ? step.result : step.words.hash());
    }
  }

 private:
  struct Entry {
    enum class Type : std::uint8_t { turn, step, carried };

    Type type{};
    Word word = 0;
  };

  void add(Entry entry) {
    if (is_kept_) entries_.push_back(entry);
  }

  bool is_kept_ = false;
  std::vector<Entry> entries_;
  std::vector<std::size_t> spins_;  // Where the try of each open one begins.
};

}  // namespace heddle::model
