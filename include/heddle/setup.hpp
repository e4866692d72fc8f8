// What a protocol's constructor is given: it declares the named locations, and reads parameters.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "heddle/address.hpp"
#include "heddle/detail/region.hpp"
#include "heddle/remote.hpp"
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

// An array for each block of a GPU, as `__shared__` memory is.
template <class T>
class PerBlock {
 public:
  constexpr PerBlock() = default;

  // The first element of the actor's own block.
  [[nodiscard]] HEDDLE_FN Ptr<T> of(const Shared& memory) const {
    return shares_[Actor{memory.coordinates().block}];
  }

 private:
  friend class Setup;
  explicit PerBlock(PerActor<T> shares) : shares_{shares} {}

  PerActor<T> shares_;
};

// Hands each actor elements on its own rank.
template <class T>
class Pool {
 public:
  constexpr Pool() = default;

  // It may give the last element that this actor has freed, with what that still holds. In remote
  // memory, that is the last one on its own rank.
  [[nodiscard]] HEDDLE_FN Ptr<T> allocate(Memory& memory, Site site = Site::here()) {
    if (freed_ && (used_ == per_actor_ || memory.choose(2, site) == 1)) {
      const Ptr<T> element = freed_;
      freed_ = {};
      memory.port().perform(detail::access_to(element, Action::reuse, site));
      return element;
    }
    memory.check(used_ < per_actor_, "the pool has an element left", site);
    return shares_[memory.actor()][used_++];
  }

  // Any actor may free an element. Until it is allocated again, an access is an `invalid-access`.
  template <class AnyMemory>
  HEDDLE_FN void free(AnyMemory& memory, Ptr<T> element, Site site = Site::here()) {
    const auto owner = static_cast<std::uint32_t>(number(element.rank()));
    const Word place = Word{element.offset()} - shares_[Actor{owner}].offset();
    memory.check(
        owner < memory.actors() && place % sizeof(T) == 0 && place / sizeof(T) < per_actor_,
        "what is freed is an element of the pool", site);
    static_cast<Memory&>(memory).port().perform(detail::access_to(element, Action::free, site));
    if (AnyMemory::route == Route::direct || Actor{owner} == memory.actor()) freed_ = element;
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
  Ptr<T> freed_;
};

// Each declaration starts on a 64-byte line of its own, and each element as `initial`. A rank
// beyond the last actor's only holds memory. Shared memory ignores ranks.
class Setup {
 public:
  Setup(Layout& layout, const Settings& settings, std::uint32_t actors, std::uint32_t operations,
        Grid grid = {})
      : layout_{&layout},
        settings_{&settings},
        actors_{actors},
        operations_{operations},
        grid_{grid} {}

  [[nodiscard]] const Settings& settings() const { return *settings_; }
  [[nodiscard]] std::uint32_t actors() const { return actors_; }
  [[nodiscard]] Grid grid() const { return grid_; }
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

  // Gives what was declared, or a part of it, another value to start with.
  template <class T>
  void set(Ptr<T> location, std::type_identity_t<T> initial) {
    static_assert(std::is_trivially_copyable_v<T>);
    overwrite(location.address(), detail::without_padding(&initial), sizeof(T));
  }

  template <class T>
  PerActor<T> per_actor(std::string_view name, std::uint64_t count = 1, T initial = {}) {
    return in_shares(detail::region_of<T>(name), actors_, count, initial);
  }

  template <class T>
  PerBlock<T> per_block(std::string_view name, std::uint64_t count = 1, T initial = {}) {
    auto region = detail::region_of<T>(name);
    region.is_of_blocks = true;
    return PerBlock<T>{in_shares(std::move(region), grid_.blocks, count, initial)};
  }

  WindowLocks window_locks(std::string_view name) {
    WindowLocks locks;
    locks.offset_ = per_actor<std::int64_t>(name)[Actor{0}].offset();
    return locks;
  }

  // Room for every operation to allocate `per_operation` elements.
  template <class T>
  Pool<T> pool(std::string_view name, std::uint32_t per_operation = 1, T initial = {}) {
    const std::uint64_t count = std::uint64_t{per_operation} * operations_;
    return {per_actor<T>(name, count, initial), static_cast<std::uint32_t>(count), actors_};
  }

 private:
  template <class T>
  PerActor<T> in_shares(detail::Region region, std::uint32_t shares, std::uint64_t count,
                        T initial) {
    region.count = count;
    region.shares = shares;
    region.indexed = true;
    const auto share_size = static_cast<std::uint32_t>(region.share_size());
    return {reserve(std::move(region), detail::without_padding(&initial)), share_size};
  }

  std::uint32_t reserve(detail::Region region, const void* initial);
  void overwrite(Address address, const void* initial, std::uint32_t size);

  Layout* layout_;
  const Settings* settings_;
  std::uint32_t actors_;
  std::uint32_t operations_;
  Grid grid_;
};

}  // namespace heddle
