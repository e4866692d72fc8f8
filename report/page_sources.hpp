// The places in the source that a page quotes, each once.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/source.hpp"

namespace heddle {

class PageSources {
 public:
  explicit PageSources(Folders folders) : folders_{std::move(folders)} {}

  // Its index in `json()`. There is none for a site without a line, or when the page is full.
  std::optional<std::size_t> add(Site site);
  // "model.f90:31", as a watched call has it.
  std::optional<std::size_t> add(std::string_view place);

  [[nodiscard]] std::string json() const;

 private:
  Folders folders_;
  std::map<std::pair<std::string, std::uint32_t>, std::size_t> sites_;
  std::vector<std::string> quotes_;
};

}  // namespace heddle
