#include "frontends/cuda/ptx/decoder.hpp"

#include <algorithm>

#include "runtime/placement.hpp"

namespace heddle::ptx {
namespace {

using Form = Term::Form;

// Each frame begins at a multiple of it.
constexpr std::uint32_t frame_alignment = 128;

constexpr std::uint32_t rounded_up(std::uint32_t size, std::uint32_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

void decode_one(Decoding& decoding) {
  static const Opcodes for_floats = float_opcodes();
  static const Opcodes others = [] {
    Opcodes all;
    for (const auto family : {integer_opcodes, bit_opcodes, comparison_opcodes, conversion_opcodes,
                              memory_opcodes, control_opcodes, collective_opcodes})
      all.merge(family());
    return all;
  }();
  const Opcodes& opcodes =
      for_floats.contains(decoding.name) && decoding.has_a_float_type() ? for_floats : others;
  const auto found = opcodes.find(decoding.name);
  Decoding::require(found != opcodes.end());
  found->second(decoding);
  Decoding::require(decoding.is_complete());
}

Instruction instruction_for(Function& function, Names& names, const Statement& statement) {
  Instruction blank{.is_guard_negated = statement.guard.is_negated,
                    .line = statement.line,
                    .opcode = statement.opcode};
  try {
    if (!statement.guard.name.empty()) {
      blank.guard = names.reg(statement.guard.name, statement.scope).value_or(sink);
      Decoding::require(blank.guard != sink);
    }
    Instruction instruction = blank;
    Decoding decoding{function, names, statement, instruction};
    decode_one(decoding);
    return instruction;
  } catch (const Decoding::Unknown&) {
    const auto& operands = statement.operands;
    if (statement.opcode.starts_with("mov") && operands.size() == 2 &&
        operands[1].name.starts_with('%'))
      blank.opcode = operands[1].name;
    blank.run = [](Thread& thread, const Instruction& one) {
      return thread.fail(one, Thread::Trouble::unknown);
    };
    return blank;
  }
}

}  // namespace

std::unique_ptr<Function> decode(Module& module, const Definition& definition,
                                 const Module::Rewrite& rewrite) {
  auto function = std::make_unique<Function>(Function{module, definition});
  Names names{*function};
  auto& code = function->code;
  for (const Statement& statement : definition.statements)
    code.push_back(instruction_for(*function, names, statement));
  if (rewrite) rewrite(*function);
  const FlowGraph& flow = function->flow.emplace(code, function->tables, function->registers);
  for (std::uint32_t at = 0; at + 1 < code.size(); ++at) {
    if (code[at].action <= Action::store || code[at].size == 0) continue;
    code[at].has_result = std::ranges::any_of(code[at].out, [&](Operand result) {
      return std::ranges::binary_search(flow.live_at(at + 1), result);
    });
  }
  return function;
}

Names::Names(Function& function) : function_{function} {
  const Definition& definition = function.definition;
  std::uint32_t arguments = 0;
  for (const Variable& one : definition.results)
    function.results.push_back(lay_out(one, function.local_size, frame_base));
  for (const Variable& one : definition.parameters) {
    function.parameters.push_back(definition.is_kernel
                                      ? lay_out(one, arguments, zero)
                                      : lay_out(one, function.local_size, frame_base));
  }
  // What is declared for one call takes the place of what was for the last.
  std::vector<std::uint32_t> ends(definition.outer_scopes.size());
  for (const Variable& one : definition.variables) {
    (one.is_family ? families_ : variables_)[{one.scope, one.name}] = &one;
    if (one.scope == 0 && (one.space == Space::local || one.space == Space::param))
      lay_out(one, function.local_size, frame_base);
  }
  ends.front() = function.local_size;
  for (const Variable& one : definition.variables) {
    if (one.scope == 0 || (one.space != Space::local && one.space != Space::param)) continue;
    auto& end = ends[one.scope];
    if (end == 0) end = definition.outer_scopes[one.scope] == 0 ? ends[0] : function.local_size;
    lay_out(one, end, frame_base);
    function.local_size = std::max(function.local_size, end);
  }
  function.local_size = rounded_up(function.local_size, frame_alignment);
  for (const Label& one : definition.labels) labels_[{one.scope, one.name}] = &one;
}

Slot Names::lay_out(const Variable& variable, std::uint32_t& end, Operand base) {
  const Slot slot{rounded_up(end, variable.alignment), static_cast<std::uint32_t>(variable.size)};
  end = slot.offset + slot.size;
  variables_[{variable.scope, variable.name}] = &variable;
  places_[&variable] = {variable.space, base, slot.offset, slot.size};
  return slot;
}

template <class Entry>
const Entry* Names::find(const std::map<Key, const Entry*>& all, std::string_view name,
                         std::uint32_t scope) const {
  for (;; scope = function_.definition.outer_scopes[scope]) {
    if (const auto found = all.find({scope, name}); found != all.end()) return found->second;
    if (scope == 0) return nullptr;
  }
}

std::optional<Operand> Names::reg(std::string_view name, std::uint32_t scope) {
  const Variable* variable = find(variables_, name, scope);
  if (variable == nullptr)
    variable = find(families_, name.substr(0, name.find_last_not_of("0123456789") + 1), scope);
  if (variable == nullptr || variable->space != Space::reg || places_.contains(variable) ||
      variable->size != std::uint64_t{variable->type.size} * variable->type.count)
    return std::nullopt;
  const auto [entry, is_new] = registers_.try_emplace({variable->scope, name}, function_.registers);
  if (is_new) function_.registers += variable->size > sizeof(Word) ? 2 : 1;
  return entry->second;
}

Operand Names::constant(Word value) {
  const auto [entry, is_new] = constants_.try_emplace(
      value, constant_bit | static_cast<Operand>(function_.constants.size()));
  if (is_new) function_.constants.push_back(value);
  return entry->second;
}

std::optional<Names::Place> Names::place(std::string_view name, std::uint32_t scope) {
  const Variable* variable = find(variables_, name, scope);
  if (variable == nullptr) variable = function_.module.variable(name);
  if (const auto own = places_.find(variable); own != places_.end()) return own->second;
  const auto address = variable != nullptr ? function_.module.address_of(*variable)
                                           : function_.module.address_of_function(name);
  if (!address) return std::nullopt;
  const Space space = variable != nullptr ? variable->space : Space::generic;
  if (space == Space::shared)
    function_.shared.push_back(static_cast<std::uint32_t>(*address / shared_spacing));
  return Place{space, zero, *address};
}

const Label* Names::label(std::string_view name, std::uint32_t scope) const {
  return find(labels_, name, scope);
}

Decoding::Decoding(Function& function, Names& names, const Statement& statement,
                   Instruction& instruction)
    : function{function}, names{names}, instruction{instruction}, statement_{statement} {
  for (auto rest = statement.opcode; !rest.empty();) {
    const auto word = rest.substr(0, rest.find('.'));
    name.empty() ? static_cast<void>(name = word) : modifiers_.push_back(word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
}

bool Decoding::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<unsigned> Decoding::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const auto* one = modifiers.begin(); one != modifiers.end(); ++one) {
    if (take(*one)) return static_cast<unsigned>(one - modifiers.begin());
  }
  return std::nullopt;
}

unsigned Decoding::take_one(std::initializer_list<std::string_view> modifiers) {
  const auto taken = take_any(modifiers);
  require(taken.has_value());
  return *taken;
}

void Decoding::pass_over(std::initializer_list<std::string_view> starts) {
  for (const auto start : starts)
    std::erase_if(modifiers_, [&](std::string_view one) { return one.starts_with(start); });
}

Space Decoding::take_space() {
  const auto found = std::ranges::find_if(modifiers_, [](auto one) { return !!space_named(one); });
  if (found == modifiers_.end()) return Space::generic;
  const Space space = *space_named(*found);
  modifiers_.erase(found);
  return space;
}

Type Decoding::take_type() {
  const auto found = std::ranges::find_if(modifiers_, [](auto one) { return !!type_named(one); });
  require(found != modifiers_.end());
  const Type type = *type_named(*found);
  modifiers_.erase(found);
  require(type.count == 1 || type.is_float());
  return type;
}

Type Decoding::take_own_type() {
  const Type type = instruction.type = instruction.source = take_type();
  instruction.mask = type.mask();
  instruction.sign = type.sign();
  return type;
}

bool Decoding::has_a_float_type() const {
  return std::ranges::any_of(modifiers_,
                             [](auto one) { return type_named(one).value_or(Type{}).is_float(); });
}

const Term& Decoding::term(std::size_t n) const {
  require(n < count());
  return statement_.operands[n];
}

Operand Decoding::input(const Term& term, Type type) {
  require(term.form < Form::address && !term.is_negated);
  if (term.form != Form::name) return names.constant(term.as(type));
  if (term.name == "WARP_SZ") return names.constant(lanes_of_a_warp);
  const Names::Place whole = place(term);
  if (whole.base == zero) return names.constant(whole.offset);
  require(whole.offset == 0);
  return whole.base;
}

Operand Decoding::predicate(std::size_t n) {
  Term plain = term(n);
  instruction.is_input_negated = std::exchange(plain.is_negated, false);
  return input(plain, {Type::Sort::predicate, 1});
}

Operand Decoding::output(const Term& term) {
  if (term.name == "_") return sink;
  const auto found = names.reg(term.name, statement_.scope);
  require(term.form == Form::name && found.has_value());
  return *found;
}

std::size_t Decoding::inputs(std::size_t n, Type type, std::size_t first) {
  const Term& all = term(n);
  const auto items = all.form == Form::list ? std::span{all.items} : std::span{&all, 1};
  const bool is_wide = type.size > sizeof(Word) && all.form != Form::list;
  require(first + items.size() + (is_wide ? 1 : 0) <= instruction.in.size());
  for (const Term& item : items) instruction.in.at(first++) = input(item, type);
  if (!is_wide) return items.size();
  require(instruction.in.at(first - 1) < constant_bit);
  instruction.in.at(first) = instruction.in.at(first - 1) + 1;
  return 2;
}

std::size_t Decoding::outputs(std::size_t n, Type type) {
  const Term& all = term(n);
  const auto items = all.form == Form::list ? std::span{all.items} : std::span{&all, 1};
  require(items.size() <= instruction.out.size());
  std::ranges::transform(items, instruction.out.begin(),
                         [&](const Term& item) { return output(item); });
  if (type.size <= sizeof(Word) || all.form == Form::list) return items.size();
  instruction.out[1] = instruction.out[0] == sink ? sink : instruction.out[0] + 1;
  return 2;
}

void Decoding::take_operands(std::size_t inputs) {
  require(count() == inputs + 1 && instruction.type.size <= sizeof(Word));
  instruction.out[0] = output(term(0));
  for (std::size_t n = 0; n < inputs; ++n) instruction.in.at(n) = input(n + 1, instruction.source);
}

Names::Place Decoding::place(const Term& term) {
  if (term.name.empty()) return {.offset = term.value};
  if (const auto base = names.reg(term.name, statement_.scope))
    return {Space::reg, *base, term.value};
  auto found = names.place(term.name, statement_.scope);
  require(found.has_value() && found->space != Space::reg);
  found->offset += term.value;
  found->size -= std::min(found->size, term.value);
  return *found;
}

const Label& Decoding::label(const Term& term) const {
  const Label* found = names.label(term.name, statement_.scope);
  require(found != nullptr);
  return *found;
}

}  // namespace heddle::ptx
