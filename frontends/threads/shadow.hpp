// For each word that a program has touched, the accesses that a later one could race with. One is
// dropped once another that happens after it would race with all that it would, as in FastTrack
// (Flanagan and Freund, 2009). To forget them all costs only what was touched.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>
#include <vector>

#include "frontends/native/heap.hpp"

namespace heddle::threads {

struct Touch {
  const void* returns_to = nullptr;
  native::StackId callers = 0;
  std::uint32_t interval = 0;
  std::uint32_t next = 0;      // Of the same word. 0 ends the list.
  std::uint8_t bytes = 0;      // A bit for each.
  std::uint8_t step_size = 0;  // If the machine has seen it as a step.
  Action action{};             // read, write, free, or that of an atomic.
  bool changes = false;

  [[nodiscard]] bool is_atomic() const { return action > Action::write && action != Action::free; }
};

class Shadow {
 public:
  static constexpr Word page_size = 4096;

  struct Cell {
    std::uint32_t first = 0;
    std::uint32_t written_in = 0;  // The last interval that has written it.
  };

  Cell& at(Word word) {
    Cached& cached = cache_[(word / page_size ^ word >> 30U) % cache_.size()];
    if (cached.number != word / page_size) cached = {word / page_size, &page(word / page_size)};
    Cell& cell = (*cached.page)[word % page_size / sizeof(Word)];
    if (cell.first == 0 && cell.written_in == 0) used_.push_back(&cell);
    return cell;
  }
  [[nodiscard]] bool has_page_of(Word address) const {
    return pages_.contains(address / page_size);
  }

  Touch& operator[](std::uint32_t id) { return touches_[id]; }
  void add(Cell& cell, Touch touch) {
    touch.next = cell.first;
    if (spare_ == 0) {
      cell.first = static_cast<std::uint32_t>(touches_.size());
      touches_.push_back(touch);
    } else {
      cell.first = std::exchange(spare_, touches_[spare_].next);
      touches_[cell.first] = touch;
    }
  }
  // `link` leads to it, and then to the next.
  void remove(std::uint32_t& link) {
    const std::uint32_t id = link;
    link = std::exchange(touches_[id].next, std::exchange(spare_, id));
  }

  [[nodiscard]] std::size_t words() const { return used_.size(); }
  void clear() {
    for (Cell* cell : used_) *cell = {};
    used_.clear();
    touches_.resize(1);
    spare_ = 0;
  }

 private:
  using Page = std::array<Cell, page_size / sizeof(Word)>;

  struct Cached {
    Word number = ~Word{0};
    Page* page = nullptr;
  };

  Page& page(Word number) {
    auto& known = pages_[number];
    if (!known) known = std::make_unique<Page>();
    return *known;
  }

  absl::flat_hash_map<Word, std::unique_ptr<Page>> pages_;
  std::array<Cached, 256> cache_{};
  std::vector<Cell*> used_;
  std::vector<Touch> touches_{1};
  std::uint32_t spare_ = 0;
};

}  // namespace heddle::threads
