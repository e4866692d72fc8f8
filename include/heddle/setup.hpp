// What a protocol's constructor is given: it declares the named locations, and reads parameters.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "heddle/address.hpp"
#include "heddle/detail/region.hpp"
#include "heddle/memory.hpp"
#include "heddle/settings.hpp"

namespace heddle {

class Layout;

// One element, or one array, for each actor, on that actor's rank.
template <class T>
class PerActor {
 public:
  constexpr PerActor() = default;

  [[nodiscard]] HEDDLE_FN Ptr<T> operator[](Actor owner) const {
    return {rank_of(owner), offset_ + number(owner) * share_size_};
  }

 private:
  friend class Setup;
  PerActor(std::uint32_t offset, std::uint32_t share_size)
      : offset_{offset}, share_size_{share_size} {}

  std::uint32_t offset_ = 0;
  std::uint32_t share_size_ = 0;
};

// Hands each actor fresh elements on its own rank. Nothing is freed within a round.
template <class T>
class Pool {
 public:
  constexpr Pool() = default;

  [[nodiscard]] HEDDLE_FN Ptr<T> allocate(Memory& memory, Site site = Site::here()) {
    memory.check(used_ < per_actor_, "the pool has an element left", site);
    return shares_[memory.actor()][used_++];
  }

  // How many elements all actors together can allocate.
  [[nodiscard]] HEDDLE_FN std::uint32_t capacity() const { return capacity_; }

 private:
  friend class Setup;
  Pool(PerActor<T> shares, std::uint32_t per_actor, std::uint32_t actors)
      : shares_{shares}, per_actor_{per_actor}, capacity_{per_actor * actors} {}

  PerActor<T> shares_;
  std::uint32_t per_actor_ = 0;
  std::uint32_t capacity_ = 0;
  std::uint32_t used_ = 0;
};

// Each declaration starts on a 64-byte line of its own, and each element as `initial`. A rank
// beyond the last actor's only holds memory. Shared memory ignores ranks.
class Setup {
 public:
  Setup(Layout& layout, const Settings& settings, std::uint32_t actors, std::uint32_t operations)
      : layout_{&layout}, settings_{&settings}, actors_{actors}, operations_{operations} {}

  [[nodiscard]] const Settings& settings() const { return *settings_; }
  [[nodiscard]] std::uint32_t actors() const { return actors_; }
  // The most operations that one actor makes in this scenario.
  [[nodiscard]] std::uint32_t operations() const { return operations_; }

  template <class T>
  Ptr<T> place(std::string_view name, T initial = {}, Rank rank = {}) {
    auto region = detail::region_of<T>(name);
    region.first_rank = rank;
    return {rank, reserve(std::move(region), detail::without_padding(&initial))};
  }

  // Returns the first element.
  template <class T>
  Ptr<T> array(std::string_view name, std::uint32_t count, T initial = {}, Rank rank = {}) {
    auto region = detail::region_of<T>(name);
    region.count = count;
    region.first_rank = rank;
    region.indexed = true;
    return {rank, reserve(std::move(region), detail::without_padding(&initial))};
  }

  template <class T>
  PerActor<T> per_actor(std::string_view name, std::uint64_t count = 1, T initial = {}) {
    auto region = detail::region_of<T>(name);
    region.count = count;
    region.shares = actors_;
    region.indexed = true;
    const auto share_size = static_cast<std::uint32_t>(region.share_size());
    return {reserve(std::move(region), detail::without_padding(&initial)), share_size};
  }

  // Room for every operation to allocate `per_operation` elements.
  template <class T>
  Pool<T> pool(std::string_view name, std::uint32_t per_operation = 1, T initial = {}) {
    const std::uint64_t count = std::uint64_t{per_operation} * operations_;
    return {per_actor<T>(name, count, initial), static_cast<std::uint32_t>(count), actors_};
  }

 private:
  std::uint32_t reserve(detail::Region region, const void* initial);

  Layout* layout_;
  const Settings* settings_;
  std::uint32_t actors_;
  std::uint32_t operations_;
};

}  // namespace heddle
