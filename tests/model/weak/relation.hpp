// Relations on at most 32 events, with the operators that memory models are written in.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <stdexcept>

namespace heddle::test {

class Relation {
 public:
  explicit Relation(std::size_t size) : size_{size} {
    if (size > rows_.size()) throw std::length_error{"too many events for a relation"};
  }
  template <class Holds>
  Relation(std::size_t size, Holds holds) : Relation{size} {
    for (std::size_t a = 0; a < size; ++a) {
      for (std::size_t b = 0; b < size; ++b) {
        if (holds(a, b)) add(a, b);
      }
    }
  }

  void add(std::size_t a, std::size_t b) { rows_[a] |= 1U << b; }
  [[nodiscard]] bool has(std::size_t a, std::size_t b) const { return ((rows_[a] >> b) & 1U) != 0; }

  friend Relation operator|(Relation left, const Relation& right) {
    for (std::size_t a = 0; a < left.size(); ++a) left.rows_[a] |= right.rows_[a];
    return left;
  }
  friend Relation operator&(Relation left, const Relation& right) {
    for (std::size_t a = 0; a < left.size(); ++a) left.rows_[a] &= right.rows_[a];
    return left;
  }
  friend Relation operator-(Relation left, const Relation& right) {
    for (std::size_t a = 0; a < left.size(); ++a) left.rows_[a] &= ~right.rows_[a];
    return left;
  }
  // Composition.
  friend Relation operator*(const Relation& left, const Relation& right) {
    Relation result{left.size()};
    for (std::size_t a = 0; a < left.size(); ++a) {
      for (auto row = left.rows_[a]; row != 0; row &= row - 1) {
        result.rows_[a] |= right.rows_[static_cast<std::size_t>(std::countr_zero(row))];
      }
    }
    return result;
  }

  [[nodiscard]] Relation inverse() const {
    return {size(), [&](std::size_t a, std::size_t b) { return has(b, a); }};
  }
  [[nodiscard]] Relation optional() const {
    Relation result = *this;
    for (std::size_t a = 0; a < size(); ++a) result.add(a, a);
    return result;
  }
  [[nodiscard]] Relation transitive() const {
    Relation result = *this;
    for (std::size_t via = 0; via < size(); ++via) {
      for (std::size_t a = 0; a < size(); ++a) {
        if (result.has(a, via)) result.rows_[a] |= result.rows_[via];
      }
    }
    return result;
  }

  [[nodiscard]] bool is_empty() const { return rows_ == Rows{}; }
  [[nodiscard]] bool is_irreflexive() const {
    return (*this & Relation{size()}.optional()).is_empty();
  }
  [[nodiscard]] bool is_acyclic() const { return transitive().is_irreflexive(); }

 private:
  using Rows = std::array<std::uint32_t, 32>;

  [[nodiscard]] std::size_t size() const { return size_; }

  std::size_t size_;
  Rows rows_{};
};

}  // namespace heddle::test
