// A source that registers protocols, run with no build system. It is compiled into a library, and
// the same command is run again by a process that loads that, as do its workers.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "campaign/campaign.hpp"
#include "runtime/subject.hpp"

namespace heddle::programs {

// The process prints its own results. This gives the gravest.
Verdict run_again_with(const std::filesystem::path& source, const RunRequest& request);

// What the user has called heddle, also in that process.
std::string own_name();

// Those of the library that this process is to load, if any. It is loaded by the first call.
const std::vector<std::string>& loaded_protocols();

// What a machine is to run for a subject: itself, unless it holds existing code that heddle can
// see.
class Explorable {
 public:
  // `recorded` is a trace that is to be replayed, or null.
  Explorable(const Subject& subject, const std::string& machine, const Trace* recorded);

  [[nodiscard]] const Program& program() const { return *program_; }
  // A process can run only one execution of such code at a time.
  [[nodiscard]] bool is_native() const { return program_->native_code() != nullptr; }

  // Names the memory of a failure, or says what a pass has left unchecked.
  void complete(Result& result, const Campaign& campaign) const;

 private:
  std::unique_ptr<Program> program_;
  bool holds_objects_;
};

// Those that a machine takes for it, beyond its own.
std::vector<Parameter> parameters_for_existing_code(const detail::Definition& protocol);

}  // namespace heddle::programs
