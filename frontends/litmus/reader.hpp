// Reads litmus files. What cannot be read, or is not modelled, is an Error that names its line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/input.hpp"
#include "frontends/litmus/test.hpp"

namespace heddle::litmus {

// In either format.
std::vector<Test> read_tests(const std::string& file);

// herd's format for PTX, as Dartagnan has it.
Test parse_ptx(std::string_view text);

// JSON Lines, with one progress test in each.
std::vector<Test> parse_progress_tests(Input& input);

}  // namespace heddle::litmus
