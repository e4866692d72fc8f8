#include "campaign/nightly/plan.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "base/file.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "core/names.hpp"
#include "runtime/sharing.hpp"

namespace heddle::nightly {
namespace {

constexpr std::uintmax_t largest_plan = 1U << 20U;
constexpr Seconds longest_time{365 * 24 * 3600};

std::uint32_t line_of(const toml::node& node) { return node.source().begin.line; }

// A table that remembers which keys were asked for, so that it can refuse the others.
class Table {
 public:
  Table(const Plan& plan, const toml::node& node, std::string_view name)
      : plan_{plan}, table_{node.as_table()} {
    if (table_ == nullptr)
      throw plan.mistake(line_of(node), fmt::format("{} must be a table", name));
  }

  const toml::node* get(const std::string& key) {
    asked_.push_back(key);
    return table_->get(key);
  }

  std::optional<Written> one(const std::string& key) {
    const auto* node = get(key);
    return node == nullptr ? std::nullopt : std::optional{written(*node, key)};
  }

  std::string text(const std::string& key) { return one(key).value_or(Written{}).text; }

  // One value stands for a list of one.
  std::vector<Written> list(const std::string& key) {
    const auto* node = get(key);
    if (node == nullptr) return {};
    if (!node->is_array()) return {written(*node, key)};
    std::vector<Written> items;
    for (const auto& item : *node->as_array()) items.push_back(written(item, key));
    return items;
  }

  std::vector<Written> choices(const std::string& key) {
    auto items = list(key);
    if (items.empty() && table_->contains(key)) reject(key, "at least one value");
    return items;
  }

  bool truth(const std::string& key) {
    const auto* node = get(key);
    if (node != nullptr && !node->is_boolean()) reject(key, "true or false");
    return node != nullptr && node->value_or(false);
  }

  std::optional<std::uint32_t> count(const std::string& key) {
    const auto given = one(key);
    const auto number = parse_integer<std::uint32_t>(given ? given->text : "");
    if (given && !number) reject(key, "a whole number");
    return number;
  }

  std::optional<Seconds> duration(const std::string& key) {
    const auto given = one(key);
    const auto time = parse_duration(given ? given->text : "");
    if (given && (time < Seconds{0.001} || time > longest_time)) {
      reject(key, R"(a time such as "30s" or "8h", from 1 ms to a year)");
    }
    return time;
  }

  std::vector<const toml::node*> tables(const std::string& key) {
    const auto* node = get(key);
    if (node == nullptr) return {};
    if (!node->is_array_of_tables()) reject(key, fmt::format("double brackets: [[{}]]", key));
    std::vector<const toml::node*> items;
    for (const auto& item : *node->as_array()) items.push_back(&item);
    return items;
  }

  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> keys;
    for (const auto& entry : *table_) keys.emplace_back(entry.first.str());
    return keys;
  }

  [[noreturn]] void reject(const std::string& key, std::string_view wanted) const {
    throw plan_.mistake(line_of(*table_->get(key)),
                        fmt::format("{} takes {}", abridged(key), wanted));
  }

  void refuse_the_rest() const {
    for (const auto& key : keys()) {
      if (std::ranges::count(asked_, key) > 0) continue;
      throw plan_.mistake(line_of(*table_->get(key)), unknown_name("key", key, asked_));
    }
  }

 private:
  [[nodiscard]] Written written(const toml::node& node, std::string_view key) const {
    const auto line = line_of(node);
    if (const auto* text = node.as_string(); text && text->get().find('\0') == std::string::npos) {
      return {text->get(), line};
    }
    if (const auto* number = node.as_integer()) return {std::to_string(number->get()), line};
    if (const auto* number = node.as_floating_point())
      return {fmt::format("{}", number->get()), line};
    if (const auto* truth = node.as_boolean()) return {truth->get() ? "true" : "false", line};
    throw plan_.mistake(line, fmt::format("{} takes a number, or a text in quotes", abridged(key)));
  }

  const Plan& plan_;
  const toml::table* table_;
  std::vector<std::string> asked_;
};

// A bare number would be minutes to Slurm, and seconds to the rest of the plan.
std::string slurm_time(Table& table, const std::string& text) {
  const bool is_digits = text.find_first_not_of("0123456789.:-") == std::string::npos;
  if (is_digits && text.find_first_of(":-") != std::string::npos) return text;
  if (is_digits) table.reject("time", R"(a time with its unit, such as "30m", or "0:30:00")");
  return fmt::format("{:.0f}", std::ceil(table.duration("time")->count() / 60));
}

// What a block gives replaces what the plan gives, key by key. Of two options, sbatch takes the
// last.
Allocation allocation_of(const Plan& plan, const toml::node* node, Allocation allocation) {
  if (node == nullptr) return allocation;
  Table table{plan, *node, "slurm"};
  const auto pass_on = [&](const std::string& key, const std::string& option) {
    const auto number = table.count(key);
    if (!number) return;
    std::erase_if(allocation.options, [&](const auto& one) { return one.starts_with(option); });
    if (*number > 0) allocation.options.push_back(option + std::to_string(*number));
  };
  pass_on("nodes", "--nodes=");
  pass_on("ranks-per-node", "--ntasks-per-node=");
  pass_on("cpus-per-rank", "--cpus-per-task=");
  pass_on("gpus-per-node", "--gres=gpu:");
  if (const auto time = table.one("time")) allocation.time = slurm_time(table, time->text);
  allocation.throttle = table.count("throttle").value_or(allocation.throttle);
  if (const auto prologue = table.one("prologue")) allocation.prologue = prologue->text;
  std::erase(allocation.prologue, '\r');
  if (table.get("args") != nullptr) allocation.args.clear();
  for (const auto& word : table.list("args")) allocation.args.push_back(word.text);
  table.refuse_the_rest();
  return allocation;
}

void add_ignored_races(Table& table, Block& block) {
  for (const auto& [text, line] : table.list("ignore-race"))
    block.program_words.push_back({"--ignore-race=" + text, line});
}

// What every sort of block has.
void add_the_rest(const Plan& plan, Table& table, Block& block) {
  if (const auto* set = table.get("set")) {
    Table settings{plan, *set, "set"};
    for (const auto& name : settings.keys())
      block.settings.push_back({name, settings.choices(name)});
  }
  block.time = table.duration("time");
  block.is_optional = table.truth("optional");
  block.allocation = allocation_of(plan, table.get("slurm"), plan.allocation);
  table.refuse_the_rest();
}

// A word that starts with ./ or ../ is a path from the plan's own folder.
Block watch_block_of(const Plan& plan, const toml::node& node) {
  Table table{plan, node, "watch"};
  Block block{"watch", line_of(node), table.text("label")};
  add_ignored_races(table, block);
  block.program_words.push_back({"--"});
  auto words = table.choices("command");
  if (words.empty()) throw plan.mistake(block.line, "this block names no command");
  if (!table.get("command")->is_array())
    table.reject("command", R"(a list such as ["mpirun", "./model"])");
  for (auto& [word, line] : words) {
    block.watched += (block.watched.empty() ? "" : " ") + word;
    if (word.starts_with("./") || word.starts_with("../"))
      word = absolute(plan.file.parent_path() / word).lexically_normal();
    block.program_words.push_back({word, line});
  }
  if (auto values = table.choices("delays"); !values.empty())
    block.flags.push_back({"delays", values});
  add_the_rest(plan, table, block);
  return block;
}

void add_programs(const Plan& plan, Table& table, Block& block) {
  block.programs = table.choices("programs");
  if (block.programs.empty()) return;
  for (auto& [path, line] : block.programs) {
    path = absolute(plan.file.parent_path() / path).lexically_normal();
    if (!std::filesystem::is_regular_file(path))
      throw plan.mistake(line, "there is no file " + path);
  }
  for (const std::string name : {"flags", "spec"}) {
    if (auto values = table.choices(name); !values.empty()) block.flags.push_back({name, values});
  }
  add_ignored_races(table, block);
  const auto arguments = table.list("args");
  if (!arguments.empty()) block.program_words.push_back({"--"});
  std::ranges::copy(arguments, std::back_inserter(block.program_words));
}

Block block_of(const Plan& plan, const std::string& command, const toml::node& node) {
  Table table{plan, node, command};
  const bool is_stress = command == "stress";
  Block block{command, line_of(node), table.text("label"), table.choices("protocols"),
              table.choices("machines")};
  add_programs(plan, table, block);
  if (is_stress) block.backends = table.choices("backends");
  block.sizes = table.choices("sizes");
  const auto flags = is_stress
                         ? std::vector{"rounds", "delays", "steps", "keep", "shrink-time", "memory"}
                         : std::vector{"executions", "strategy", "jobs", "shrink-time", "memory"};
  for (const std::string name : flags) {
    if (auto values = table.choices(name); !values.empty()) block.flags.push_back({name, values});
  }
  if (const auto shards = is_stress ? std::nullopt : table.count("shards");
      shards && shards != 1U) {
    if (shards == 0U || shards > Shard::most)
      table.reject("shards", fmt::format("a number from 1 to {}", Shard::most));
    Variation& each = block.flags.emplace_back(Variation{"shard"});
    for (std::uint32_t n = 1; n <= *shards; ++n) {
      each.values.push_back({fmt::format("{}/{}", n, *shards), block.line});
    }
  }
  block.requires_canaries = table.truth("require-canaries");
  add_the_rest(plan, table, block);
  if (block.protocols.empty() == block.programs.empty()) {
    throw plan.mistake(block.line, block.programs.empty()
                                       ? "this block names no protocols or programs"
                                       : "a block has protocols or programs, not both");
  }
  return block;
}

Waiver waiver_of(Plan& plan, const toml::node& node) {
  Table table{plan, node, "waive"};
  Waiver waiver{table.text("signature"), table.text("cell"), table.text("kind"),
                table.text("reason")};
  table.refuse_the_rest();
  if (const auto cell = table.one("cell")) plan.waived_cells.push_back(*cell);
  if (!waiver.kind.empty() && !enum_named<Kind>(waiver.kind)) {
    const auto kinds = spellings(Kind{});
    table.reject("kind", listed({kinds.begin(), kinds.end()}, "or"));
  }
  if (waiver.reason.empty() || (waiver.signature.empty() && waiver.cell.empty())) {
    throw plan.mistake(line_of(node), "a waiver needs a reason, and a signature or a cell");
  }
  return waiver;
}

Facts environment_of(const Plan& plan, const toml::node* node) {
  if (node == nullptr) return {};
  Table table{plan, *node, "environment"};
  Facts environment;
  for (const auto& name : table.keys()) {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) || letter == '_';
    };
    const Written value = table.one(name).value();
    if (name.empty() || std::isdigit(name.front()) || !std::ranges::all_of(name, is_plain)) {
      throw plan.mistake(value.line, fmt::format("'{}' is no name for a variable", abridged(name)));
    }
    environment[name] = value.text;
  }
  return environment;
}

toml::table parse(const Plan& plan) {
  try {
    return toml::parse(plan.text);
  } catch (const toml::parse_error& error) {
    throw plan.mistake(error.source().begin.line, std::string{error.description()});
  }
}

}  // namespace

Plan read_plan(const std::filesystem::path& file) {
  std::error_code no_size;
  if (std::filesystem::file_size(file, no_size) > largest_plan && !no_size) {
    throw Error{file.string() + " is larger than 1 MiB, the limit for a plan"};
  }
  Plan plan{file, read_file(file)};
  const toml::table root = parse(plan);
  Table table{plan, root, "a plan"};
  plan.time = table.duration("time");
  if (plan.time) plan.time_line = table.one("time")->line;
  plan.environment = environment_of(plan, table.get("environment"));
  plan.allocation = allocation_of(plan, table.get("slurm"), {});
  for (const std::string command : {"explore", "stress"}) {
    for (const auto* node : table.tables(command))
      plan.blocks.push_back(block_of(plan, command, *node));
  }
  for (const auto* node : table.tables("watch")) plan.blocks.push_back(watch_block_of(plan, *node));
  for (const auto* node : table.tables("waive")) plan.waivers.push_back(waiver_of(plan, *node));
  table.refuse_the_rest();
  if (plan.blocks.empty())
    throw plan.mistake(1, "the plan has no [[explore]], [[stress]] or [[watch]]");
  std::ranges::stable_sort(plan.blocks, {}, &Block::line);
  return plan;
}

}  // namespace heddle::nightly
