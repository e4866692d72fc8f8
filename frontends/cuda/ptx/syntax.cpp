#include "frontends/cuda/ptx/syntax.hpp"

#include <bit>

#include "base/text.hpp"

namespace heddle::ptx {

std::optional<Type> type_named(std::string_view name) {
  using enum Type::Sort;
  if (name == "pred") return Type{predicate, 1};
  const bool is_pair = name.ends_with("16x2");
  if (is_pair) name.remove_suffix(2);
  for (const auto& [prefix, sort] : {std::pair<std::string_view, Type::Sort>{"bf", brain_real},
                                     {"b", bits},
                                     {"u", natural},
                                     {"s", integer},
                                     {"f", real}}) {
    if (!name.starts_with(prefix)) continue;
    const auto width = parse_integer<unsigned>(name.substr(prefix.size())).value_or(0);
    if (!std::has_single_bit(width) || width < 8 || width > 128) break;
    return Type{sort, static_cast<std::uint8_t>(width / 8),
                static_cast<std::uint8_t>(is_pair ? 2 : 1)};
  }
  return std::nullopt;
}

std::optional<Space> space_named(std::string_view name) {
  static const std::map<std::string_view, Space> spaces{
      {"global", Space::global},      {"shared", Space::shared},     {"shared::cta", Space::shared},
      {"local", Space::local},        {"const", Space::constant},    {"param", Space::param},
      {"param::entry", Space::param}, {"param::func", Space::param}, {"reg", Space::reg}};
  const auto found = spaces.find(name);
  return found == spaces.end() ? std::nullopt : std::optional{found->second};
}

Word Term::as(Type type) const {
  if (type.sort == Type::Sort::predicate) return value != 0 ? 1 : 0;
  if (form == Form::real && type.size == sizeof(float))
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(value)));
  if (form == Form::single && type.size == sizeof(double))
    return std::bit_cast<Word>(double{std::bit_cast<float>(static_cast<std::uint32_t>(value))});
  return value;
}

}  // namespace heddle::ptx
