#include "traces/reader.hpp"

#include <array>

#include "base/text.hpp"
#include "traces/formats/formats.hpp"

namespace heddle {

Reading read_history(Input input, const ReadOptions& options) {
  // The chatter that starts a log may look like any other format.
  if (options.format.empty() && has_a_logged_call(input.preview())) {
    return jepsen_log_format().read(input, options);
  }
  // The notes above a table's header may start like EDN.
  const std::array formats{json_format(), csv_format(), edn_format(), jepsen_log_format()};
  for (const Format& known : formats) {
    if (options.format.empty() ? known.recognises(input.preview())
                               : equal_ignoring_case(known.name, options.format)) {
      return known.read(input, options);
    }
  }
  if (!options.format.empty()) {
    throw Error{unknown_name("format", options.format, names_of(formats))};
  }
  return json_format().read(input, options);  // It says what it found instead.
}

bool is_csv_history(const Input& input) { return csv_format().recognises(input.preview()); }

}  // namespace heddle
