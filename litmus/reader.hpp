// Reads litmus files. What cannot be read, or is not modelled, is an Error that names its line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "litmus/test.hpp"
#include "traces/input.hpp"

namespace heddle::litmus {

// In either format.
std::vector<Test> read_tests(const std::string& file);

// herd's format for PTX, as Dartagnan has it.
Test parse_ptx(std::string_view text);

// JSON Lines, with one progress test in each.
std::vector<Test> parse_progress_tests(Input& input);

}  // namespace heddle::litmus
