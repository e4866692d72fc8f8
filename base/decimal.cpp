#include "base/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"

namespace heddle {
namespace {

// Numbers of up to this many digits before or after the point are written without an exponent.
constexpr std::int64_t plain_digits = 24;

bool take(std::string_view& text, std::string_view any_of) {
  if (text.empty() || any_of.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

int take_sign(std::string_view& text) {
  if (take(text, "-")) return -1;
  take(text, "+");
  return 1;
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  Decimal number;
  number.sign_ = take_sign(text);
  number.digits_ = take_digits(text);
  number.exponent_ = std::ssize(number.digits_);
  if (take(text, ".")) number.digits_ += take_digits(text);
  if (number.digits_.empty()) return std::nullopt;
  if (take(text, "eE")) {
    const std::int64_t sign = take_sign(text);
    const auto power = parse_integer<std::int32_t>(take_digits(text));
    if (!power) return std::nullopt;
    number.exponent_ += sign * *power;
  }
  if (!text.empty()) return std::nullopt;

  const auto first = number.digits_.find_first_not_of('0');
  if (first == std::string::npos) return Decimal{};
  number.digits_.erase(number.digits_.find_last_not_of('0') + 1).erase(0, first);
  number.exponent_ -= static_cast<std::int64_t>(first);
  return number;
}

std::optional<std::int64_t> Decimal::integer() const { return parse_integer<std::int64_t>(text()); }

std::string Decimal::text() const {
  if (sign_ == 0) return "0";
  const char* minus = sign_ < 0 ? "-" : "";
  if (std::abs(exponent_) > plain_digits) {
    return fmt::format("{}0.{}e{}", minus, digits_, exponent_);
  }
  if (exponent_ <= 0) {
    return fmt::format("{}0.{}{}", minus, std::string(static_cast<std::size_t>(-exponent_), '0'),
                       digits_);
  }
  const auto whole = static_cast<std::size_t>(exponent_);
  if (whole >= digits_.size()) return fmt::format("{}{:0<{}}", minus, digits_, whole);
  return fmt::format("{}{}.{}", minus, digits_.substr(0, whole), digits_.substr(whole));
}

std::strong_ordering operator<=>(const Decimal& a, const Decimal& b) {
  if (a.sign_ != b.sign_) return a.sign_ <=> b.sign_;
  const auto size = [](const Decimal& number) {
    return std::tie(number.exponent_, number.digits_);
  };
  return a.sign_ < 0 ? size(b) <=> size(a) : size(a) <=> size(b);
}

}  // namespace heddle
