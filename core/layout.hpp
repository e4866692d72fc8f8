// A protocol's memory for one scenario: which addresses exist, who owns them, what they are called
// and what they start as. All ranks share one range of offsets, and each offset has one owner.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "heddle/address.hpp"
#include "heddle/detail/region.hpp"

namespace heddle {

class Layout {
 public:
  static constexpr std::uint64_t max_size = std::uint64_t{64} << 20U;
  static constexpr std::int32_t max_ranks = 65536;

  struct Extent {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };

  struct Location {
    std::string name;
    Extent extent;
    detail::Format format{};
  };

  // Returns the region's offset. Without `initial`, its elements start as zeros.
  std::uint32_t add(detail::Region region, const void* initial);

  // `other` has its first regions.
  void copy_image_of(const Layout& other);
  // Of a region with one field. A name that is taken gets a number.
  void rename(std::uint32_t offset, const std::string& name, detail::Format format);

  // It is an Error unless those bytes have been added.
  void overwrite(Address address, std::span<const std::byte> initial);

  [[nodiscard]] const std::vector<detail::Region>& regions() const { return regions_; }
  [[nodiscard]] std::span<const std::byte> image() const { return image_; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(image_.size()); }
  // One more than the highest rank that owns anything.
  [[nodiscard]] std::uint32_t ranks() const { return ranks_; }
  [[nodiscard]] std::vector<Extent> extents_of(Rank rank) const;

  [[nodiscard]] bool contains(Address address, std::uint32_t size) const {
    const auto index = address.offset / detail::line_size;
    return index < lines_.size() && lines_[index].owner == address.rank &&
           std::uint64_t{address.offset} + size <= lines_[index].end;
  }
  // Of an offset that it contains. The rank of its address is then the number of that block.
  [[nodiscard]] bool is_of_a_block(std::uint32_t offset) const {
    return lines_[offset / detail::line_size].is_of_a_block;
  }
  [[nodiscard]] std::optional<Rank> owner(std::uint32_t offset) const;

  // The smallest named thing that covers these bytes: "nodes[3].next", "nodes[3]" or "offset 8".
  // A `size` of 0 names the element that starts there, as befits a pointer.
  [[nodiscard]] Location locate(std::uint32_t offset, std::uint32_t size) const;
  [[nodiscard]] std::optional<Location> find(std::string_view name) const;

 private:
  // Of the share that a line belongs to.
  struct Line {
    std::uint32_t end = 0;
    Rank owner{};
    std::uint32_t region = 0;
    bool is_of_a_block = false;
  };

  std::vector<detail::Region> regions_;
  std::vector<Line> lines_{1};
  std::vector<std::byte> image_{detail::line_size};
  std::uint32_t ranks_ = 0;
};

}  // namespace heddle
