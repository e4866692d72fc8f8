// A module of PTX whose variables have addresses. A function is decoded when it is first needed.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/symbols.hpp"
#include "frontends/cuda/ptx/flow.hpp"

namespace heddle::ptx {

class Module;

// Of a parameter, in its function's local memory or among a kernel's.
struct Slot {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

struct Call {
  std::string_view callee;  // Empty if a register has it.
  std::vector<Slot> results;
  std::vector<Slot> arguments;
};

struct Function {
  Module& module;
  const Definition& definition;
  std::vector<Instruction> code{};
  std::vector<Word> constants{0};
  std::uint32_t registers = frame_base + 1;
  std::uint32_t local_size = 0;
  std::vector<Slot> results{};
  std::vector<Slot> parameters{};
  std::vector<Call> calls{};
  FlowGraph::Tables tables{};
  std::vector<std::uint32_t> shared{};  // The numbers of those variables that it names.
  std::optional<FlowGraph> flow{};

  [[nodiscard]] std::uint32_t index_of(const Instruction* one) const {
    return static_cast<std::uint32_t>(one - code.data());
  }
};

// Each shared variable has addresses far from any other's, so that no overrun goes unseen. Number 0
// is the memory whose size a launch gives.
constexpr Word shared_spacing = Word{1} << 20U;
constexpr Word shared_address(std::uint32_t number) {
  return number * shared_spacing + shared_spacing / 2;
}

class Module {
 public:
  struct Global {
    const Variable* variable;
    Word address;
  };

  // It may change the code of a function that has just been decoded, and lacks its `flow`.
  using Rewrite = std::function<void(Function&)>;

  // `place` gives each variable in global or constant memory its address.
  Module(std::string text, const std::function<Word(const Variable&)>& place, Rewrite rewrite = {});
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() = default;

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] const std::vector<Global>& globals() const { return globals_; }
  // By their numbers. The first may be null.
  [[nodiscard]] const std::vector<const Variable*>& shared() const { return shared_; }

  // Null unless it is defined here.
  const Function* function(std::string_view name);
  const Function* function_at(Word address);
  // It, and all that it may call.
  std::vector<const Function*> reach_of(const Function& kernel);

  // Null unless it is declared outside the functions.
  [[nodiscard]] const Variable* variable(std::string_view name) const;
  // In its own space.
  [[nodiscard]] std::optional<Word> address_of(const Variable& variable) const;
  [[nodiscard]] std::optional<Word> address_of_function(std::string_view name) const;
  // Writes its initial value over zeros.
  void initialise(const Global& global) const;

  // The innermost comes first.
  [[nodiscard]] std::vector<SourceFrame> frames_at(const Function& function,
                                                   const Instruction& instruction) const;

 private:
  void place(const Variable& variable, const std::function<Word(const Variable&)>& in_memory);
  [[nodiscard]] Word value_of(const Term& term, Type type) const;

  std::string text_;
  Source source_;
  Rewrite rewrite_;
  std::vector<Global> globals_;
  std::vector<const Variable*> shared_{nullptr};
  std::map<const Variable*, Word> addresses_;
  std::map<std::string_view, const Variable*> variables_;
  std::map<std::string_view, std::size_t> definitions_;
  std::vector<std::unique_ptr<Function>> functions_;
};

// "tile" for a symbol that stands for `ns::reverse<float>(float*)::tile`.
std::string plain_name(std::string_view symbol);

}  // namespace heddle::ptx
