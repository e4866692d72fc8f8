#include <algorithm>

#include "checker/linearizability/state_space.hpp"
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

// The same, for one history. A text matters only while it starts what some get returned, so it is
// known by the range of those results. All other texts are one state, however appends were ordered.
struct NarrowKv {
  std::span<const Value> results;  // In order.
  std::size_t first = 0;
  std::size_t end = results.size();
  std::size_t length = 0;
  HEDDLE_FIELDS(first, end, length);

  bool step(Call& call) {
    if (call.op() == Kv::get) {
      return first == end ? call.sees(Value{}) : call.sees(results[first].text().substr(0, length));
    }
    if (call.op() == Kv::put) *this = {results};
    const auto added = call.arg().text();
    const auto next = [&](Value result) { return result.text().substr(length, added.size()); };
    const auto range = results.subspan(first, end - first);
    const auto from = std::ranges::lower_bound(range, added, {}, next);
    const auto to = std::ranges::upper_bound(from, range.end(), added, {}, next);
    first += static_cast<std::size_t>(from - range.begin());
    end = first + static_cast<std::size_t>(to - from);
    length += added.size();
    if (first == end) first = end = length = 0;
    return true;
  }
};

std::unique_ptr<detail::SpecState> narrow_kv(std::span<Attempt> attempts, ValuePool& pool,
                                             bool /*skips_past*/) {
  std::vector<Value> results;
  for (const Attempt& attempt : attempts) {
    if (attempt.op == Kv::get && !attempt.any_result) results.push_back(attempt.operation.result);
  }
  std::ranges::sort(results, {}, &Value::text);
  return std::make_unique<detail::SpecStateOf<NarrowKv>>(NarrowKv{pool.array(results).items()});
}

}  // namespace

KnownSpec kv_spec() {
  return {spec<Kv>("kv", {{"get", Shape::none, Shape::text},
                          {"put", Shape::text, Shape::none},
                          {"append", Shape::text, Shape::none}}),
          nullptr, narrow_kv};
}

}  // namespace heddle
