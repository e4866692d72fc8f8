#include "campaign/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <random>

#include "base/error.hpp"
#include "base/host.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "core/scenario.hpp"

namespace heddle {
namespace {

constexpr auto no_limit = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint32_t most_jobs = 1024;

[[noreturn]] void reject(std::string_view option, std::string_view wanted, std::string_view text) {
  throw Error{fmt::format("{} takes {}, not '{}'", option, wanted, abridged(text))};
}

// The value of one option, in each way that it can be read.
struct Given {
  std::string_view option;
  const std::string& text;

  template <class T>
  [[nodiscard]] T required(std::optional<T> value, std::string_view wanted) const {
    if (!value) reject(option, wanted, text);
    return *value;
  }

  [[nodiscard]] std::uint64_t count(std::uint64_t least) const {
    return count_option(option, text, least, no_limit);
  }
  [[nodiscard]] std::uint32_t count_to(std::uint32_t most) const {
    return static_cast<std::uint32_t>(count_option(option, text, 1, most));
  }
  [[nodiscard]] Seconds duration() const {
    return required(parse_duration(text), "a time such as 500ms, 30s, 2m or 8h");
  }
  [[nodiscard]] std::uint64_t bytes() const {
    return required(parse_bytes(text), "a size such as 512M or 2G");
  }
  [[nodiscard]] bool is_on() const {
    const bool on = equal_ignoring_case(text, "on");
    if (!on && !equal_ignoring_case(text, "off")) reject(option, "on or off", text);
    return on;
  }
  [[nodiscard]] std::uint64_t passes() const {
    if (equal_ignoring_case(text, "failures")) return 0;
    if (equal_ignoring_case(text, "all")) return no_limit;
    return required(parse_count(text), "failures, all or a number");
  }
  [[nodiscard]] Shard shard() const {
    const auto slash = std::min(text.find('/'), text.size());
    const auto number = parse_count(text.substr(0, slash)).value_or(0);
    const auto count = parse_count(text.substr(std::min(slash + 1, text.size()))).value_or(0);
    if (number == 0 || number > count || count > Shard::most) {
      reject(option,
             fmt::format("I/N, such as 1/4, with I from 1 to N and N at most {}", Shard::most),
             text);
    }
    return {static_cast<std::uint32_t>(number - 1), static_cast<std::uint32_t>(count)};
  }
  [[nodiscard]] std::string place() const {
    const auto colon = text.rfind(':');
    const auto line =
        colon == std::string::npos ? std::nullopt : parse_count(text.substr(colon + 1));
    if (colon == 0 || !line || text.find('\n') != std::string::npos)
      reject(option, "FILE:LINE, such as queue.hpp:120", text);
    return fmt::format(
        "{}:{}",
        std::filesystem::path{text.substr(0, colon)}.lexically_normal().relative_path().string(),
        *line);
  }
  void add_to(Settings& settings) const {
    const auto equals = text.find('=');
    if (equals == std::string::npos) reject(option, "NAME=VALUE", text);
    settings.set(text.substr(0, equals), text.substr(equals + 1));
  }
};

struct RequestOption {
  std::string_view name;
  void (*set)(RunRequest& request, Given given);
};

constexpr std::uint32_t largest_size = Scenario::max_operations;

constexpr RequestOption request_options[] = {
    {"--machine", [](RunRequest& to, Given given) { to.machine = given.text; }},
    {"--backend", [](RunRequest& to, Given given) { to.backend = given.text; }},
    {"--strategy", [](RunRequest& to, Given given) { to.strategy = given.text; }},
    {"--set", [](RunRequest& to, Given given) { given.add_to(to.settings); }},
    {"--delays", [](RunRequest& to, Given given) { to.delays = given.is_on(); }},
    {"--steps", [](RunRequest& to, Given given) { to.steps = given.is_on(); }},
    {"--flags",
     [](RunRequest& to, Given given) { to.flags = to.flags.value_or("") + ' ' + given.text; }},
    {"--ignore-race",
     [](RunRequest& to, Given given) { to.ignored_races.push_back(given.place()); }},
    {"--gdb", [](RunRequest& to, Given) { to.has_debugger = true; }},
    {"--actors",
     [](RunRequest& to, Given given) { to.size.actors = given.count_to(largest_size); }},
    {"--ops",
     [](RunRequest& to, Given given) { to.size.operations = given.count_to(largest_size); }},
    {"--scenario", [](RunRequest& to, Given given) { to.scenario = given.text; }},
    {"--seed", [](RunRequest& to, Given given) { to.seed = given.count(0); }},
    {"--shard", [](RunRequest& to, Given given) { to.shard = given.shard(); }},
    {"--format", [](RunRequest& to, Given given) { to.format = given.text; }},
    {"--independent", [](RunRequest& to, Given given) { to.independent = given.is_on(); }},
    {"--spec", [](RunRequest& to, Given given) { to.spec = given.text; }},
    {"--property", [](RunRequest& to, Given given) { to.properties.push_back(given.text); }},
    {"--time", [](RunRequest& to, Given given) { to.time = given.duration(); }},
    {"--shrink-time", [](RunRequest& to, Given given) { to.shrink_time = given.duration(); }},
    {"--rounds", [](RunRequest& to, Given given) { to.runs = given.count(1); }},
    {"--executions", [](RunRequest& to, Given given) { to.runs = given.count(1); }},
    {"--memory", [](RunRequest& to, Given given) { to.memory = given.bytes(); }},
    {"--jobs", [](RunRequest& to, Given given) { to.jobs = given.count_to(most_jobs); }},
    {"--out", [](RunRequest& to, Given given) { to.out = given.text; }},
    {"--keep", [](RunRequest& to, Given given) { to.passes_kept = given.passes(); }},
};

}  // namespace

std::uint64_t RunRequest::seed_or_new() const { return seed ? *seed : std::random_device{}(); }

std::uint32_t RunRequest::jobs_or_cores() const { return jobs ? *jobs : usable_cores(); }

bool set_option(RunRequest& request, std::string_view option, const std::string& text) {
  const auto* found = std::ranges::find(request_options, option, &RequestOption::name);
  if (found == std::end(request_options)) return false;
  found->set(request, {option, text});
  return true;
}

std::uint64_t count_option(std::string_view option, std::string_view text, std::uint64_t least,
                           std::uint64_t most) {
  const auto count = parse_count(text);
  if (!count || *count < least || *count > most) {
    reject(option, fmt::format("a whole number from {} to {}", least, grouped(most)), text);
  }
  return *count;
}

}  // namespace heddle
