#include "cli/arguments.hpp"

#include "cli/interrupts.hpp"

namespace heddle::cli {

std::vector<std::string> Arguments::all(std::string_view flag) const {
  return has(flag) ? flags.find(flag)->second : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(std::string_view flag) const {
  return has(flag) ? std::optional{flags.find(flag)->second.back()} : std::nullopt;
}

std::optional<std::uint64_t> Arguments::count(std::string_view flag, std::uint64_t least,
                                              std::uint64_t most) const {
  const auto given = text(flag);
  return given ? std::optional{count_option(flag, *given, least, most)} : std::nullopt;
}

RunRequest Arguments::request() const {
  RunRequest request{.command = words, .stop = interrupt_token()};
  for (const auto& [flag, values] : flags) {
    for (const auto& value : values) set_option(request, flag, value);
  }
  return request;
}

}  // namespace heddle::cli
