// The operations on one object, as the linearizability checks see them.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/finding.hpp"
#include "core/trace.hpp"
#include "heddle/spec.hpp"

namespace heddle {

struct Criteria;
struct KnownSpec;

// The index of no operation.
constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

// A view of a trace. Operations are numbered from 0, in no particular order.
class History {
 public:
  using Index = std::uint32_t;

  // `members` are indices into the trace's operations, and `ops` gives the signature for each of
  // its names. All must outlive it. It is an Error if `seq` contradicts the timestamps.
  History(const Trace& trace, std::span<const std::uint32_t> members, const KnownSpec& spec,
          std::span<const std::uint32_t> ops, const Settings& settings);

  // Together these make a history of some of this one's operations.
  [[nodiscard]] std::vector<std::uint32_t> members_of(std::span<const Index> indices) const;
  [[nodiscard]] History with_members(std::span<const std::uint32_t> members) const {
    return {*trace_, members, *spec_, ops_, *settings_};
  }
  // The same operations, for a spec that has the same signatures.
  [[nodiscard]] History with_spec(const KnownSpec& spec) const {
    return {*trace_, members_, spec, ops_, *settings_};
  }

  [[nodiscard]] Index size() const { return static_cast<Index>(members_.size()); }
  [[nodiscard]] const Operation& operator[](Index i) const {
    return trace_->operations[members_[i]];
  }
  // Its index in the trace.
  [[nodiscard]] std::uint32_t member(Index i) const { return members_[i]; }
  // The index of its signature in the spec.
  [[nodiscard]] std::uint32_t op(Index i) const { return ops_[(*this)[i].name]; }
  template <class Op>
  [[nodiscard]] bool is(Index i, Op wanted) const {
    return op(i) == static_cast<std::uint32_t>(wanted);
  }
  // The operation that `seq` puts just before this one, or none.
  [[nodiscard]] Index previous(Index i) const { return previous_.empty() ? none : previous_[i]; }
  // Whether `seq` orders any two operations that the timestamps do not.
  [[nodiscard]] bool seq_adds_order() const { return seq_adds_order_; }
  [[nodiscard]] const KnownSpec& spec() const { return *spec_; }
  [[nodiscard]] const Settings& settings() const { return *settings_; }

  [[nodiscard]] const std::string& name(Index i) const { return trace_->names[(*this)[i].name]; }
  // "add(1) -> 0 on rank 2", and "add(1) on rank 2".
  [[nodiscard]] std::string describe(Index i) const {
    return heddle::describe(*trace_, (*this)[i]) + " on " + describe_actor(i);
  }
  [[nodiscard]] std::string describe_call(Index i) const {
    return heddle::describe_call(*trace_, (*this)[i]) + " on " + describe_actor(i);
  }
  [[nodiscard]] std::string describe_actor(Index i) const {
    return heddle::describe(*trace_, (*this)[i].actor);
  }

  [[nodiscard]] Finding violation(std::string cause, const std::vector<Index>& witness,
                                  std::string sentence) const;

 private:
  void link_by_seq();

  const Trace* trace_;
  std::span<const std::uint32_t> members_;
  const KnownSpec* spec_;
  std::span<const std::uint32_t> ops_;
  const Settings* settings_;
  std::vector<Index> previous_;
  bool seq_adds_order_ = false;
};

// "line 3" for an operation from a file, else "operation 3".
std::string where(const Operation& operation);

// The name of the first spec that has all of the trace's operations.
std::optional<std::string> spec_fitting(const Trace& trace, std::span<const KnownSpec> specs);

// The signature for each of the trace's names. It is an Error if an operation fits none.
std::vector<std::uint32_t> match_signatures(const Trace& trace, const Criteria& criteria);

// The indices of the operations on each key, in order of first use.
std::vector<std::vector<std::uint32_t>> split_by_key(const Trace& trace);
// The same, without the calls that the criteria let fail at any time. `ops` are the signatures.
std::vector<std::vector<std::uint32_t>> checked_by_key(const Trace& trace, const Criteria& criteria,
                                                       std::span<const std::uint32_t> ops);

}  // namespace heddle
