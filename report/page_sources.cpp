#include "report/page_sources.hpp"

#include "base/json_writer.hpp"
#include "core/trace.hpp"

namespace heddle {

std::optional<std::size_t> PageSources::add(Site site) {
  constexpr std::size_t most_sites = 200;
  const std::pair<std::string, std::uint32_t> place{site.file, site.line};
  if (const auto known = sites_.find(place); known != sites_.end()) return known->second;
  if (site.line == 0 || sites_.size() == most_sites) return std::nullopt;
  const auto [first, lines] = quote(site, folders_);
  JsonObject json;
  json.add("name", abridged(describe(site))).add("line", site.line).add("first", first);
  quotes_.push_back(json.raw("lines", json_array(lines, json_quote)).text());
  return sites_[place] = quotes_.size() - 1;
}

std::optional<std::size_t> PageSources::add(std::string_view place) {
  const auto colon = place.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string file{place.substr(0, colon)};
  return add(Site{file.c_str(), parse_integer<std::uint32_t>(place.substr(colon + 1)).value_or(0)});
}

std::string PageSources::json() const {
  return json_array(quotes_, [](const std::string& json) { return json; });
}

}  // namespace heddle
