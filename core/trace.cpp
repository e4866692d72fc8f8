#include "core/trace.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace heddle {
namespace {

constexpr std::size_t items_shown = 12;

std::string describe_items(Value array) {
  std::vector<std::string> parts;
  for (const Value item : array.items().first(std::min(array.items().size(), items_shown))) {
    parts.push_back(describe(item));
  }
  if (parts.size() < array.items().size()) {
    parts.push_back(fmt::format("... {} more", grouped(array.items().size() - parts.size())));
  }
  return abridged(fmt::format("{}", fmt::join(parts, ", ")), 100);
}

}  // namespace

void Trace::restart() {
  operations.clear();
  steps.clear();
  marks.clear();
  faults.clear();
  memory.clear();
  schedule.clear();
  reorderings.clear();
  happens_before.clear();
  if (values.use_count() == 1) {
    values->clear();
  } else {
    values = std::make_shared<ValuePool>();
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it adds to the trace's values.
Value Trace::words(std::span<const std::byte> bytes) {
  std::vector<Value> items;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    items.push_back(values->word(word));
  }
  return values->array(items);
}

bool has_a_crashed_actor(const Trace& trace) {
  return trace.origin && trace.origin->settings.entries().contains("crashes") &&
         std::ranges::count(trace.marks, crash_mark, &Mark::name) > 0;
}

bool has_fault(const Trace& trace, Fault::Type type) {
  return std::ranges::find(trace.faults, type, &Fault::type) != trace.faults.end();
}

std::string describe(Site site) {
  if (site.line == 0) return "";
  const std::string_view path = site.file;
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), site.line);
}

std::string describe(Value value) {
  if (value.type() == Value::Type::array) return '[' + describe_items(value) + ']';
  return abridged(value.json());
}

std::string describe_call(const Trace& trace, const Operation& operation) {
  const Value arg = operation.arg;
  if (is_of_a_device(trace, operation))
    return abridged(arg.text().substr(arg.text().rfind(' ') + 1)) + "()";
  std::string arguments;
  if (trace.kind() == TraceKind::mpi_calls) {
    arguments = abridged(arg.field("text").text());
  } else if (!arg.is_absent())
    arguments = arg.items().size() > 1 && arg.type() == Value::Type::array ? describe_items(arg)
                                                                           : describe(arg);
  const auto key = operation.key.is_absent() ? "" : '[' + describe(operation.key) + ']';
  return fmt::format("{}{}({})", abridged(trace.names[operation.name]), key, arguments);
}

std::string describe(const Trace& trace, const Operation& operation) {
  auto call = describe_call(trace, operation);
  if (operation.pending() || operation.result.is_absent()) return call;
  return call + " -> " + describe(operation.result);
}

std::string describe(const Trace& trace, Actor actor) {
  if (trace.origin && trace.origin->facts.contains(cuda_fact)) {
    const auto own = std::ranges::find(trace.operations, actor, &Operation::actor);
    if (own != trace.operations.end() && is_of_a_device(trace, *own))
      return abridged(own->arg.text().substr(0, own->arg.text().find(':')));
    return actor == Actor{0} ? "the host" : fmt::format("host thread {}", number(actor));
  }
  const auto* noun = trace.kind() == TraceKind::program                     ? "thread"
                     : trace.origin && trace.origin->route != Route::direct ? "rank"
                                                                            : "actor";
  if (trace.actors.empty()) return fmt::format("{} {}", noun, number(actor));
  const Value label = trace.actors[number(actor)];
  if (label.type() == Value::Type::text) return abridged(label.text());
  return fmt::format("{} {}", noun, describe(label));
}

}  // namespace heddle
