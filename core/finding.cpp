#include "core/finding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/random.hpp"
#include "core/names.hpp"

namespace heddle {

const std::string* Finding::detail(std::string_view name) const {
  const auto found = std::ranges::find(details, name, &Detail::name);
  return found == details.end() ? nullptr : std::get_if<std::string>(&found->value);
}

bool Result::as_expected() const {
  return (finding.holds() && expected != Expect::violated) ||
         (finding.violated() && expected != Expect::holds);
}

std::string Result::signature() const {
  return fmt::format(
      "{:016x}", stable_hash(fmt::format("{}|{}|{}|{}", origin ? origin->protocol : "",
                                         name_of(finding.kind), finding.property, finding.cause)));
}

Verdict worse(Verdict a, Verdict b) {
  if (a == Verdict::holds) return b;
  return b == Verdict::holds ? a : std::min(a, b);
}

}  // namespace heddle
