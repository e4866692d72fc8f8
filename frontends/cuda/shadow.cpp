#include "frontends/cuda/shadow.hpp"

#include <new>

namespace heddle::cuda {

void Shadow::clear() {
  for (Page& page : pages_) {
    page.common = {};
    std::ranges::fill(page.cells, Cell{});
  }
  overflows_.clear();
}

void Shadow::split(Page& page, Word number) {
  page.cells.assign(std::min(page_size, granules_ - number * page_size), page.common);
  bytes_in_use_ += page.cells.size() * sizeof(Cell);
  if (!overflows(page.common)) return;
  for (Cell& cell : page.cells) cell.back() = link_to(overflow_of(page.common));
}

Record Shadow::link_to(std::vector<Overflow> overflow) {
  if (overflows_.size() == Record::most_periods) throw std::bad_alloc{};
  overflows_.push_back(std::move(overflow));
  return record_of(Sort::link, static_cast<std::uint32_t>(overflows_.size() - 1), 0);
}

void Shadow::spill(Cell& cell, Record record) {
  if (!overflows(cell)) cell.back() = link_to({{cell.back().sort(), {cell.back()}}});
  auto& all = overflow_of(cell);
  auto own = std::ranges::find(all, record.sort(), &Overflow::sort);
  if (own == all.end()) own = all.insert(own, {record.sort()});
  own->records.push_back(record);
  bytes_in_use_ += sizeof record;
}

}  // namespace heddle::cuda
