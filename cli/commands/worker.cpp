// What a supervisor starts: heddle worker BACKEND ORDERS COUNT.
#include "cli/command.hpp"
#include "cli/runners.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "stress/probe/probe.hpp"

namespace heddle::cli {
namespace {

void run(const Arguments& arguments, Output& /*output*/) {
  const auto& words = arguments.operands;
  const auto workers = words.size() == 3 ? parse_integer<std::uint32_t>(words[2]) : std::nullopt;
  if (!workers) throw Error{"only heddle itself starts workers"};
  probe::definition();
  backend_named(words[0]).work(words[1], *workers);
}

}  // namespace

Command worker_command() { return {"worker", "", "[WORD...]", {}, run}; }

}  // namespace heddle::cli
