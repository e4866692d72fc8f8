#include "core/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heddle {

using detail::Field;
using detail::Region;

namespace {

std::uint32_t share_offset(const Region& region, std::uint64_t share) {
  return region.offset + static_cast<std::uint32_t>(share * region.share_size());
}

// What the names of the fields in these bytes have in common: ".next" for ".next.rank" and
// ".next.disp".
std::string common_name(const Region& region, std::uint32_t begin, std::uint32_t end) {
  std::optional<std::string> common;
  for (const Field& field : region.fields) {
    if (field.offset >= end || field.offset + field.size <= begin) continue;
    if (!common) common = field.name;
    while (!common->empty() && field.name != *common && !field.name.starts_with(*common + '.') &&
           !field.name.starts_with(*common + '[')) {
      common->erase(std::min(common->find_last_of(".["), common->size() - 1));
    }
  }
  return common.value_or("");
}

}  // namespace

std::uint32_t Layout::add(Region region, const void* initial) {
  const auto first_rank = number(region.first_rank);
  if (std::ranges::find(regions_, region.name, &Region::name) != regions_.end()) {
    throw Error{fmt::format("two locations are named '{}'", region.name)};
  }
  if (first_rank < 0 || std::int64_t{first_rank} + region.shares > max_ranks) {
    throw Error{fmt::format("'{}' must be on ranks 0 to {}", region.name, max_ranks - 1)};
  }
  if (region.stride == 0 || region.count > max_size / region.stride ||
      size() + region.share_size() * region.shares > max_size) {
    throw Error{fmt::format("'{}' takes the protocol's memory past its limit of {} MiB",
                            region.name, max_size >> 20U)};
  }
  region.offset = size();
  image_.resize(share_offset(region, region.shares));
  for (std::uint32_t share = 0; share < region.shares; ++share) {
    const auto begin = share_offset(region, share);
    const auto end = begin + static_cast<std::uint32_t>(region.count * region.stride);
    lines_.insert(lines_.end(), region.share_size() / detail::line_size,
                  {end, Rank{first_rank + static_cast<std::int32_t>(share)},
                   static_cast<std::uint32_t>(regions_.size()), region.is_of_blocks});
    for (auto at = begin; initial != nullptr && at < end; at += region.stride) {
      std::memcpy(&image_[at], initial, region.stride);
    }
  }
  ranks_ = std::max(ranks_, static_cast<std::uint32_t>(first_rank) + region.shares);
  return regions_.emplace_back(std::move(region)).offset;
}

void Layout::copy_image_of(const Layout& other) {
  std::copy_n(other.image_.begin(), std::min(size(), other.size()), image_.begin());
}

void Layout::rename(std::uint32_t offset, const std::string& name, detail::Format format) {
  Region& region = regions_[lines_[offset / detail::line_size].region];
  region.fields.front().format = format;
  region.name.clear();
  std::string unique = name;
  for (int n = 2; std::ranges::count(regions_, unique, &Region::name) > 0; ++n) {
    unique = fmt::format("{}'{}", name, n);
  }
  region.name = std::move(unique);
}

void Layout::overwrite(Address address, std::span<const std::byte> initial) {
  if (!contains(address, static_cast<std::uint32_t>(initial.size()))) {
    throw Error{fmt::format("Setup::set was given offset {} of rank {}, which was not declared",
                            address.offset, number(address.rank))};
  }
  std::ranges::copy(initial, &image_[address.offset]);
}

std::vector<Layout::Extent> Layout::extents_of(Rank rank) const {
  std::vector<Extent> extents;
  for (const Region& region : regions_) {
    const auto share = static_cast<std::uint32_t>(number(rank) - number(region.first_rank));
    if (share < region.shares && region.count > 0) {
      extents.push_back(
          {share_offset(region, share), static_cast<std::uint32_t>(region.count * region.stride)});
    }
  }
  return extents;
}

std::optional<Rank> Layout::owner(std::uint32_t offset) const {
  const auto index = offset / detail::line_size;
  if (index >= lines_.size() || offset >= lines_[index].end) return std::nullopt;
  return lines_[index].owner;
}

Layout::Location Layout::locate(std::uint32_t offset, std::uint32_t size) const {
  if (!owner(offset)) return {fmt::format("offset {}", offset), {offset, size}};
  const Region& region = regions_[lines_[offset / detail::line_size].region];
  const auto share = (offset - region.offset) / region.share_size();
  const auto in_share = offset - share_offset(region, share);
  const auto begin = in_share % region.stride;

  Location location{region.name, {offset, size}};
  if (region.indexed) {
    location.name += fmt::format("[{}]", share * region.count + in_share / region.stride);
  }
  if (size == 0 && begin == 0) return location;
  location.name += common_name(region, begin, begin + std::max(size, 1U));
  for (const Field& field : region.fields) {
    if (field.offset == begin && field.size == size) location.format = field.format;
    if (field.offset < begin && begin < field.offset + field.size) {
      location.name += fmt::format("+{}", begin - field.offset);
    }
  }
  return location;
}

std::optional<Layout::Location> Layout::find(std::string_view name) const {
  for (const Region& region : regions_) {
    if (!name.starts_with(region.name) || region.count == 0) continue;
    auto rest = name.substr(region.name.size());
    std::optional<std::uint64_t> index = 0;
    if (region.indexed) {
      const auto close = rest.find(']');
      if (!rest.starts_with('[') || close == std::string_view::npos) continue;
      index = parse_integer<std::uint64_t>(rest.substr(1, close - 1));
      rest.remove_prefix(close + 1);
    }
    const auto field = std::ranges::find(region.fields, rest, &Field::name);
    if (!index || *index >= region.count * region.shares || field == region.fields.end()) continue;
    const auto element = share_offset(region, *index / region.count) +
                         static_cast<std::uint32_t>(*index % region.count) * region.stride;
    return Location{std::string{name}, {element + field->offset, field->size}, field->format};
  }
  return std::nullopt;
}

}  // namespace heddle
