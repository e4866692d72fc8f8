#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

struct Kv {
  enum Op : std::uint32_t { get, put, append };

  std::string text;
  HEDDLE_FIELDS(text);

  bool step(Call& call) {
    if (call.op() == get) return call.sees(text);
    if (call.op() == put) text.clear();
    text += call.arg().text();
    return true;
  }
};

}  // namespace

KnownSpec kv_spec() {
  return {spec<Kv>("kv", {{"get", Shape::none, Shape::text},
                          {"put", Shape::text, Shape::none},
                          {"append", Shape::text, Shape::none}})};
}

}  // namespace heddle
