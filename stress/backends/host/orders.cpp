#include "stress/backends/host/orders.hpp"

#include <fmt/format.h>

#include <cstring>

#include "core/error.hpp"
#include "core/file.hpp"
#include "stress/backends/host/records.hpp"

namespace heddle::host {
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

void add_named(Orders& orders, Named::Of of, std::string_view both) {
  const std::string name{both.substr(0, both.find('\0'))};
  const std::string text{both.substr(std::min(name.size() + 1, both.size()))};
  if (of == Named::Of::setting) return orders.origin.settings.set(name, text);
  if (of == Named::Of::fact) {
    orders.origin.facts[name] = text;
  } else if (name == "folder") {
    orders.folder = text;
  } else if (name == "machine") {
    orders.origin.machine = text;
  } else {
    (name == "protocol" ? orders.origin.protocol : orders.origin.backend) = text;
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

std::filesystem::path orders_path(const std::filesystem::path& folder) { return folder / "orders"; }

std::filesystem::path journal_path(const std::filesystem::path& folder, std::uint32_t worker) {
  return folder / fmt::format("worker-{}.journal", worker);
}

void save_orders(const Orders& orders) {
  journal::Writer writer;
  const auto require = [](bool done) {
    if (!done) throw system_error("cannot hold the workers' orders");
  };
  const auto add = [&](Named::Of of, const std::string& name, const std::string& text) {
    require(writer.append(Named{of}, bytes_of(name + '\0' + text)));
  };
  require(writer.open_unnamed() && writer.append(orders.numbers));
  add(Named::Of::run, "folder", orders.folder);
  add(Named::Of::run, "protocol", orders.origin.protocol);
  add(Named::Of::run, "machine", orders.origin.machine);
  add(Named::Of::run, "backend", orders.origin.backend);
  for (const auto& [name, text] : orders.origin.settings.entries()) {
    add(Named::Of::setting, name, text);
  }
  for (const auto& [name, text] : orders.origin.facts) add(Named::Of::fact, name, text);
  for (const Scenario& scenario : orders.scenarios) {
    for_each_script(scenario, [&](const Script& script, Actor, Phase phase) {
      require(writer.append(ScriptOf{phase}, std::as_bytes(std::span{script})));
    });
  }
  require(writer.append(Sealed{orders.origin.seed}));
  write_file(orders_path(orders.folder), text_of(writer.bytes()));
}

Orders parse_orders(std::string_view bytes) {
  Orders orders;
  for (journal::Cursor cursor{bytes_of(bytes)}; !cursor.at_end();) {
    const auto entry = cursor.next();
    if (entry.is<Orders::Numbers>()) {
      orders.numbers = entry.as<Orders::Numbers>();
    } else if (entry.is<Named>()) {
      add_named(orders, entry.as<Named>().of, text_of(entry.tail<Named>()));
    } else if (entry.is<ScriptOf>()) {
      add_script(orders.scenarios, entry.as<ScriptOf>().phase, entry.tail<ScriptOf>());
    } else if (entry.is<Sealed>() && orders.numbers.repeats > 0 &&
               orders.numbers.workers <= Layout::max_ranks) {
      orders.origin.seed = entry.as<Sealed>().run_seed;
      return orders;
    }
  }
  throw Error{"the workers' orders are damaged or cut short"};
}

}  // namespace heddle::host
