#include "traces/history_builder.hpp"

#include <algorithm>
#include <array>

#include "core/json_record.hpp"

namespace heddle {
namespace {

enum Field : std::size_t { actor, op, arg, result, call, returned, key, id, seq, field_count };
constexpr std::array<std::string_view, field_count> field_names{
    "actor", "op", "arg", "result", "call", "return", "key", "id", "seq"};

std::array<Value, field_count> sort_out(std::span<const JsonField> fields) {
  std::array<Value, field_count> values;
  for (const JsonField& field : fields) {
    const auto* known = std::ranges::find(field_names, field.name);
    if (known == field_names.end()) {
      known = std::ranges::find_if(field_names, [&](std::string_view name) {
        return equal_ignoring_case(name, field.name);
      });
    }
    if (known == field_names.end()) continue;
    Value& value = values.at(static_cast<std::size_t>(known - field_names.begin()));
    if (!value.is_absent()) throw Error{fmt::format("\"{}\" is given twice", *known)};
    value = field.value;
  }
  return values;
}

// Taken for pending, such operations would excuse every result.
void refuse_a_misnamed_return(std::span<const JsonField> fields, bool has_result) {
  constexpr std::array usual{"actor", "arg", "result", "call", "key", "id", "seq"};
  constexpr std::array likely{"ret",         "retrun", "retun",    "returned", "returns",
                              "return_time", "end",    "end_time", "finish",   "response"};
  for (const JsonField& field : fields) {
    const auto is_it = [&](const char* name) { return equal_ignoring_case(name, field.name); };
    const auto type = field.value.type();
    if ((type == Value::Type::integer || type == Value::Type::decimal) &&
        (has_result ? std::ranges::none_of(usual, is_it) : std::ranges::any_of(likely, is_it))) {
      throw Error{fmt::format(
          R"(it has "{}" but no "return". Rename it, or if the operation is pending, add "return": null)",
          field.name)};
    }
  }
}

bool is_given(Value value) { return !value.is_absent() && !value.is_null(); }

}  // namespace

OperationFields operation_fields(std::span<const JsonField> fields) {
  const auto values = sort_out(fields);
  if (values[returned].is_absent()) refuse_a_misnamed_return(fields, is_given(values[result]));
  if (values[op].type() != Value::Type::text) reject_field("op", "a string", values[op]);
  return {values[op].text(), values[actor], values[arg], values[result], values[call],
          values[returned],  values[key],   values[id],  values[seq]};
}

bool is_operation_field(std::string_view name) {
  return std::ranges::any_of(
      field_names, [&](std::string_view known) { return equal_ignoring_case(known, name); });
}

void HistoryBuilder::add(const OperationFields& fields, std::uint32_t line) {
  auto& operations = trace_.operations;
  if (!operations.empty() && operations.back().line == line) shares_lines_ = true;
  if (is_given(fields.id)) named_.push_back(static_cast<std::uint32_t>(operations.size()));
  operations.push_back({
      .called = time_of(fields.call, false),
      .returned = is_given(fields.returned) ? time_of(fields.returned, true) : Time::never,
      .arg = fields.arg,
      .result = fields.result,
      .key = is_given(fields.key) ? fields.key : Value{},
      .id = is_given(fields.id) ? fields.id : trace_.values->integer(line),
      .actor = actor_of(fields.actor),
      .seq =
          is_given(fields.seq) ? as_integer<std::uint32_t>("seq", fields.seq) : Operation::no_seq,
      .name = name_of(fields.op),
      .line = line,
  });
}

void HistoryBuilder::finish() {
  if (!odd_timestamps_.empty()) rank_timestamps();
  if (shares_lines_) number_by_position();
  require_distinct_ids();
  for (const Operation& operation : trace_.operations) {
    if (operation.returned < operation.called) {
      throw Error{fmt::format("line {}: it returns before its call", operation.line)};
    }
  }
}

// Where a line holds several operations, its number cannot name them.
void HistoryBuilder::number_by_position() {
  for (std::uint32_t i = 0; i < trace_.operations.size(); ++i) {
    if (!std::ranges::binary_search(named_, i)) {
      trace_.operations[i].id = trace_.values->integer(i + 1);
    }
  }
}

std::uint32_t HistoryBuilder::name_of(std::string_view op) {
  // A spec has few operations, so the map is only for files that are about to be refused.
  constexpr std::size_t few = 16;
  auto& names = trace_.names;
  for (std::uint32_t n = 0; n < std::min(names.size(), few); ++n) {
    if (names[n] == op) return n;
  }
  for (auto n = names_.size(); n < names.size(); ++n) names_.emplace(names[n], n);
  const auto [entry, is_new] = names_.try_emplace(std::string{op}, names.size());
  if (is_new) names.push_back(entry->first);
  return entry->second;
}

Actor HistoryBuilder::actor_of(Value label) {
  constexpr std::uint64_t small = 1024;
  const auto n = static_cast<std::uint64_t>(label.integer());
  if (label.type() != Value::Type::integer || n >= small) return look_up_actor(label);
  if (n >= numbered_actors_.size()) numbered_actors_.resize(n + 1);
  auto& actor = numbered_actors_[n];
  if (!actor) actor = look_up_actor(label);
  return *actor;
}

Actor HistoryBuilder::look_up_actor(Value label) {
  if (trace_.origin) {
    const auto number = as_integer<std::uint32_t>("actor", label);
    constexpr std::size_t most_threads = 4096;
    if (number >=
        (trace_.kind() == TraceKind::program ? most_threads : trace_.scenario.actors.size()))
      reject_field("actor", "in the scenario", label);
    return Actor{number};
  }
  if (label.is_absent()) reject_field("actor", "given", label);
  const auto [entry, is_new] = actors_.try_emplace(label, static_cast<Actor>(actors_.size()));
  if (is_new) trace_.actors.push_back(label);
  return entry->second;
}

Time HistoryBuilder::time_of(Value timestamp, bool is_return) {
  const Time time{timestamp.integer()};
  const bool fits = timestamp.type() == Value::Type::integer && time != Time::never;
  return fits ? time : odd_time_of(timestamp, is_return);
}

Time HistoryBuilder::odd_time_of(Value timestamp, bool is_return) {
  const bool is_integer = timestamp.type() == Value::Type::integer;
  if (trace_.origin || (!is_integer && timestamp.type() != Value::Type::decimal)) {
    reject_field(is_return ? "return" : "call", trace_.origin ? "an integer" : "a number",
                 timestamp);
  }
  odd_timestamps_.push_back(
      {static_cast<std::uint32_t>(trace_.operations.size()), is_return, timestamp});
  return Time{};
}

// Only the order of timestamps matters, so each is replaced by its rank.
void HistoryBuilder::rank_timestamps() {
  struct Timestamp {
    Decimal number;
    Value value;
    Time* place;
  };
  std::vector<Timestamp> timestamps;
  auto odd = odd_timestamps_.begin();
  const auto note = [&](std::uint32_t operation, bool is_return, Time& place) {
    const bool is_odd =
        odd != odd_timestamps_.end() && odd->operation == operation && odd->is_return == is_return;
    const Value value = is_odd ? (odd++)->value : trace_.values->integer(number(place));
    timestamps.push_back({Decimal::parse(value.json()).value(), value, &place});
  };
  for (std::uint32_t i = 0; i < trace_.operations.size(); ++i) {
    Operation& operation = trace_.operations[i];
    note(i, false, operation.called);
    if (!operation.pending()) note(i, true, operation.returned);
  }
  std::ranges::sort(timestamps, {}, &Timestamp::number);
  for (const Timestamp& timestamp : timestamps) {
    if (trace_.timestamps.empty() || trace_.timestamps.back() != timestamp.value) {
      trace_.timestamps.push_back(timestamp.value);
    }
    *timestamp.place = Time{std::ssize(trace_.timestamps) - 1};
  }
}

void HistoryBuilder::require_distinct_ids() const {
  if (!trace_.origin) return;  // In a history nothing refers to them.
  absl::flat_hash_map<Value, std::uint32_t, ValueHash> lines;
  for (const auto i : named_) {
    const Operation& operation = trace_.operations[i];
    if (const auto [first, is_new] = lines.emplace(operation.id, operation.line); !is_new) {
      throw Error{
          fmt::format("line {}: it has the same id as line {}", operation.line, first->second)};
    }
  }
}

}  // namespace heddle
