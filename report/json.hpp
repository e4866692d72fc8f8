// A result as one line of JSON. docs/result.schema.json describes it.
#pragma once

#include <string>

#include "core/finding.hpp"

namespace heddle {

std::string result_json(const Result& result);

}  // namespace heddle
