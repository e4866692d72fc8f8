#include "frontends/cuda/ptx/module.hpp"

#include <algorithm>
#include <bit>
#include <boost/core/demangle.hpp>
#include <cstring>

#include "base/error.hpp"
#include "frontends/cuda/ptx/decoder.hpp"

namespace heddle::ptx {

Module::Module(std::string text, const std::function<Word(const Variable&)>& place, Rewrite rewrite)
    : text_{std::move(text)},
      source_{parse(text_)},
      rewrite_{std::move(rewrite)},
      functions_(source_.functions.size()) {
  for (const Variable& variable : source_.variables) {
    variables_[variable.name] = &variable;
    this->place(variable, place);
  }
  for (std::size_t n = 0; n < source_.functions.size(); ++n) {
    const Definition& function = source_.functions[n];
    if (!function.statements.empty()) definitions_[function.name] = n;
    for (const Variable& variable : function.variables) this->place(variable, place);
  }
}

void Module::place(const Variable& variable,
                   const std::function<Word(const Variable&)>& in_memory) {
  if (variable.space == Space::shared && variable.is_extern) {
    shared_.front() = &variable;
    addresses_[&variable] = shared_address(0);
  } else if (variable.space == Space::shared) {
    if (shared_.size() == window_size / shared_spacing)
      throw Error{"its source has more than the limit of 4,095 shared variables"};
    addresses_[&variable] = shared_address(static_cast<std::uint32_t>(shared_.size()));
    shared_.push_back(&variable);
  } else if ((variable.space == Space::global || variable.space == Space::constant) &&
             !variable.is_extern) {
    globals_.push_back({&variable, addresses_[&variable] = in_memory(variable)});
  }
}

const Function* Module::function(std::string_view name) {
  return function_at(address_of_function(name).value_or(0));
}

const Function* Module::function_at(Word address) {
  const Word n = address - code_window;
  if (n >= functions_.size() || source_.functions[n].statements.empty()) return nullptr;
  if (!functions_[n]) functions_[n] = decode(*this, source_.functions[n], rewrite_);
  return functions_[n].get();
}

std::vector<const Function*> Module::reach_of(const Function& kernel) {
  std::vector all{&kernel};
  const auto add = [&](const Function* one) {
    if (one != nullptr && std::ranges::count(all, one) == 0) all.push_back(one);
  };
  for (std::size_t n = 0; n < all.size(); ++n) {  // NOLINT(modernize-loop-convert): it grows.
    for (const Call& call : all[n]->calls) {
      add(function(call.callee));
      for (const Definition& any : source_.functions) {
        if (call.callee.empty() && !any.is_kernel) add(function(any.name));
      }
    }
  }
  return all;
}

const Variable* Module::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : found->second;
}

std::optional<Word> Module::address_of(const Variable& variable) const {
  const auto found = addresses_.find(&variable);
  return found == addresses_.end() ? std::nullopt : std::optional{found->second};
}

std::optional<Word> Module::address_of_function(std::string_view name) const {
  const auto found = definitions_.find(name);
  return found == definitions_.end() ? std::nullopt : std::optional{code_window + found->second};
}

Word Module::value_of(const Term& term, Type type) const {
  if (term.form == Term::Form::address && !term.items.empty() && term.value != 0)
    return (value_of(term.items.front(), type) & term.value) >> std::countr_zero(term.value);
  if (term.form != Term::Form::name) return term.as(type);
  const Variable* named = variable(term.name);
  return (named != nullptr ? address_of(*named) : address_of_function(term.name)).value_or(0) +
         term.value;
}

void Module::initialise(const Global& global) const {
  const Type type = global.variable->type;
  auto* at = reinterpret_cast<std::byte*>(global.address);
  for (const Term& term : global.variable->initial) {
    const Word value = value_of(term, type);
    std::memcpy(at, &value, std::min<std::size_t>(type.size, sizeof value));
    at += type.size;
  }
}

std::vector<SourceFrame> Module::frames_at(const Function& function,
                                           const Instruction& instruction) const {
  std::vector<SourceFrame> frames;
  for (auto at = instruction.line; at != 0; at = source_.lines[at].inlined_at) {
    const Line& line = source_.lines[at];
    const auto name = source_.strings.find(line.function);
    const auto file = source_.files.find(line.file);
    frames.push_back(
        {plain_name(name != source_.strings.end() ? name->second : function.definition.name),
         {file != source_.files.end() ? file->second : "", line.number}});
  }
  return frames;
}

std::string plain_name(std::string_view symbol) {
  std::string name{symbol};
  if (!symbol.starts_with("_Z")) return name;
  const auto whole = boost::core::demangle(name.c_str());
  name.clear();
  int depth = 0;
  for (const char letter : whole) {
    if (letter == '<' || letter == '(' || letter == '{') ++depth;
    if (depth == 0) name += letter;
    if (letter == '>' || letter == ')' || letter == '}') depth = std::max(depth - 1, 0);
  }
  for (const std::string_view qualifier : {" volatile", " const"}) {
    if (name.ends_with(qualifier)) name.erase(name.rfind(qualifier));
  }
  return name.substr(name.find_last_of(": ") + 1);
}

}  // namespace heddle::ptx
