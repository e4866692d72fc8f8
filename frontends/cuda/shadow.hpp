// For each four bytes of a buffer, the accesses that a later one could conflict with. A page keeps
// one cell for all of its bytes until an access covers only a part of it, so a copy costs little.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "heddle/address.hpp"

namespace heddle::cuda {

// Accesses of one sort conflict with the same others.
enum class Sort : std::uint8_t {
  read,
  write,
  read_as_step,  // Its races are allowed.
  write_as_step,
  load,  // These are atomic, and no steps. That is right only while none is in a conflict.
  update,
  load_in_crowd,  // In a launch whose atomics are made in one order, as they come.
  update_in_crowd,
  first_reduction,         // One for each operation that commutes with itself, and size.
  first_atomic_step = 24,  // Two for each size, of which the second changes memory.
  link = 63,               // No access: the cell has more than it can hold.
};

constexpr bool is_plain(Sort sort) { return sort < Sort::load; }
constexpr bool is_in_crowd(Sort sort) {
  return sort == Sort::load_in_crowd || sort == Sort::update_in_crowd;
}
constexpr bool is_step(Sort sort) {
  return sort >= Sort::first_atomic_step || sort == Sort::read_as_step ||
         sort == Sort::write_as_step;
}
constexpr bool is_reduction(Sort sort) {
  return sort >= Sort::first_reduction && sort < Sort::first_atomic_step;
}
constexpr bool changes(Sort sort) {
  return static_cast<unsigned>(sort) % 2 == 1 || is_reduction(sort);
}
constexpr Sort operator+(Sort sort, unsigned more) {
  return static_cast<Sort>(static_cast<unsigned>(sort) + more);
}

// The machine itself judges two atomic steps of one size.
constexpr bool conflict(Sort a, Sort b) {
  if (!changes(a) && !changes(b)) return false;
  if (a >= Sort::first_atomic_step || is_in_crowd(a))
    return static_cast<unsigned>(a) / 2 != static_cast<unsigned>(b) / 2;
  return a != b || !is_reduction(a);
}

struct Record {
  static constexpr std::uint32_t most_periods = 1U << 26U;
  static constexpr std::uint32_t most_sites = 1U << 18U;

  Word bytes : 4 = 0;  // A bit for each. With none, there is no record.
  Word sort_bits : 6 = 0;
  Word thread : 10 = 0;
  Word site : 18 = 0;
  Word period : 26 = 0;

  [[nodiscard]] Sort sort() const { return static_cast<Sort>(sort_bits); }
};

// Its bytes are yet to be set.
inline Record record_of(Sort sort, std::uint32_t period, std::uint32_t site,
                        std::uint32_t thread = 0) {
  Record record;
  record.sort_bits = static_cast<Word>(sort) % 64;
  record.thread = thread % 1024;
  record.site = site % Record::most_sites;
  record.period = period % Record::most_periods;
  return record;
}

class Shadow {
 public:
  static constexpr Word granule = 4;

  using Cell = std::array<Record, 3>;
  // Those of one sort that a cell has no room for.
  struct Overflow {
    Sort sort{};
    std::vector<Record> records{};
    std::size_t size_when_pruned = 4;
  };

  // `bytes_in_use` must outlive it.
  Shadow(Word size, std::size_t& bytes_in_use)
      : granules_{(size + granule - 1) / granule},
        pages_(granules_ / page_size + 1),
        bytes_in_use_{bytes_in_use} {}

  void clear();

  // Gives each cell, the offset of its granule, and which of its bytes are meant.
  template <class Visit>
  void visit(Word offset, Word size, Visit visit) {
    for (const Word end = offset + size; offset < end;) {
      const Word first = offset / granule;
      Page& page = pages_[first / page_size];
      if (end - offset >= page_size * granule && offset % (page_size * granule) == 0 &&
          page.cells.empty()) {
        visit(page.common, offset, 0xFU);
        offset += page_size * granule;
        continue;
      }
      if (page.cells.empty()) split(page, first / page_size);
      const Word next = std::min((first + 1) * granule, end);
      visit(page.cells[first % page_size], first * granule,
            (1U << (next - first * granule)) - (1U << offset % granule));
      offset = next;
    }
  }

  static bool overflows(const Cell& cell) { return cell.back().sort() == Sort::link; }
  std::vector<Overflow>& overflow_of(const Cell& cell) { return overflows_[cell.back().period]; }
  void add(Cell& cell, Record record) {
    for (Record& slot : cell) {
      if (slot.bytes != 0 || slot.sort() == Sort::link) continue;
      slot = record;
      return;
    }
    spill(cell, record);
  }

 private:
  static constexpr Word page_size = 1024;  // In granules.

  struct Page {
    Cell common{};
    std::vector<Cell> cells{};
  };

  void split(Page& page, Word number);
  void spill(Cell& cell, Record record);
  Record link_to(std::vector<Overflow> overflow);

  Word granules_;
  std::vector<Page> pages_;
  std::vector<std::vector<Overflow>> overflows_;
  std::size_t& bytes_in_use_;
};

}  // namespace heddle::cuda
