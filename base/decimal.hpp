// Exact decimal numbers. As doubles, timestamps a nanosecond apart would tie, and hide a violation.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heddle {

class Decimal {
 public:
  // Takes any spelling of a JSON number, and also "+1", "1." and ".5".
  static std::optional<Decimal> parse(std::string_view text);

  [[nodiscard]] std::optional<std::int64_t> integer() const;
  // One spelling for each number, valid in JSON.
  [[nodiscard]] std::string text() const;

  friend bool operator==(const Decimal&, const Decimal&) = default;
  friend std::strong_ordering operator<=>(const Decimal& a, const Decimal& b);

 private:
  // The number is 0.digits × 10^exponent. The digits neither start nor end with a zero.
  int sign_ = 0;
  std::int64_t exponent_ = 0;
  std::string digits_;
};

}  // namespace heddle
