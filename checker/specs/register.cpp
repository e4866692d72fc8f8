#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

struct Register {
  enum Op : std::uint32_t { read, write, cas };

  Value value;
  HEDDLE_FIELDS(value);

  explicit Register(const Settings& settings) : value{settings.value("init")} {}

  bool step(Call& call) {
    if (call.op() == read) return call.sees(value);
    if (call.op() == write) {
      value = call.arg();
      return true;
    }
    if (value != call.arg()[0]) return call.sees(false);
    value = call.arg()[1];
    return call.returns(true);
  }
};

}  // namespace

KnownSpec register_spec() {
  return {spec<Register>("register",
                         {{"read", Shape::none, Shape::any},
                          {"write", Shape::any, Shape::none},
                          {"cas", Shape::pair, Shape::boolean}},
                         {{"init", "null", "What the register holds at first."}})};
}

}  // namespace heddle
