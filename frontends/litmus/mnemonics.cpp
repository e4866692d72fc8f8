#include "frontends/litmus/mnemonics.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <string>

namespace heddle::litmus {
namespace {

using Type = Instruction::Type;
using Table = std::map<std::string, Mnemonic>;

// `suffix` is an order and a scope.
void add_updates(Table& table, const std::string& suffix, Instruction update) {
  const std::map<std::string, Action> actions{
      {".add", Action::add},   {".sub", Action::add},       {".and", Action::bit_and},
      {".or", Action::bit_or}, {".xor", Action::bit_xor},   {".min", Action::min},
      {".max", Action::max},   {".exch", Action::exchange}, {".cas", Action::compare_swap}};
  for (const auto& [name, action] : actions) {
    update.action = action;
    update.subtracts = name == ".sub";
    const auto ending = suffix + name;
    table["atom" + ending] = {update, action == Action::compare_swap ? "rxov" : "rxv"};
    if (name != ".exch" && name != ".cas") table["red" + ending] = {update, "xv"};
  }
}

Table make_table() {
  Table table{{"ld", {{.type = Type::sum}, "rv"}},
              {"mov", {{.type = Type::sum}, "rv"}},
              {"add", {{.type = Type::sum}, "rov"}},
              {"sub", {{.type = Type::sum, .subtracts = true}, "rov"}},
              {"goto", {{.type = Type::jump_if_equal}, "l"}},
              {"beq", {{.type = Type::jump_if_equal}, "vol"}},
              {"bne", {{.type = Type::jump_unless_equal}, "vol"}},
              {"ld.weak", {{.action = Action::read}, "rx"}},
              {"st.weak", {{.action = Action::write}, "xv"}}};
  const std::map<std::string, Scope> scopes{
      {".cta", Scope::block}, {".gpu", Scope::device}, {".sys", Scope::system}};
  const std::map<std::string, Order> orders{{".relaxed", Order::relaxed},
                                            {".acquire", Order::acquire},
                                            {".release", Order::release},
                                            {".acq_rel", Order::acq_rel},
                                            {".sc", Order::seq_cst}};
  for (const auto& scope : scopes) {
    for (const auto& order : orders) {
      const auto suffix = order.first + scope.first;
      const auto doing = [&](Action action) {
        return Instruction{.action = action, .order = order.second, .scope = scope.second};
      };
      const auto is = [&](Order one, Order other) {
        return order.second == one || order.second == other;
      };
      if (is(Order::relaxed, Order::acquire)) table["ld" + suffix] = {doing(Action::load), "rx"};
      if (is(Order::relaxed, Order::release)) table["st" + suffix] = {doing(Action::store), "xv"};
      if (is(Order::acq_rel, Order::seq_cst)) table["fence" + suffix] = {doing(Action::fence), ""};
      if (order.second != Order::seq_cst) add_updates(table, suffix, doing({}));
    }
  }
  return table;
}

}  // namespace

std::optional<Mnemonic> mnemonic_named(std::string_view name) {
  static const Table table = make_table();
  std::string lower{name};
  std::ranges::transform(lower, lower.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  const auto found = table.find(lower);
  return found == table.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace heddle::litmus
