// What the commands that read a trace or a history make of their flags.
#pragma once

#include <string>

#include "checker/criteria.hpp"
#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "core/finding.hpp"

namespace heddle::cli {

constexpr Flag format_flag{"--format", "F", "json, edn or jepsen-log (default: by content)"};

// "-" is the standard input.
Trace load(const std::string& file, const Arguments& arguments);
Criteria criteria_for(const Trace& trace, const Arguments& arguments);
Result examine_file(const std::string& file, const Arguments& arguments, std::uint32_t jobs = 1);

}  // namespace heddle::cli
