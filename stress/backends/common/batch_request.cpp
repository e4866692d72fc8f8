#include "stress/backends/common/batch_request.hpp"

#include <fmt/format.h>

#include <cstring>
#include <numeric>

#include "base/error.hpp"
#include "base/file.hpp"
#include "stress/backends/common/records.hpp"

namespace heddle::common {
namespace {

// The tail is a name, a NUL and a text.
struct Named {
  static constexpr int type = 2;
  enum class Of : std::uint8_t { run, setting, fact } of;
};

// The tail is its invocations. Each scenario starts with its script before.
struct ScriptOf {
  static constexpr int type = 3;
  Phase phase;
};

struct Sealed {
  static constexpr int type = 4;
  std::uint64_t run_seed;
};

void add_named(BatchRequest& request, Named::Of of, std::string_view both) {
  const std::string name{both.substr(0, both.find('\0'))};
  const std::string text{both.substr(std::min(name.size() + 1, both.size()))};
  if (of == Named::Of::setting) return request.origin.settings.set(name, text);
  if (of == Named::Of::fact) {
    request.origin.facts[name] = text;
  } else if (name == "folder") {
    request.folder = text;
  } else if (name == "machine") {
    request.origin.machine = text;
  } else {
    (name == "protocol" ? request.origin.protocol : request.origin.backend) = text;
  }
}

void add_script(std::vector<Scenario>& scenarios, Phase phase, journal::Bytes bytes) {
  if (phase == Phase::before || scenarios.empty()) scenarios.emplace_back();
  Scenario& scenario = scenarios.back();
  Script& script = phase == Phase::during   ? scenario.actors.emplace_back()
                   : phase == Phase::before ? scenario.before
                                            : scenario.after;
  script.resize(bytes.size() / sizeof(Invocation));
  if (!script.empty()) std::memcpy(script.data(), bytes.data(), script.size() * sizeof(Invocation));
}

}  // namespace

std::uint8_t BatchRequest::delay_pattern_of(std::uint64_t round) const {
  const DelayWeights& weights = numbers.delay_weights;
  auto left = Random{derive(seed_of(round), ~Word{0})}.below(
      std::accumulate(weights.begin(), weights.end(), weights.size()));
  std::uint8_t pattern = 0;
  for (; left > weights.at(pattern); ++pattern) left -= weights.at(pattern) + 1U;
  return pattern;
}

// A NIC promises more than MPI does, so this is not for one, nor for a protocol that is meant for
// one.
bool BatchRequest::holds_back(std::uint64_t round) const {
  const auto machine = origin.facts.find(meant_for_fact);
  return numbers.delays && machine != origin.facts.end() && machine->second == "rma" &&
         origin.backend != "verbs" && Random{derive(seed_of(round), ~Word{1})}.below(2) == 0;
}

std::filesystem::path request_path(const std::filesystem::path& folder) {
  return folder / "orders";
}

std::filesystem::path journal_path(const std::filesystem::path& folder, std::uint32_t worker) {
  return folder / fmt::format("worker-{}.journal", worker);
}

void save_request(const BatchRequest& request) {
  journal::Writer writer;
  const auto require = [](bool done) {
    if (!done) throw system_error("cannot hold the workers' request");
  };
  const auto add = [&](Named::Of of, const std::string& name, const std::string& text) {
    require(writer.append(Named{of}, bytes_of(name + '\0' + text)));
  };
  require(writer.open_unnamed() && writer.append(request.numbers));
  add(Named::Of::run, "folder", request.folder);
  add(Named::Of::run, "protocol", request.origin.protocol);
  add(Named::Of::run, "machine", request.origin.machine);
  add(Named::Of::run, "backend", request.origin.backend);
  for (const auto& [name, text] : request.origin.settings.entries()) {
    add(Named::Of::setting, name, text);
  }
  for (const auto& [name, text] : request.origin.facts) add(Named::Of::fact, name, text);
  for (const Scenario& scenario : request.scenarios) {
    for_each_script(scenario, [&](const Script& script, Actor, Phase phase) {
      require(writer.append(ScriptOf{phase}, std::as_bytes(std::span{script})));
    });
  }
  require(writer.append(Sealed{request.origin.seed}));
  write_file(request_path(request.folder), text_of(writer.bytes()));
}

BatchRequest parse_request(std::string_view bytes) {
  BatchRequest request;
  for (journal::Cursor cursor{bytes_of(bytes)}; !cursor.at_end();) {
    const auto entry = cursor.next();
    if (entry.is<BatchRequest::Numbers>()) {
      request.numbers = entry.as<BatchRequest::Numbers>();
    } else if (entry.is<Named>()) {
      add_named(request, entry.as<Named>().of, text_of(entry.tail<Named>()));
    } else if (entry.is<ScriptOf>()) {
      add_script(request.scenarios, entry.as<ScriptOf>().phase, entry.tail<ScriptOf>());
    } else if (entry.is<Sealed>() && request.numbers.repeats > 0 &&
               request.numbers.workers <= Layout::max_ranks) {
      request.origin.seed = entry.as<Sealed>().run_seed;
      return request;
    }
  }
  throw Error{"the workers' request is damaged or cut short"};
}

}  // namespace heddle::common
