// Reads the text of a module, as chapters 4, 5 and 11 of the PTX ISA define it.
#include <array>
#include <bit>
#include <charconv>

#include "frontends/cuda/ptx/lexer.hpp"
#include "frontends/cuda/ptx/syntax.hpp"

namespace heddle::ptx {
namespace {

bool is_a_number(std::string_view token) {
  return !token.empty() && std::isdigit(static_cast<unsigned char>(token.front())) != 0;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : in_{text} {}

  Source module() {
    bool is_extern = false;
    while (!in_.next().empty()) {
      const auto token = in_.take();
      if (token == ".target") {
        target();
      } else if (token == ".file") {
        const auto number = small_integer();
        const auto quoted = in_.take();
        source_.files[number] = quoted.substr(1, quoted.size() - 2);
      } else if (token == ".section") {
        section();
      } else if (token == ".entry" || token == ".func") {
        function(token == ".entry");
      } else if (const auto space = space_of(token)) {
        variables(*space, source_.variables, 0);
        source_.variables.back().is_extern = is_extern;
      }
      is_extern = token == ".extern";
    }
    return std::move(source_);
  }

 private:
  using Form = Term::Form;

  static std::optional<Space> space_of(std::string_view token) {
    return token.starts_with('.') ? space_named(token.substr(1)) : std::nullopt;
  }

  void target() {
    const auto name = in_.take();
    const auto digits = name.substr(std::min(name.size(), name.find('_') + 1));
    std::from_chars(digits.data(), digits.data() + digits.size(), source_.target);
  }

  // Of all the debug information, it keeps the names of inlined functions.
  void section() {
    const bool has_strings = in_.take() == ".debug_str";
    in_.expect("{");
    for (std::string* text = nullptr; !in_.take("}");) {
      const auto token = in_.take();
      if (!has_strings) continue;
      if (in_.take(":")) {
        text = &source_.strings[token];
      } else if (const auto code = parse_integer<std::uint8_t>(token);
                 text != nullptr && code.value_or(0) != 0) {
        *text += static_cast<char>(*code);
      }
    }
  }

  Term number() {
    const bool is_negative = in_.take("-");
    if (!is_a_number(in_.next())) in_.refuse("a number");
    auto digits = in_.take();
    const int letter = digits.size() > 2 && digits[0] == '0' ? std::tolower(digits[1]) : '0';
    Term term{.form = letter == 'f' ? Form::single : letter == 'd' ? Form::real : Form::integer};
    if (digits.find('.') != std::string_view::npos) {
      double real = 0;
      if (std::from_chars(digits.begin(), digits.end(), real).ptr != digits.end())
        in_.refuse("the end of a number");
      term = {.form = Form::real, .value = std::bit_cast<Word>(real)};
    } else {
      const bool has_prefix = std::isalpha(letter) != 0;
      const int base = letter == 'b' ? 2 : has_prefix ? 16 : digits[0] == '0' ? 8 : 10;
      std::from_chars(digits.begin() + (has_prefix ? 2 : 0), digits.end(), term.value, base);
    }
    if (!is_negative) return term;
    term.value = term.form == Form::integer
                     ? 0 - term.value
                     : term.value ^ (Word{1} << (term.form == Form::single ? 31U : 63U));
    return term;
  }
  std::uint32_t small_integer() { return static_cast<std::uint32_t>(number().value); }

  Term list(std::string_view end) {
    Term all{.form = Form::list};
    while (!in_.take(end)) {
      all.items.push_back(term());
      if (in_.next() != end) in_.expect(",");
    }
    return all;
  }

  Term term() {
    if (in_.take("{")) return list("}");
    if (in_.take("(")) return list(")");
    if (in_.take("[")) {
      Term address = term();
      address.form = Form::address;
      in_.expect("]");
      return address;
    }
    Term one{.form = Form::name, .is_negated = in_.take("!"), .is_generic = in_.take("generic")};
    if (is_a_number(in_.next()) || in_.next() == "-") {
      one = number();
      // A mask picks one byte of an address, which lies in an array of bytes.
      if (in_.take("("))
        return {.form = Form::address, .value = one.value, .items = list(")").items};
    } else {
      if (one.is_generic) in_.expect("(");
      one.name = in_.take();
      if (one.is_generic) in_.expect(")");
    }
    while (in_.take("+") || in_.next() == "-") one.value += number().value;
    if (!in_.take("|")) return one;
    return {.form = Form::list, .items = {one, term()}};
  }

  static void flatten(Term term, std::vector<Term>& into) {
    if (term.form != Form::list) return into.push_back(std::move(term));
    for (Term& item : term.items) flatten(std::move(item), into);
  }

  // All that comes before the name. After `.ptr`, the alignment is that of what it points to.
  Variable attributes(Space space, std::uint32_t scope) {
    Variable variable{.space = space, .size = 1, .scope = scope};
    for (bool is_a_pointer = false; in_.next().starts_with('.');) {
      const auto word = in_.take().substr(1);
      if (word == "align") {
        const auto alignment = small_integer();
        if (!is_a_pointer) variable.alignment = std::max(alignment, 1U);
      } else if (word == "attribute") {
        variable.is_managed = in_.take("(") && in_.next() == ".managed";
        in_.skip_past(")");
      } else if (word == "v2" || word == "v4") {
        variable.size *= word == "v2" ? 2 : 4;
      } else if (const auto type = type_named(word)) {
        variable.type = *type;
        variable.size *= std::uint64_t{type->size} * type->count;
      }
      is_a_pointer = is_a_pointer || word == "ptr";
    }
    variable.alignment = std::max(variable.alignment, static_cast<std::uint32_t>(variable.size));
    return variable;
  }

  Variable named(Variable variable) {
    variable.name = in_.take();
    variable.is_family = in_.take("<");
    if (variable.is_family) in_.skip_past(">");
    while (in_.take("[")) {
      variable.size *= in_.next() == "]" ? 0 : number().value;
      in_.expect("]");
    }
    if (in_.take("=")) flatten(term(), variable.initial);
    variable.size = std::max(variable.size, variable.initial.size() * variable.type.size);
    return variable;
  }

  void variables(Space space, std::vector<Variable>& into, std::uint32_t scope) {
    const Variable common = attributes(space, scope);
    do {
      into.push_back(named(common));
    } while (in_.take(","));
    in_.expect(";");
  }

  std::vector<Variable> parameters() {
    std::vector<Variable> all;
    for (bool has_more = in_.take("("); has_more && !in_.take(")"); in_.take(",")) {
      const auto space = space_of(in_.take());
      if (!space) in_.refuse("a parameter");
      all.push_back(named(attributes(*space, 0)));
    }
    return all;
  }

  void function(bool is_kernel) {
    Definition& function = source_.functions.emplace_back(
        Definition{.name = {}, .is_kernel = is_kernel, .results = parameters()});
    function.name = in_.take();
    function.parameters = parameters();
    while (!in_.take("{")) {
      const auto token = in_.take();
      if (token == ";") return;
      if (token == ".pragma") in_.skip_past(";");
      if (token != ".maxntid" && token != ".reqntid") continue;
      for (function.most_threads = number().value; in_.take(",");)
        function.most_threads *= number().value;
    }
    line_ = 0;
    body(function, 0);
    function.statements.push_back({.opcode = "ret", .line = line_});
  }

  void body(Definition& function, std::uint32_t scope) {
    while (!in_.take("}")) {
      Term guard;
      if (in_.take("@")) guard = {Form::name, in_.take("!"), false, in_.take()};
      const auto token = in_.take();
      if (token == "{") {
        function.outer_scopes.push_back(scope);
        body(function, static_cast<std::uint32_t>(function.outer_scopes.size() - 1));
      } else if (token == ".loc") {
        line();
      } else if (const auto space = space_of(token)) {
        variables(*space, function.variables, scope);
      } else if (in_.take(":")) {
        Label& label = function.labels.emplace_back(
            Label{token, scope, static_cast<std::uint32_t>(function.statements.size())});
        if (in_.take(".branchtargets")) label.targets = list(";").items;
      } else if (token.starts_with('.')) {
        in_.skip_past(";");
      } else if (token != ";") {
        function.statements.push_back({token, guard, operands(), line_, scope});
      }
    }
  }

  std::vector<Term> operands() {
    const Lexer start = in_;
    try {
      return list(";").items;
    } catch (const Error&) {
      in_ = start;
      in_.skip_past(";");
      return {};
    }
  }

  // A call is named by its position, which stands for the last line that had it.
  void line() {
    const auto position = [&] {
      return std::array{small_integer(), small_integer(), small_integer()};
    };
    const auto own = position();
    Line line{own[0], own[1]};
    if (in_.take(",")) {
      in_.expect("function_name");
      line.function = term().name;
      in_.expect(",");
      in_.expect("inlined_at");
      line.inlined_at = last_at_[position()];
    }
    last_at_[own] = line_ = static_cast<std::uint32_t>(source_.lines.size());
    source_.lines.push_back(line);
  }

  Lexer in_;
  Source source_;
  std::uint32_t line_ = 0;
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> last_at_;
};

}  // namespace

Source parse(std::string_view text) { return Parser{text}.module(); }

}  // namespace heddle::ptx
