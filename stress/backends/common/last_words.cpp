#include "stress/backends/common/last_words.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace heddle::common {
namespace {

struct Opening {
  std::string_view words;
  Verdict verdict;
};

// For each reason.
constexpr std::array<Opening, 4> openings{
    {{"heddle-worker cannot go on: ", Verdict::error},
     {"heddle-worker is unavailable: ", Verdict::unavailable},
     {"heddle-worker distrusts its library: ", Verdict::error},
     {"heddle-worker crashed: ", Verdict::violated}}};

// One write, so that the lines of several workers do not mix.
[[noreturn]] void end_with(Opening opening, std::string_view text) {
  const auto part = [](std::string_view bytes) {
    return iovec{const_cast<char*>(bytes.data()), bytes.size()};
  };
  const std::array parts{part(opening.words), part(text), part("\n")};
  [[maybe_unused]] const auto nobody_to_tell = writev(STDERR_FILENO, parts.data(), parts.size());
  std::_Exit(static_cast<int>(opening.verdict));
}

}  // namespace

void give_up(std::string_view cause, LastWords::Reason reason) {
  end_with(openings[static_cast<std::size_t>(reason)], cause);
}

void quit(std::string_view text, Verdict verdict) { end_with({"", verdict}, text); }

std::string_view opening_for(LastWords::Reason reason) {
  return openings[static_cast<std::size_t>(reason)].words;
}

std::optional<LastWords> last_words_in(std::string_view output) {
  std::optional<LastWords> found;
  auto first = std::string_view::npos;
  for (std::size_t n = 0; n < openings.size(); ++n) {
    const auto at = output.find(openings[n].words);
    if (at >= first) continue;
    first = at;
    const auto rest = output.substr(at + openings[n].words.size());
    found = {static_cast<LastWords::Reason>(n), std::string{rest.substr(0, rest.find('\n'))}};
  }
  return found;
}

}  // namespace heddle::common
