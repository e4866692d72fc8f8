#include "traces/reader.hpp"

#include <array>

#include "base/text.hpp"
#include "traces/formats/formats.hpp"

namespace heddle {

Trace read_trace(Input input, std::string_view format) {
  const std::array formats{edn_format(), json_format(), jepsen_log_format()};
  for (const Format& known : formats) {
    if (format.empty() ? known.recognises(input.preview())
                       : equal_ignoring_case(known.name, format)) {
      return known.read(input);
    }
  }
  if (!format.empty()) throw Error{unknown_name("format", format, names_of(formats))};
  return json_format().read(input);  // It says what it found instead.
}

}  // namespace heddle
