#include <algorithm>

#include "base/error.hpp"
#include "campaign/commands.hpp"
#include "campaign/prepare.hpp"
#include "campaign/runners.hpp"
#include "core/settings.hpp"

namespace heddle {
namespace {

Diagnosis diagnose(const Backend& backend, const Settings& settings,
                   const BackendOptions& options) {
  try {
    return {backend.name, backend.diagnose(settings, options)};
  } catch (const Unavailable& error) {
    return {backend.name, std::nullopt, error.what(), backend.fix};
  } catch (const CannotStart& error) {
    return {backend.name, std::nullopt, error.what(), backend.fix};
  }
}

}  // namespace

void diagnose_backends(const RunRequest& request,
                       const std::function<void(const Diagnosis&)>& sink) {
  const auto tried = request.backend ? std::vector{backend_named(*request.backend)} : backends();
  std::vector<Parameter> parameters;
  for (const Backend& backend : tried) {
    if (served_as_worker(backend)) return;
    std::ranges::copy(backend.parameters, std::back_inserter(parameters));
  }
  // Two backends may each have a parameter of one name.
  std::vector<Settings> settings;
  settings.reserve(tried.size());
  for (const Backend& backend : tried) {
    const auto& own = backend.parameters;
    settings.push_back(resolve(own, {}, narrowed(request, own, parameters).settings));
  }
  const BackendOptions options = backend_options(request);
  for (std::size_t n = 0; n < tried.size(); ++n) sink(diagnose(tried[n], settings[n], options));
}

}  // namespace heddle
