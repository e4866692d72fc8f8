// A spec is the sequential object that a history is held against: a value type with a step
// function, which knows nothing of the search.
//
//   struct Counter {
//     std::int64_t total = 0;
//     HEDDLE_FIELDS(total);
//     bool step(heddle::Call& call) {
//       return call.returns(std::exchange(total, total + call.arg().integer()));
//     }
//   };
//   heddle::spec<Counter>("counter", {{"add", Shape::integer, Shape::integer}});
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "heddle/detail/spec_state.hpp"
#include "heddle/settings.hpp"
#include "heddle/step.hpp"

namespace heddle {

// One operation, as a spec's step function sees it. The function updates its state and returns
// whether the call could have happened there; after false its state is thrown away.
class Call {
 public:
  // The index of the operation among the spec's signatures.
  [[nodiscard]] std::uint32_t op() const { return op_; }
  [[nodiscard]] Value arg() const { return operation_->arg; }
  [[nodiscard]] Actor actor() const {
    asked_for_actor_ = true;
    return operation_->actor;
  }
  // For a result that `returns` cannot state. It is absent if the operation is pending.
  [[nodiscard]] Value result() const { return any_result_ ? Value{} : operation_->result; }

  // States the right result, and gives whether the operation returned it. A pending operation
  // agrees with any.
  [[nodiscard]] bool returns(Value result) {
    if (wanted_ != nullptr) *wanted_ = result.is_absent() ? "" : result.json();
    return any_result_ || operation_->result == result;
  }
  template <std::integral T>
  [[nodiscard]] bool returns(T result) {
    if constexpr (std::is_same_v<T, bool>) {
      return returns(Value::of(result));
    } else {
      if (wanted_ != nullptr) *wanted_ = std::to_string(result);
      return any_result_ || (operation_->result.type() == Value::Type::integer &&
                             std::cmp_equal(operation_->result.integer(), result));
    }
  }
  [[nodiscard]] bool returns(std::string_view result);
  [[nodiscard]] bool returns(std::span<const Value> result);

  // The same, for a result with which the operation changes no state whatever: that of a read, or
  // the false of a compare-and-swap. The search then need not try it in every place.
  template <class Result>
  [[nodiscard]] bool sees(const Result& result) {
    only_looks_ = true;
    return returns(result);
  }

  // For a call with several allowed outcomes: a number below `count`, each of which is tried. At
  // most once in a step.
  std::uint32_t choose(std::uint32_t count);

 private:
  friend class StateSpace;
  Call(const Operation& operation, std::uint32_t op, bool any_result)
      : operation_{&operation}, op_{op}, any_result_{any_result} {}

  const Operation* operation_;
  std::uint32_t op_;
  bool any_result_;
  bool only_looks_ = false;
  mutable bool asked_for_actor_ = false;
  std::uint32_t choice_ = 0;
  std::uint32_t choices_ = 0;
  std::string* wanted_ = nullptr;
};

// What an argument or a result must look like. Anything else in a file is an `error`.
enum class Shape : std::uint8_t { none, any, boolean, integer, text, pair, array };

struct Signature {
  std::string name;
  Shape arg = Shape::none;
  Shape result = Shape::none;
};

struct Spec {
  std::string name;
  std::vector<Signature> signatures;
  std::vector<Parameter> parameters;
  std::function<std::unique_ptr<detail::SpecState>(const Settings&)> start;
};

// `State` starts as State(settings) if it has such a constructor, and else as State{}. Its
// HEDDLE_FIELDS must list every member that a step changes.
template <detail::HasFields State>
Spec spec(std::string name, std::vector<Signature> signatures,
          std::vector<Parameter> parameters = {}) {
  const auto start = [](const Settings& settings) -> std::unique_ptr<detail::SpecState> {
    if constexpr (std::is_constructible_v<State, const Settings&>) {
      return std::make_unique<detail::SpecStateOf<State>>(State(settings));
    } else {
      return std::make_unique<detail::SpecStateOf<State>>(State{});
    }
  };
  return {std::move(name), std::move(signatures), std::move(parameters), start};
}

}  // namespace heddle
