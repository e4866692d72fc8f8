// A backend executes scenarios for real. Each has a folder, and a line in the table in
// campaign/runners.cpp.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/runner.hpp"
#include "runtime/subject.hpp"

namespace heddle {

struct BackendOptions {
  std::filesystem::path out{};  // Journals go in a folder inside this one.
  bool steps = true;
  bool delays = true;
  StopToken stop{};
};

// This process's rank in a job that the user's own launcher started.
struct LaunchedRank {
  std::uint32_t rank = 0;
  std::uint32_t ranks = 0;
};

struct Backend {
  std::string name;
  std::string summary;
  std::vector<Route> routes;
  std::vector<Parameter> parameters;

  // Nothing starts before the runner's first batch, which is Unavailable if it cannot.
  std::unique_ptr<Runner> (*open)(Subject subject, const BackendOptions& options) = nullptr;
  // Tries the backend out and says what it found. Unavailable gives the cause.
  Facts (*diagnose)(const Settings& settings, const BackendOptions& options) = nullptr;
  std::string fix{};  // What usually helps then.

  // The body of `heddle worker NAME REQUEST COUNT`.
  void (*work)(const std::filesystem::path& request, std::uint32_t workers) = nullptr;
  // If it gives a rank other than the first, the process does nothing but `work`.
  std::optional<LaunchedRank> (*launched_rank)() = [] { return std::optional<LaunchedRank>{}; };

  // Whether this host has nothing for it to run on.
  bool (*lacks_hardware)() = [] { return false; };
  // The machines that it can emulate. The subject's origin then names one.
  std::vector<std::string> machines{};
};

Backend cuda_backend();
Backend mpi_backend();
Backend threads_backend();
Backend verbs_backend();

}  // namespace heddle
