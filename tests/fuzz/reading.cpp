// A libFuzzer target for each format, chosen by HEDDLE_FUZZ_FORMAT. scripts/fuzz builds and runs
// it. Any input must give a trace or an Error, and the shortcut for plain lines must change
// nothing.
#include <cstdlib>
#include <tuple>

#include "core/json_parser.hpp"
#include "traces/formats/plain_line.hpp"
#include "traces/reader.hpp"

namespace heddle {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

auto parts(const OperationFields& f) {
  return std::tie(f.op, f.actor, f.arg, f.result, f.call, f.returned, f.key, f.id, f.seq);
}

void compare_with_the_parser(std::string_view bytes) {
  const auto line = std::string{bytes.substr(0, bytes.find('\n'))} + '\n';
  const std::string_view text{line.data(), line.size() - 1};
  ValuePool pool;
  OperationFields quick;
  if (!scan_plain_line(text, pool, quick)) return;
  JsonParser parser{pool};
  require(parts(quick) == parts(operation_fields(parser.fields(text))));
}

void require_sound(const Trace& trace) {
  for (const Operation& operation : trace.operations) {
    require(operation.called <= operation.returned && !describe(trace, operation).empty());
  }
}

void read(std::string_view bytes, std::string_view format) {
  constexpr std::uint64_t limit = 1U << 20U;
  try {
    const Reading reading = read_history(Input{std::string{bytes}, limit}, {format});
    require_sound(reading.trace);
    if (reading.as_tuples) require_sound(*reading.as_tuples);
  } catch (const Error&) {
  } catch (const Unavailable&) {
  }
}

}  // namespace
}  // namespace heddle

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const format = std::getenv("HEDDLE_FUZZ_FORMAT");
  const std::string_view bytes{reinterpret_cast<const char*>(data), size};
  heddle::compare_with_the_parser(bytes);
  heddle::read(bytes, format == nullptr ? "" : format);
  return 0;
}
