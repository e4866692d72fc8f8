// What a supervisor starts: heddle worker BACKEND REQUEST COUNT.
#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/runners.hpp"
#include "cli/command.hpp"
#include "stress/probe/probe.hpp"

namespace heddle::cli {
namespace {

void run_worker(const Arguments& arguments, Output& /*output*/) {
  const auto& words = arguments.operands;
  const auto workers = words.size() == 3 ? parse_integer<std::uint32_t>(words[2]) : std::nullopt;
  if (!workers) throw Error{"only heddle itself starts workers"};
  probe::definition();
  backend_named(words[0]).work(words[1], *workers);
}

}  // namespace

Command worker_command() { return {"worker", "", "[WORD...]", {}, run_worker, false}; }

}  // namespace heddle::cli
