#include "report/causes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "core/action.hpp"
#include "report/provenance.hpp"
#include "report/step_text.hpp"
#include "report/torn_read.hpp"

namespace heddle {
namespace {

constexpr int most_copies_followed = 8;
constexpr std::size_t most_fields_of_a_pointer = 4;

std::uint32_t index_of(const Trace& trace, const Step& step) {
  return static_cast<std::uint32_t>(&step - trace.steps.data());
}

std::string actor_at(const Trace& trace, const Step& step) {
  return describe(trace, trace.operations[step.operation].actor);
}

// Oldest first.
std::vector<const Step*> accesses_of(const Trace& trace, std::uint32_t operation, Time until) {
  std::vector<const Step*> accesses;
  for (const Step& step : trace.steps) {
    if (step.operation == operation && touches_memory(step.action) && step.started < until)
      accesses.push_back(&step);
  }
  return accesses;
}

// The fault has the later access's line, and its sentence has the earlier one's.
Causes racing_accesses(const Trace& trace, const Fault& fault) {
  const auto own = accesses_of(trace, fault.operations.front(), fault.time);
  const auto others = accesses_of(trace, fault.operations.back(), fault.time);
  const auto site = describe(fault.site);
  const auto later = std::find_if(own.rbegin(), own.rend(),
                                  [&](const Step* step) { return describe(step->site) == site; });
  if (later == own.rend()) return {};
  const auto earlier = std::find_if(others.rbegin(), others.rend(), [&](const Step* step) {
    return step != *later && share_memory(*step, **later) &&
           !(only_reads(step->action) && only_reads((*later)->action)) &&
           fault.message.find('(' + describe(step->site) + ')') != std::string::npos;
  });
  if (earlier == others.rend()) return {};
  const auto against = [&](const Step& step) {
    return fmt::format("races with {}'s {}", actor_at(trace, step), verb(step.action, step.route));
  };
  return {{index_of(trace, **earlier), against(**later)},
          {index_of(trace, **later), against(**earlier)}};
}

std::string piece_name(const Trace& trace, const Piece& piece) {
  return trace.layout->locate(piece.extent.offset, piece.extent.size).name;
}

Causes writes_behind(const Trace& trace, const std::vector<Sourced>& pieces, std::uint32_t reader,
                     std::string_view whole) {
  std::map<std::uint32_t, std::vector<std::string>> names;
  for (const Sourced& one : pieces) {
    if (one.source != nullptr)
      names[index_of(trace, *one.source)].push_back(piece_name(trace, one.piece));
  }
  Causes causes;
  const Operation& operation = trace.operations[reader];
  for (const auto& [step, written] : names) {
    causes[step] = fmt::format("{}'s torn {} took {} from here", describe(trace, operation.actor),
                               whole, abridged(listed(written, "and"), 120));
  }
  return causes;
}

// The fields of one struct that an operation read last: "head.next.disp" and "head.next.rank".
std::vector<Sourced> last_fields_read(const Trace& trace, std::uint32_t operation, Time until) {
  std::vector<Sourced> fields;
  std::set<std::uint32_t> offsets;
  std::string owner;
  const auto accesses = accesses_of(trace, operation, until);
  for (auto step = accesses.rbegin(); step != accesses.rend(); ++step) {
    if (!only_reads((*step)->action) || (*step)->ended == Time::never) continue;
    for (Sourced& one : trace_back(trace, **step)) {
      const auto name = piece_name(trace, one.piece);
      if (fields.empty()) owner = name.substr(0, name.rfind('.') + 1);
      if (owner.empty() || name.substr(0, name.rfind('.') + 1) != owner ||
          fields.size() == most_fields_of_a_pointer ||
          !offsets.insert(one.piece.extent.offset).second) {
        return fields;
      }
      fields.push_back(std::move(one));
    }
  }
  return fields;
}

// Whether they did not all come from one operation.
bool is_mixed(const std::vector<Sourced>& fields) {
  const auto writer = [](const Sourced& one) {
    return one.source == nullptr ? std::nullopt : std::optional{one.source->operation};
  };
  return std::ranges::any_of(
      fields, [&](const Sourced& one) { return writer(one) != writer(fields.front()); });
}

// Whether they can be the parts of the address that the fault names: plain numbers, one of which is
// its rank or its null offset.
bool spell_address(const Trace& trace, const std::vector<Sourced>& fields, const Fault& fault) {
  const auto is_pointer = [&](const Sourced& one) {
    const auto [offset, size] = one.piece.extent;
    return trace.layout->locate(offset, size).format == detail::Format::pointer;
  };
  const auto is_named = [&](const Sourced& one) {
    const auto [offset, size] = one.piece.extent;
    const auto rank = describe_word(*trace.layout, offset, size, one.piece.value);
    return fault.message.find(fmt::format("rank {},", rank)) != std::string::npos ||
           (one.piece.value == 0 && fault.message.ends_with("null pointer"));
  };
  return fields.size() > 1 && std::ranges::none_of(fields, is_pointer) &&
         std::ranges::any_of(fields, is_named);
}

// An operation may have copied the torn pointer whole, so the search goes on in that one.
Causes torn_pointer(const Trace& trace, const Fault& fault) {
  auto reader = fault.operations.front();
  Time until = fault.time;
  for (int copies = 0; copies < most_copies_followed; ++copies) {
    const auto fields = last_fields_read(trace, reader, until);
    if (!spell_address(trace, fields, fault)) break;
    if (is_mixed(fields)) return writes_behind(trace, fields, reader, "pointer");
    if (fields.front().source == nullptr) break;
    reader = fields.front().source->operation;
    until = fields.front().source->started;
  }
  return {};
}

}  // namespace

Causes causes_of(const Trace& trace, const Finding& finding) {
  if (!finding.violated() || finding.witness.empty()) return {};
  if (const Step* get = torn_get(trace, finding)) {
    auto causes = writes_behind(trace, trace_back(trace, *get), get->operation, "get");
    causes[index_of(trace, *get)] = "is torn";
    return causes;
  }
  for (const Fault& fault : trace.faults) {
    if (fault.operations.empty() || fault.operations.front() != finding.witness.front()) continue;
    if (fault.type == Fault::Type::data_race) return racing_accesses(trace, fault);
    if (fault.type == Fault::Type::invalid_access) return torn_pointer(trace, fault);
  }
  return {};
}

// A sentence names first the actor that it is about. The trace of a watched program that crashed
// says nowhere else which rank that was.
std::optional<std::uint32_t> blamed_operation(const Trace& trace, const Finding& finding) {
  if (finding.witness.empty()) return std::nullopt;
  if (finding.kind == Kind::not_linearizable) {
    return std::ranges::max(finding.witness, {}, [&](std::uint32_t index) {
      const Operation& one = trace.operations[index];
      return std::pair{finding.message.starts_with(describe_call(trace, one)), one.called};
    });
  }
  const auto is_named = [&](std::uint32_t index) {
    const Operation& one = trace.operations[index];
    const auto actor = describe(trace, one.actor) + ' ';
    return equal_ignoring_case(finding.message.substr(0, actor.size()), actor) ||
           finding.message.starts_with(fmt::format("{} on {}", describe_call(trace, one), actor));
  };
  const auto named = std::ranges::find_if(finding.witness, is_named);
  return named == finding.witness.end() ? finding.witness.front() : *named;
}

}  // namespace heddle
