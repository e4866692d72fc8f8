#include "heddle/setup.hpp"

#include <algorithm>

#include "core/layout.hpp"

namespace heddle {

std::string detail::take_name(std::string_view& names) {
  names.remove_prefix(std::min(names.find_first_not_of(", "), names.size()));
  const auto name = names.substr(0, names.find_first_of(", "));
  names.remove_prefix(name.size());
  return std::string{name};
}

void Setup::overwrite(Address address, const void* initial, std::uint32_t size) {
  layout_->overwrite(address, {static_cast<const std::byte*>(initial), size});
}

std::uint32_t Setup::reserve(detail::Region region, const void* initial) {
  return layout_->add(std::move(region), initial);
}

}  // namespace heddle
