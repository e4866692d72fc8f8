// A property is any named claim about a trace other than linearizability.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/step.hpp"

namespace heddle {

class Layout;
struct Trace;

namespace detail {
class MonitorState;
}

class Snapshot;
struct Property;

// A trace, as a property sees it. A property that asks for what was not recorded is `inconclusive`,
// whatever it then returns.
class Evidence {
 public:
  explicit Evidence(const Trace& trace) : trace_{&trace} {}

  [[nodiscard]] std::span<const Operation> operations() const;
  [[nodiscard]] std::string_view name(const Operation& operation) const;
  // In order of time. Where the clocks cannot tell that order, the claim is tried on each.
  [[nodiscard]] std::span<const Mark> marks() const;
  // Each actor's in its own order. `explore` tries every order of steps that conflict, but only one
  // of those that do not: to make a claim about the order of other moments, mark them.
  [[nodiscard]] std::span<const Step> steps();
  // Such as "nodes[3].next".
  [[nodiscard]] std::string location(const Step& step) const;
  // What a location of at most a word held at the end of the round.
  [[nodiscard]] std::int64_t final_value(std::string_view location);

  // Says why the claim is false, and which operations show it: return evidence.refute(...);
  bool refute(std::string sentence, std::initializer_list<const Operation*> witness = {});

 private:
  friend class Checker;
  friend class ClaimMonitors;
  friend class detail::MonitorState;
  friend Property invariant(std::string name, std::function<bool(const Snapshot&)> claim);

  const Trace* trace_;
  mutable bool has_read_marks_ = false;
  bool has_read_steps_ = false;
  std::string lacking_;
  std::string sentence_;
  std::vector<std::uint32_t> witness_;
};

// A protocol's memory at one moment.
class Snapshot {
 public:
  Snapshot(const Layout& layout, std::span<const std::byte> bytes)
      : layout_{&layout}, bytes_{bytes} {}

  // What a location of at most a word holds, such as "nodes[3].id".
  [[nodiscard]] std::int64_t value(std::string_view location) const;
  // The same for a float or a double.
  [[nodiscard]] double real(std::string_view location) const;

 private:
  const Layout* layout_;
  std::span<const std::byte> bytes_;
};

namespace detail {
// What a runner must provide for a claim, beyond a trace.
struct Needs {
  std::function<bool(const Snapshot&)> after_each_write{};
  std::vector<std::string> marks{};  // Without these it cannot fail,
  std::string operation{};           // nor without a call of this.
};
}  // namespace detail

struct Property {
  enum class Mode : std::uint8_t { always, sometimes };

  std::string name;
  Mode mode{};
  std::function<bool(Evidence&)> claim;
  bool ignores_time = false;
  std::shared_ptr<const detail::MonitorState> monitor{};  // As it starts, if the claim is one.
  detail::Needs needs{};
};

// Must hold in each trace.
Property always(std::string name, std::function<bool(Evidence&)> claim);
// Must hold in one trace at least, which shows that the run tested something.
Property sometimes(std::string name, std::function<bool(Evidence&)> claim);

// Must hold after every write, on a machine that has one memory. Elsewhere it is checked at the
// end.
Property invariant(std::string name, std::function<bool(const Snapshot&)> claim);
// Promises that a claim looks at no timestamp, nor at the order in which different actors'
// operations, marks and steps are listed. `explore` then need not try each of those orders.
Property ignoring_time(Property property);

// Claims for `sometimes`.
bool operations_overlap(Evidence& evidence);
bool a_swap_is_lost(Evidence& evidence);

}  // namespace heddle
