#include "checker/specs/list.hpp"

#include <algorithm>

#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

// If an id stands in the list twice, it names the first.
struct List {
  std::vector<Value> ids;
  HEDDLE_FIELDS(ids);

  bool step(Call& call) {
    if (call.op() == list::read) return call.sees(ids);
    const Value id = call.op() == list::contains ? call.arg() : call.arg()[0];
    const auto found = std::ranges::find(ids, id);
    const bool present = list::is_head(id) || found != ids.end();
    if (!present || call.op() == list::contains) return call.sees(present);
    ids.insert(list::is_head(id) ? ids.begin() : found + 1, call.arg()[1]);
    return call.returns(true);
  }
};

}  // namespace

KnownSpec list_spec() {
  return {spec<List>("list", {{"insert_after", Shape::pair, Shape::boolean},
                              {"contains", Shape::any, Shape::boolean},
                              {"read", Shape::none, Shape::array}}),
          list::check_directly};
}

}  // namespace heddle
