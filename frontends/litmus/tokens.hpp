// The words and signs of a litmus file, without its comments.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heddle::litmus {

// Keywords match in either case. Each Error names the line.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_{text} { advance(); }

  // Empty at the end.
  [[nodiscard]] std::string_view peek() const { return next_; }
  [[nodiscard]] std::uint32_t line() const { return line_; }
  [[nodiscard]] bool is(std::string_view token) const;

  bool take(std::string_view token);
  void expect(std::string_view token);
  // `what` names it, in case it is missing.
  std::string_view word(std::string_view what);
  std::optional<std::int64_t> take_number();
  std::int64_t number();
  // Takes this token and what follows it, up to a space.
  std::string_view up_to_a_space();

  [[noreturn]] void reject(std::string_view cause) const;
  [[noreturn]] void reject_for_lack_of(std::string_view what) const;

 private:
  void advance();
  void skip(std::size_t size);
  bool skip_between(std::string_view open, std::string_view close);

  std::string_view rest_;
  std::string_view next_;
  std::uint32_t line_ = 1;
};

}  // namespace heddle::litmus
