// A result as one page that works offline. page/data.js describes what the page is given.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/finding.hpp"
#include "report/source.hpp"

namespace heddle {

struct PageOptions {
  std::vector<std::uint32_t> linearization{};  // Of the earliest operations, if one is known.
  Folders sources{};
  std::string program = "heddle";    // As the user calls it.
  std::vector<std::byte> initial{};  // The memory's first values, if they are known.
  // Of the page of a nightly run's cell: the trace's path within the nightly run's folder.
  std::string in_nightly_run{};
};

// The result has a trace.
std::string result_html(const Result& result, const PageOptions& options);

}  // namespace heddle
