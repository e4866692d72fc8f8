#include "frontends/litmus/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/json_parser.hpp"
#include "core/json_record.hpp"

namespace heddle::litmus {
namespace {

constexpr std::uint64_t largest_file = std::uint64_t{16} << 20U;

std::uint32_t index_in(const Record& record, const char* field, std::size_t most) {
  const auto index = record.integer<std::uint32_t>(field);
  if (index > most) throw Error{fmt::format("'{}' is at most {}, not {}", field, most, index)};
  return index;
}

// A step that branches is an access into register 0, and then a jump.
void add_step(Test& test, Thread& thread, const Record& step, std::size_t steps,
              std::uint32_t line) {
  const std::vector<std::string> names{"store", "load_branch", "exchange_branch"};
  const auto name = step.text("op");
  if (std::ranges::count(names, name) == 0) throw Error{unknown_name("instruction", name, names)};
  const Action action = name == "store"         ? Action::store
                        : name == "load_branch" ? Action::load
                                                : Action::exchange;
  Instruction access{.line = line,
                     .target = index_in(step, "loc", most_locations - 1),
                     .action = action,
                     .order = Order::seq_cst};
  while (test.locations.size() <= access.target) {
    test.locations.push_back({fmt::format("mem{}", test.locations.size())});
  }
  if (action != Action::load) access.value.value = step.integer<std::int64_t>("value");
  if (action != Action::store) access.result = 0;
  thread.code.push_back(access);
  if (action == Action::store) return;
  thread.code.push_back({.type = Instruction::Type::jump_if_equal,
                         .line = line,
                         .value = {.from = 0},
                         .other = {.value = step.integer<std::int64_t>("equals")},
                         .target = index_in(step, "goto", steps)});
}

Test progress_test(const Record& record, std::uint32_t line) {
  Test test{.name = std::string{record.text("name")}};
  const auto threads = record.array("threads");
  if (threads.empty() || threads.size() > most_threads) {
    throw Error{fmt::format("a test has 1 to {} threads", most_threads)};
  }
  for (const Value steps : threads) {
    if (steps.type() != Value::Type::array) reject_field("threads", "lists of instructions", steps);
    Thread& thread = test.threads.emplace_back(Thread{.registers = {{"old"}}});
    std::vector<std::uint32_t> starts{0};
    for (const Value step : steps.items()) {
      add_step(test, thread, {"an instruction", step}, steps.items().size(), line);
      starts.push_back(static_cast<std::uint32_t>(thread.code.size()));
    }
    for (Instruction& one : thread.code) {
      if (one.type == Instruction::Type::jump_if_equal) one.target = starts[one.target];
    }
  }
  return test;
}

}  // namespace

std::vector<Test> parse_progress_tests(Input& input) {
  ValuePool values;
  JsonParser parser{values};
  std::vector<Test> tests;
  while (const auto line = input.line()) {
    if (line->find_first_not_of(" \t\r") == std::string_view::npos) continue;
    at_line(input.line_number(), [&] {
      parser.fields(*line);
      tests.push_back(progress_test({"a test", parser.object()}, input.line_number()));
    });
  }
  return tests;
}

std::vector<Test> read_tests(const std::string& file) {
  std::vector<Test> tests;
  try {
    Input input = Input::open(file, largest_file);
    const auto first = input.preview().find_first_not_of(" \t\r\n");
    const bool is_json = first != std::string_view::npos && input.preview()[first] == '{';
    tests = is_json ? parse_progress_tests(input) : std::vector{parse_ptx(input.rest())};
  } catch (const TooLarge&) {
    throw Error{"a litmus file has at most 16 MiB"};
  }
  for (Test& test : tests) test.file = file;
  return tests;
}

}  // namespace heddle::litmus
