// Begins a night, or takes one up again.
#pragma once

#include <filesystem>
#include <optional>

#include "stress/nightly/crossing.hpp"
#include "stress/nightly/descriptor.hpp"

namespace heddle::nightly {

// Writes nothing. Its folder is to be inside `out`.
Night night_for(const Plan& plan, const Catalogue& catalogue, const std::filesystem::path& out,
                std::uint64_t seed, const std::optional<Night>& baseline);

// Makes the folder, with the plan and the baseline's failing traces in it.
void begin(const Night& night, const Plan& plan, const std::optional<Night>& baseline);

// It is an Error if the plan or the binary has changed, or if Slurm still has cells of it.
Night resume(const std::filesystem::path& folder, const std::optional<std::string>& plan);

// Those that are not finished. The ones that failed in the baseline come first.
std::vector<std::size_t> cells_to_run(const Night& night);

// Points the link `latest`, beside the night, at it.
void mark_latest(const Night& night);

// Keeps a second runner from the night, for as long as it lives.
class Claim {
 public:
  explicit Claim(const Night& night);

 private:
  Descriptor file_;
};

}  // namespace heddle::nightly
