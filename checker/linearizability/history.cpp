#include "checker/linearizability/history.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "checker/criteria.hpp"
#include "checker/linearizability/sorting.hpp"
#include "checker/specs/spurious_failure.hpp"

namespace heddle {
namespace {

bool fits(Value value, Shape shape) {
  switch (shape) {
    case Shape::none: return value.is_absent() || value.is_null();
    case Shape::any: return !value.is_absent();
    case Shape::boolean: return value.type() == Value::Type::boolean;
    case Shape::integer: return value.type() == Value::Type::integer;
    case Shape::text: return value.type() == Value::Type::text;
    case Shape::pair: return value.type() == Value::Type::array && value.items().size() == 2;
    case Shape::array: return value.type() == Value::Type::array;
  }
  return false;
}

// Recorders often note some "ok" for an operation that has no result.
bool has_fitting_result(const Operation& operation, const KnownSpec& known, std::uint32_t op) {
  const Shape shape = known.spec.signatures[op].result;
  return operation.pending() || shape == Shape::none || fits(operation.result, shape) ||
         (op == known.may_lack_result && operation.result.is_null());
}

[[noreturn]] void reject(const Operation& operation, const Signature& signature, const char* field,
                         Value value, Shape shape) {
  constexpr std::array wanted{"left out", "given",           "true or false", "a 64-bit integer",
                              "a string", "an array of two", "an array"};
  throw Error{fmt::format("{}: the \"{}\" of {} must be {}, but is {}", where(operation), field,
                          signature.name, wanted.at(static_cast<std::size_t>(shape)),
                          value.is_absent() ? "missing" : describe(value))};
}

std::uint32_t signature_named(const Spec& spec, std::string_view name) {
  const auto& signatures = spec.signatures;
  auto found = std::ranges::find(signatures, name, &Signature::name);
  if (found == signatures.end()) {
    found = std::ranges::find_if(
        signatures, [&](const Signature& one) { return equal_ignoring_case(one.name, name); });
  }
  return found == signatures.end() ? none : static_cast<std::uint32_t>(found - signatures.begin());
}

std::string unknown_operation(const Trace& trace, const Criteria& criteria, std::string_view name) {
  const Spec& spec = criteria.spec->spec;
  if (const auto other = spec_fitting(trace, criteria.all_specs())) {
    return fmt::format("'{}' is no operation of spec {}; did you mean --spec {}?", abridged(name),
                       spec.name, *other);
  }
  return fmt::format("spec {} has {}", spec.name,
                     unknown_name("operation", name, names_of(spec.signatures)));
}

}  // namespace

History::History(const Trace& trace, std::span<const std::uint32_t> members, const KnownSpec& spec,
                 std::span<const std::uint32_t> ops, const Settings& settings)
    : trace_{&trace}, members_{members}, spec_{&spec}, ops_{ops}, settings_{&settings} {
  link_by_seq();
}

std::vector<std::uint32_t> History::members_of(std::span<const Index> indices) const {
  std::vector<std::uint32_t> members;
  members.reserve(indices.size());
  for (const Index i : indices) members.push_back(members_[i]);
  return members;
}

void History::link_by_seq() {
  std::vector<Index> numbered;
  for (Index i = 0; i < size(); ++i) {
    if ((*this)[i].seq != Operation::no_seq) numbered.push_back(i);
  }
  if (numbered.empty()) return;
  std::uint64_t seqs = 0;
  for (const Index i : numbered) seqs = std::max(seqs, (*this)[i].seq + std::uint64_t{1});
  auto order = order_of(numbered.size(), [&](Index n) {
    return number((*this)[numbered[n]].actor) * seqs + (*this)[numbered[n]].seq;
  });
  for (Index& n : order) n = numbered[n];
  numbered = std::move(order);
  previous_.assign(size(), none);
  const Operation* last_called = nullptr;
  for (std::size_t n = 0; n < numbered.size(); ++n) {
    const Operation& operation = (*this)[numbered[n]];
    if (n == 0 || (*this)[numbered[n - 1]].actor != operation.actor) {
      last_called = &operation;
      continue;
    }
    const Operation& before = (*this)[numbered[n - 1]];
    if (before.seq == operation.seq) {
      throw Error{
          fmt::format("{}: it has the same actor and seq as {}", where(operation), where(before))};
    }
    if (operation.precedes(*last_called)) {
      throw Error{fmt::format("{}: its seq puts it after {}, but it returns before that is called",
                              where(operation), where(*last_called))};
    }
    if (operation.called > last_called->called) last_called = &operation;
    previous_[numbered[n]] = numbered[n - 1];
    seq_adds_order_ = seq_adds_order_ || !before.precedes(operation);
  }
}

Finding History::violation(std::string cause, const std::vector<Index>& witness,
                           std::string sentence) const {
  Finding finding{.verdict = Verdict::violated,
                  .kind = Kind::not_linearizable,
                  .message = std::move(sentence),
                  .cause = std::move(cause)};
  finding.witness = members_of(witness);
  std::ranges::sort(finding.witness);
  finding.witness.erase(std::unique(finding.witness.begin(), finding.witness.end()),
                        finding.witness.end());
  return finding;
}

std::string where(const Operation& operation) {
  return operation.line != 0 ? fmt::format("line {}", operation.line)
                             : "operation " + describe(operation.id);
}

std::optional<std::string> spec_fitting(const Trace& trace, std::span<const KnownSpec> specs) {
  for (const auto& known : specs) {
    const auto is_in_it = [&](const Operation& operation) {
      const auto op = signature_named(known.spec, trace.names[operation.name]);
      if (op == none) return false;
      return fits(operation.arg, known.spec.signatures[op].arg) &&
             has_fitting_result(operation, known, op);
    };
    if (std::ranges::all_of(trace.operations, is_in_it)) return known.spec.name;
  }
  return std::nullopt;
}

std::vector<std::uint32_t> match_signatures(const Trace& trace, const Criteria& criteria) {
  const KnownSpec& known = criteria.spec.value();
  const Settings& settings = criteria.settings;
  const Spec& spec = known.spec;
  std::vector<std::uint32_t> ops;
  ops.reserve(trace.names.size());
  for (const auto& name : trace.names) ops.push_back(signature_named(spec, name));
  for (const Operation& operation : trace.operations) {
    if (is_a_threads_body(trace, operation)) continue;
    if (ops[operation.name] == none) {
      throw Error{where(operation) + ": " +
                  unknown_operation(trace, criteria, trace.names[operation.name])};
    }
    const Signature& signature = spec.signatures[ops[operation.name]];
    if (!fits(operation.arg, signature.arg)) {
      reject(operation, signature, "arg", operation.arg, signature.arg);
    }
    if (!has_fitting_result(operation, known, ops[operation.name])) {
      reject(operation, signature, "result", operation.result, signature.result);
    }
    const bool is_refused = !operation.pending() && signature.result == Shape::none &&
                            operation.result == Value::of(false);
    const char* flaw =
        known.flaw != nullptr ? known.flaw(operation, ops[operation.name], settings)
        : is_refused
            ? "it returned false, but in this spec it cannot fail; leave out what did not happen"
            : nullptr;
    if (flaw != nullptr) throw Error{where(operation) + ": " + flaw};
  }
  return ops;
}

std::vector<std::vector<std::uint32_t>> split_by_key(const Trace& trace) {
  std::vector<std::vector<std::uint32_t>> objects;
  absl::flat_hash_map<Value, std::size_t, ValueHash> object_of;
  std::size_t object = 0;
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    const Value key = trace.operations[i].key;
    if (i == 0 || key != trace.operations[i - 1].key) {
      object = object_of.try_emplace(key, objects.size()).first->second;
      if (object == objects.size()) objects.emplace_back();
      if (i == 0) objects.back().reserve(trace.operations.size());
    }
    objects[object].push_back(i);
  }
  return objects;
}

std::vector<std::vector<std::uint32_t>> checked_by_key(const Trace& trace, const Criteria& criteria,
                                                       std::span<const std::uint32_t> ops) {
  auto objects = split_by_key(trace);
  const auto has_failed = criteria.spec->has_failed;
  const bool may_fail = has_failed != nullptr && may_fail_spuriously(criteria.settings);
  if (!may_fail && (!trace.origin || trace.origin->group == 1) &&
      trace.kind() != TraceKind::program)
    return objects;
  for (auto& members : objects) {
    std::erase_if(members, [&](std::uint32_t i) {
      const Operation& operation = trace.operations[i];
      return !is_for_the_spec(trace, operation) ||
             (may_fail && !operation.pending() && has_failed(operation, ops[operation.name]));
    });
  }
  std::erase_if(objects, [](const auto& members) { return members.empty(); });
  return objects;
}

}  // namespace heddle
