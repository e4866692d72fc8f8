#include "campaign/runners.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heddle {
namespace {

template <class Entry>
Entry named(const char* what, const std::vector<Entry>& table, const std::string& name) {
  for (const Entry& entry : table) {
    if (equal_ignoring_case(entry.name, name)) return entry;
  }
  throw Error{unknown_name(what, name, names_of(table))};
}

template <class Entry>
std::vector<std::string> fitting(std::vector<Entry> table, const detail::Definition& protocol) {
  std::erase_if(table, [&](const Entry& entry) {
    return std::ranges::count(entry.routes, protocol.route) == 0;
  });
  return names_of(table);
}

template <class Entry>
Entry named_and_fitting(const char* what, const std::vector<Entry>& table,
                        const detail::Definition& protocol, const std::string& name) {
  Entry entry = named(what, table, name);
  const auto fit = fitting(table, protocol);
  if (std::ranges::count(fit, entry.name) == 0) {
    if (protocol.route == Route::native)
      throw Error{protocol.name + " calls MPI itself, so only `stress --backend mpi` runs it"};
    throw Error{fmt::format("{} uses {} memory, which {} {} lacks; choose {}", protocol.name,
                            protocol.route == Route::remote ? "remote" : "shared", what, entry.name,
                            listed(fit, "or"))};
  }
  return entry;
}

}  // namespace

std::vector<Backend> backends() {
  return {
      threads_backend(),
      mpi_backend(),
      cuda_backend(),
      verbs_backend(),
  };
}

Backend backend_named(const std::string& name) { return named("backend", backends(), name); }

Backend backend_for(const detail::Definition& protocol, const std::string& name) {
  return named_and_fitting("backend", backends(), protocol, name);
}

model::MachineKind machine_for(const detail::Definition& protocol, const std::string& name) {
  return named_and_fitting("machine", model::machines(), protocol, name);
}

model::StrategyKind strategy_named(const std::string& name) {
  return named("strategy", model::strategies(), name);
}

std::vector<std::string> backends_for(const detail::Definition& protocol) {
  return fitting(backends(), protocol);
}

std::vector<std::string> machines_for(const detail::Definition& protocol) {
  return fitting(model::machines(), protocol);
}

}  // namespace heddle
