#include "traces/formats/run_lines.hpp"

#include <algorithm>
#include <charconv>

#include "core/action.hpp"
#include "traces/scenario_file.hpp"
#include "traces/writer.hpp"

namespace heddle {
namespace {

detail::Region read_region(const Record& record) {
  detail::Region region{.name = std::string{record.text("name")},
                        .stride = record.integer<std::uint32_t>("stride"),
                        .count = record.integer<std::uint32_t>("count"),
                        .shares = record.integer<std::uint32_t>("shares"),
                        .first_rank = Rank{record.integer<std::int32_t>("rank")},
                        .indexed = record.flag("indexed"),
                        .native = record.integer_or<Word>("native", 0)};
  for (const Value item : record.array("fields")) {
    const Record field{"fields", item};
    const detail::Field& added = region.fields.emplace_back(detail::Field{
        std::string{field.text("name")}, field.integer<std::uint32_t>("offset"),
        field.integer<std::uint32_t>("size"), field.choice<detail::Format>("format")});
    if (std::uint64_t{added.offset} + added.size > region.stride) {
      reject_field("fields", "within their element", item);
    }
  }
  return region;
}

Origin read_origin(const Record& header) {
  Origin origin{.protocol = std::string{header.text("protocol")},
                .route = header.choice<Route>("route"),
                .spec = header.optional_text("spec"),
                .seed = header.integer<std::uint64_t>("seed"),
                .machine = header.optional_text("machine"),
                .backend = header.optional_text("backend"),
                .emulated = header.flag("emulated"),
                .group = std::max(header.integer_or<std::uint32_t>("group", 1), 1U),
                .facts = header.texts("facts")};
  if (origin.facts.contains(program_fact)) origin.kind = TraceKind::program;
  if (origin.backend == watch_backend || origin.facts.contains(ranks_fact))
    origin.kind = TraceKind::mpi_calls;
  for (const Value name : header.array("properties")) {
    if (name.type() != Value::Type::text) reject_field("properties", "strings", name);
    origin.properties.emplace_back(name.text());
  }
  for (const auto& [name, text] : header.texts("settings")) origin.settings.set(name, text);
  return origin;
}

Time time_in(const Record& line, std::string_view name) {
  return Time{line.integer<std::int64_t>(name)};
}

Site site_in(const Record& line) {
  if (!line.has("line")) return {};
  return {line.text("file").data(), line.integer<std::uint32_t>("line")};
}

void require_offset(const Record& line, std::size_t so_far) {
  if (line.integer<std::uint64_t>("offset") != so_far) {
    reject_field("offset", fmt::format("{}, where the line before ended", so_far), line["offset"]);
  }
}

}  // namespace

void read_header(const Record& header, Trace& trace) {
  const auto version = header.integer<std::uint32_t>("heddle");
  if (version == 0) reject_field("heddle", "a format version", header["heddle"]);
  if (version > trace_format_version) {
    throw Unavailable{fmt::format("the trace has format {}, and this heddle reads up to {}",
                                  version, trace_format_version)};
  }
  trace.origin = std::make_shared<const Origin>(read_origin(header));
  trace.round_seed = header.integer<std::uint64_t>("round_seed");
  trace.is_held_back = header.flag("held_back");
  trace.has_steps = header.flag("steps");
  trace.has_happens_before = header.flag("has_happens_before");
  if (trace.kind() == TraceKind::program)
    trace.names.assign(thread_bodies.begin(), thread_bodies.end());
  trace.scenario = parse_scenario(header["scenario"], trace.names);
  auto layout = std::make_shared<Layout>();
  for (const Value region : header.array("layout")) {
    layout->add(read_region({"layout", region}), nullptr);
  }
  trace.layout = std::move(layout);
  for (const Value item : header.array("ranks")) {
    const Record rank{"ranks", item};
    trace.ranks.push_back({std::string{rank.text("host")},
                           rank.integer<std::int64_t>("clock_offset"),
                           rank.integer<std::int64_t>("clock_uncertainty")});
  }
}

RunLines::RunLines(Trace& trace) : trace_{trace} {
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    operations_.emplace(trace.operations[i].id, i);
  }
}

void RunLines::add(const Record& line) {
  if (line.has("step")) return add_step(line);
  if (line.has("fault")) return add_fault(line);
  if (line.has("memory")) return add_memory(line);
  if (line.has("schedule")) return add_schedule(line);
  if (line.has("happens_before")) {
    return trace_.happens_before.push_back(
        {operation(line["of"]), operation(line["happens_before"])});
  }
  if (!line.has("mark")) throw Error{"it is no operation, step, mark, fault, memory or schedule"};
  trace_.marks.push_back({time_in(line, "time"), operation(line["of"]), line.text("mark"),
                          line.integer<std::int64_t>("value")});
}

void RunLines::finish() {
  std::ranges::stable_sort(trace_.marks, {}, &Mark::time);
  for (const Reordering& one : trace_.reorderings) {
    if (one.write < trace_.steps.size() && touches_memory(trace_.steps[one.write].action)) continue;
    throw Error{fmt::format("the \"{}\" of step {} names no access", name_of(one.type), one.step)};
  }
  if (!trace_.memory.empty() && trace_.memory.size() != trace_.layout->size()) {
    throw Error{"its memory lines do not add up to the layout on line 1"};
  }
}

std::uint32_t RunLines::operation(Value id) const {
  const auto found = operations_.find(id);
  if (found == operations_.end()) reject_field("of", "the id of an operation", id);
  return found->second;
}

void RunLines::add_step(const Record& line) {
  for (const auto type : {Reordering::Type::stale, Reordering::Type::early}) {
    if (!line.has(name_of(type))) continue;
    trace_.reorderings.push_back({type, static_cast<std::uint32_t>(trace_.steps.size()),
                                  line.integer<std::uint32_t>(name_of(type))});
    break;
  }
  trace_.steps.push_back({
      .started = time_in(line, "started"),
      .ended = line.has("ended") ? time_in(line, "ended") : Time::never,
      .operation = operation(line["of"]),
      .size = line.integer_or<std::uint16_t>("size", 0),
      .address = {line.integer_or<std::uint32_t>("offset", 0),
                  Rank{line.integer<std::int32_t>("rank")}},
      .operand = line.integer_or<Word>("operand", 0),
      .expected = line.integer_or<Word>("expected", 0),
      .result = line.integer_or<Word>("found", 0),
      .words = line["words"],
      .site = site_in(line),
      .action = line.choice<Action>("step"),
      .route = line.choice<Route>("route"),
      .order = line.has("order") ? line.choice<Order>("order") : Order{},
      .scope = line.has("scope") ? line.choice<Scope>("scope") : Scope::system,
      .is_signed = line.flag("signed"),
      .is_float = line.flag("float"),
      .is_speculative = line.flag("speculative"),
      .queue = line.integer_or<std::uint8_t>("queue", 0),
      .operand_high = line.integer_or<Word>("operand_high", 0),
      .expected_high = line.integer_or<Word>("expected_high", 0),
      .result_high = line.integer_or<Word>("found_high", 0),
  });
}

void RunLines::add_fault(const Record& line) {
  Fault fault{.type = line.choice<Fault::Type>("fault"),
              .message = std::string{line.text("message")},
              .time = time_in(line, "time"),
              .site = site_in(line),
              .output = line.optional_text("output"),
              .stacks = line.optional_text("stacks")};
  if (fault.type == Fault::Type::gave_up) {
    fault.patience = line.integer<std::uint32_t>("patience");
    fault.since = time_in(line, "since");
  }
  if (fault.type == Fault::Type::livelock) fault.since = time_in(line, "since");
  for (const Value id : line.array("of")) fault.operations.push_back(operation(id));
  trace_.faults.push_back(std::move(fault));
}

void RunLines::add_memory(const Record& line) {
  require_offset(line, trace_.memory.size());
  for (auto digits = line.text("memory"); !digits.empty(); digits.remove_prefix(2)) {
    std::uint8_t byte = 0;
    const char* first = digits.data();
    if (digits.size() < 2 || std::from_chars(first, first + 2, byte, 16).ptr != first + 2) {
      reject_field("memory", "pairs of hexadecimal digits", line["memory"]);
    }
    trace_.memory.push_back(std::byte{byte});
  }
}

void RunLines::add_schedule(const Record& line) {
  require_offset(line, trace_.schedule.size());
  for (const Value move : line.array("schedule")) {
    trace_.schedule.push_back({as_integer<std::uint32_t>("schedule", move[0]),
                               as_integer<std::uint32_t>("schedule", move[1])});
  }
}

}  // namespace heddle
