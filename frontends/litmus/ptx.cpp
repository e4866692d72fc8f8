// A file has a name, initial values, a table with a column for each thread, and a condition.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "frontends/litmus/mnemonics.hpp"
#include "frontends/litmus/reader.hpp"
#include "frontends/litmus/tokens.hpp"

namespace heddle::litmus {
namespace {

// The number in "P1" or "r1".
std::optional<std::uint32_t> number_after(std::string_view letter, std::string_view word) {
  if (!equal_ignoring_case(word.substr(0, 1), letter)) return std::nullopt;
  return parse_integer<std::uint32_t>(word.substr(1));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_{text} {}

  Test parse() {
    const auto line = tokens_.line();
    if (!tokens_.take("PTX")) tokens_.reject_for_lack_of("'PTX' or a progress test in JSON");
    if (tokens_.line() != line || tokens_.is("{")) reject_line(line, "the test has no name");
    test_.name = tokens_.up_to_a_space();
    read_initial_values();
    read_placements();
    while (!read_claim()) read_row();
    resolve_jumps();
    test_.condition = disjunction(0);
    tokens_.take(";");
    if (!tokens_.peek().empty()) tokens_.reject_for_lack_of("the end of the file");
    return std::move(test_);
  }

 private:
  struct Jump {
    std::uint32_t thread;
    std::size_t instruction;
    std::string_view label;
  };

  std::uint32_t declare(std::vector<Variable>& known, const std::string& name, std::size_t most,
                        const char* noun) const {
    const auto index = std::ranges::find(known, name, &Variable::name) - known.begin();
    if (index == std::ssize(known)) known.push_back({name});
    if (known.size() > most) tokens_.reject("there may be at most " + counted(most, noun));
    return static_cast<std::uint32_t>(index);
  }

  std::uint32_t location_named(std::string_view name) {
    if (number_after("r", name) || (name[0] >= '0' && name[0] <= '9')) {
      tokens_.reject(fmt::format("'{}' is not a location's name, and addresses are not modelled",
                                 abridged(name)));
    }
    return declare(test_.locations, std::string{name}, most_locations, "location");
  }

  std::string register_name() {
    const auto found = number_after("r", tokens_.peek());
    if (!found) tokens_.reject_for_lack_of("a register, such as r0");
    tokens_.word("");
    return fmt::format("r{}", *found);
  }

  std::uint32_t register_of(std::uint32_t thread) {
    return declare(test_.threads[thread].registers, register_name(), most_registers, "register");
  }

  // Of the "P1" or "1" before a register.
  [[nodiscard]] std::uint32_t thread_named(std::string_view word, std::size_t threads) const {
    const auto found =
        word[0] <= '9' ? parse_integer<std::uint32_t>(word) : number_after("P", word);
    if (!found || *found >= threads) {
      tokens_.reject(fmt::format("there is no thread '{}'", abridged(word)));
    }
    return *found;
  }

  void read_initial_values() {
    tokens_.expect("{");
    std::set<std::pair<std::size_t, std::uint32_t>> given;
    while (!tokens_.take("}")) {
      if (tokens_.take(";")) continue;
      const auto word = tokens_.word("a location, a register or '}'");
      if (tokens_.is("@")) tokens_.reject("aliases and proxies are not modelled");
      const auto thread = tokens_.take(":") ? thread_named(word, most_threads) : most_threads;
      const bool is_register = thread < most_threads;
      if (is_register) test_.threads.resize(std::max(test_.threads.size(), thread + 1));
      const auto index =
          is_register ? register_of(static_cast<std::uint32_t>(thread)) : location_named(word);
      Variable& variable = (is_register ? test_.threads[thread].registers : test_.locations)[index];
      tokens_.expect("=");
      const auto line = tokens_.line();
      const auto value = tokens_.number();
      if (!given.emplace(thread, index).second && variable.initial != value) {
        reject_line(line, fmt::format("'{}' has two initial values", abridged(variable.name)));
      }
      variable.initial = value;
    }
  }

  void read_placements() {
    std::vector<std::pair<std::int64_t, std::int64_t>> placements;  // Device and block.
    std::uint32_t count = 0;
    do {
      if (count == most_threads) tokens_.reject("there may be at most " + counted(count, "thread"));
      tokens_.expect(fmt::format("P{}", count));
      tokens_.expect("@");
      tokens_.expect("cta");
      const auto block = tokens_.number();
      tokens_.expect(",");
      tokens_.expect("gpu");
      const auto device = tokens_.number();
      if (count == test_.threads.size()) test_.threads.emplace_back();
      placements.emplace_back(device, block);
      ++count;
    } while (tokens_.take("|"));
    // In the file's own order of numbers, on which some kinds of fairness depend.
    const std::set blocks(placements.begin(), placements.end());
    std::set<std::int64_t> devices;
    for (const auto& placement : placements) devices.insert(placement.first);
    const auto place = [](const auto& all, const auto& one) {
      return static_cast<std::uint32_t>(std::distance(all.begin(), all.find(one)));
    };
    for (std::uint32_t n = 0; n < count; ++n)
      test_.threads[n].placement = {n, place(blocks, placements[n]),
                                    place(devices, placements[n].first)};
    if (count < test_.threads.size()) {
      tokens_.reject(
          fmt::format("P{} has an initial value but no column", test_.threads.size() - 1));
    }
    tokens_.expect(";");
  }

  bool read_claim() {
    if (tokens_.peek().empty() || tokens_.is("filter") || tokens_.is("locations")) {
      tokens_.reject_for_lack_of("'exists', '~exists' or 'forall'");
    }
    const bool is_negated = tokens_.take("~");
    if (is_negated) tokens_.expect("exists");
    if (is_negated || tokens_.take("exists")) {
      test_.claim = is_negated ? Test::Claim::never : Test::Claim::exists;
    } else if (tokens_.take("forall")) {
      test_.claim = Test::Claim::always;
    }
    return test_.claim != Test::Claim::terminates;
  }

  void read_row() {
    for (std::uint32_t thread = 0; thread < test_.threads.size(); ++thread) {
      read_cell(thread);
      tokens_.expect(thread + 1 < test_.threads.size() ? "|" : ";");
    }
  }

  void read_cell(std::uint32_t thread) {
    auto& code = test_.threads[thread].code;
    while (!tokens_.is("|") && !tokens_.is(";")) {
      const auto line = tokens_.line();
      const auto word = tokens_.word("an instruction");
      if (tokens_.take(":")) {
        if (labels_.emplace(std::pair{thread, word}, code.size()).second) continue;
        reject_line(line, fmt::format("P{} has the label '{}' twice", thread, abridged(word)));
      }
      auto mnemonic = mnemonic_named(word);
      if (!mnemonic) {
        reject_line(line, fmt::format("the instruction '{}' is not modelled", abridged(word)));
      }
      mnemonic->instruction.line = line;
      return code.push_back(with_operands(*mnemonic, thread));
    }
  }

  Instruction with_operands(const Mnemonic& mnemonic, std::uint32_t thread) {
    Instruction one = mnemonic.instruction;
    const auto operand = [&] {
      const auto value = tokens_.take_number();
      return value ? Operand{.value = *value} : Operand{register_of(thread)};
    };
    for (const char& sort : mnemonic.operands) {
      if (&sort != mnemonic.operands.data()) tokens_.expect(",");
      switch (sort) {
        case 'r': one.result = register_of(thread); break;
        case 'x': one.target = location_named(tokens_.word("a location")); break;
        case 'v': one.value = operand(); break;
        case 'o': one.other = operand(); break;
        default:
          jumps_.push_back({thread, test_.threads[thread].code.size(), tokens_.word("a label")});
      }
    }
    return one;
  }

  void resolve_jumps() {
    for (const Jump& jump : jumps_) {
      Instruction& one = test_.threads[jump.thread].code[jump.instruction];
      const auto label = labels_.find({jump.thread, jump.label});
      if (label == labels_.end()) {
        reject_line(one.line,
                    fmt::format("P{} has no label '{}'", jump.thread, abridged(jump.label)));
      }
      one.target = static_cast<std::uint32_t>(label->second);
    }
  }

  Condition disjunction(std::size_t depth) {
    Condition any{Condition::Type::any};
    do {
      Condition& all = any.parts.emplace_back(Condition{Condition::Type::all});
      do {
        all.parts.push_back(comparison(depth + 1));
      } while (tokens_.take("/\\"));
    } while (tokens_.take("\\/"));
    return any;
  }

  Condition comparison(std::size_t depth) {
    if (depth > max_nesting) tokens_.reject("the condition is nested too deeply");
    const auto negation = [](Condition part) {
      return Condition{.type = Condition::Type::negation, .parts = {std::move(part)}};
    };
    if (tokens_.take("~") || tokens_.take("not")) return negation(comparison(depth + 1));
    if (tokens_.take("(")) {
      Condition inner = disjunction(depth);
      tokens_.expect(")");
      return inner;
    }
    Condition equal{.left = term()};
    const bool differs = tokens_.take("!=");
    if (!differs && !tokens_.take("=")) tokens_.expect("==");
    equal.right = term();
    return differs ? negation(equal) : equal;
  }

  // A name that occurs nowhere else is a slip, which would make the test pass for nothing.
  Condition::Term term() {
    const auto line = tokens_.line();
    const auto index_of = [&](const std::vector<Variable>& known, std::string_view name,
                              const std::string& noun) {
      const auto found = std::ranges::find(known, name, &Variable::name);
      if (found == known.end()) reject_line(line, unknown_name(noun, name, names_of(known)));
      return Operand{static_cast<std::uint32_t>(found - known.begin())};
    };
    const auto word = tokens_.peek();
    const auto value = tokens_.take_number();
    if (!value) tokens_.word("a register, a location or a number");
    if (!tokens_.take(":")) {
      return {{}, value ? Operand{.value = *value} : index_of(test_.locations, word, "location")};
    }
    const auto thread = thread_named(word, test_.threads.size());
    return {thread, index_of(test_.threads[thread].registers, register_name(),
                             fmt::format("register of P{}", thread))};
  }

  Tokens tokens_;
  Test test_{.is_ptx = true};
  std::map<std::pair<std::uint32_t, std::string_view>, std::size_t> labels_;
  std::vector<Jump> jumps_;
};

}  // namespace

Test parse_ptx(std::string_view text) { return Parser{text}.parse(); }

}  // namespace heddle::litmus
