#include "core/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "core/value_pool.hpp"

namespace heddle {
namespace {

Value parse_value(std::string_view text, ValuePool& pool) {
  if (text == "null" || text == "nil") return Value::null();  // Jepsen's users write the second.
  if (text == "true" || text == "false") return Value::of(text == "true");
  if (const auto number = Decimal::parse(text)) return pool.number(*number);
  const bool in_quotes = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return pool.text(in_quotes ? text.substr(1, text.size() - 2) : text);
}

template <class Map>
const auto& look_up(const Map& map, std::string_view name) {
  const auto found = map.find(name);
  if (found == map.end()) throw Error{fmt::format("no parameter '{}' was declared", name)};
  return found->second;
}

std::string chosen(const Parameter& parameter, const std::string& text) {
  if (parameter.choices.empty()) return text;
  for (const auto& choice : parameter.choices) {
    if (equal_ignoring_case(choice, text)) return choice;
  }
  throw Error{unknown_name(parameter.name, text, parameter.choices)};
}

}  // namespace

void Settings::set(std::string name, std::string text) {
  auto pool = std::make_shared<ValuePool>();
  values_[name] = parse_value(text, *pool);
  pools_.push_back(std::move(pool));
  entries_[std::move(name)] = std::move(text);
}

const std::string& Settings::text(std::string_view name) const { return look_up(entries_, name); }

Value Settings::value(std::string_view name) const { return look_up(values_, name); }

std::int64_t Settings::integer(std::string_view name) const {
  if (value(name).type() != Value::Type::integer) {
    throw Error{fmt::format("{} must be an integer, not '{}'", name, abridged(text(name)))};
  }
  return value(name).integer();
}

std::uint64_t setting_in_range(const Settings& settings, std::string_view name, std::uint64_t least,
                               std::uint64_t most) {
  const auto value = settings.integer(name);
  if (std::cmp_less(value, least) || std::cmp_greater(value, most)) {
    throw Error{fmt::format("{} must be from {} to {}", name, grouped(least), grouped(most))};
  }
  return static_cast<std::uint64_t>(value);
}

Settings resolve(const std::vector<Parameter>& parameters, const Settings& presets,
                 const Settings& given) {
  for (const auto& [name, text] : given.entries()) {
    if (std::ranges::find(parameters, name, &Parameter::name) == parameters.end()) {
      throw Error{unknown_name("parameter", name, names_of(parameters))};
    }
  }
  Settings settings;
  for (const auto& parameter : parameters) {
    auto text = parameter.fallback;
    for (const auto* source : {&presets, &given}) {
      if (source->entries().contains(parameter.name)) text = source->text(parameter.name);
    }
    settings.set(parameter.name, chosen(parameter, text));
  }
  return settings;
}

}  // namespace heddle
