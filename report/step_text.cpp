#include "report/step_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/action.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace heddle {
namespace {

constexpr std::size_t words_shown = 8;

std::string describe_value(const Layout& layout, const Step& step, Word word) {
  const auto words = step.words.items();
  if (words.empty()) return describe_word(layout, step.address.offset, step.size, word);
  std::vector<std::string> parts;
  for (std::uint32_t i = 0; i < std::min(words.size(), words_shown); ++i) {
    const auto bits = parse_integer<Word>(words[i].json()).value_or(0);
    parts.push_back(describe_word(layout, step.address.offset + 8 * i, sizeof(Word), bits));
  }
  if (words.size() > words_shown) parts.emplace_back("...");
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string describe_wait(const Step& step) {
  const auto name = verb(step.action, step.route);
  switch (step.action) {
    case Action::choose: return fmt::format("choose({}) -> {}", step.operand, step.result);
    case Action::fence: return fmt::format("fence {}", name_of(step.order));
    case Action::flush:
    case Action::flush_local: return fmt::format("{} rank {}", name, number(step.address.rank));
    default: return std::string{name};
  }
}

}  // namespace

std::string describe_word(const Layout& layout, std::uint32_t offset, std::uint32_t size,
                          Word word) {
  switch (layout.locate(offset, size).format) {
    case detail::Format::signed_integer: return std::to_string(sign_extended(word, size));
    case detail::Format::unsigned_integer: return std::to_string(word);
    case detail::Format::pointer: break;
  }
  const auto target = detail::from_bytes<Address>(&word);
  if (target.offset == 0) return "null";
  if (layout.owner(target.offset) == target.rank) return layout.locate(target.offset, 0).name;
  return fmt::format("offset {} of rank {}", target.offset, number(target.rank));
}

Word left_by(const Step& step) {
  return modified({.action = step.action,
                   .is_signed = step.is_signed,
                   .size = std::clamp<std::uint32_t>(step.size, 1, sizeof(Word)),
                   .operand = {step.operand},
                   .expected = step.expected},
                  step.result);
}

std::string describe(const Trace& trace, const Step& step) {
  if (!touches_memory(step.action)) return describe_wait(step);
  const Layout& layout = *trace.layout;
  const auto value = [&](Word word) { return describe_value(layout, step, word); };
  auto text = fmt::format("{} {}", verb(step.action, step.route),
                          layout.locate(step.address.offset, step.size).name);
  if (step.route == Route::remote &&
      step.address.rank != rank_of(trace.operations[step.operation].actor)) {
    text += fmt::format(" on rank {}", number(step.address.rank));
  }
  if (only_writes(step.action)) text += " = " + value(step.operand);
  if (step.ended == Time::never) return text + ", still in flight";
  if (only_writes(step.action)) return text;
  if (only_reads(step.action)) return text + " -> " + value(step.result);
  if (step.is_lost_swap()) {
    return fmt::format("{} fails: {} is not {}", text, value(step.result), value(step.expected));
  }
  return fmt::format("{}: {} -> {}", text, value(step.result), value(left_by(step)));
}

bool may_change(const Step& step) {
  if (!touches_memory(step.action) || only_reads(step.action)) return false;
  return only_writes(step.action) || step.ended == Time::never || left_by(step) != step.result;
}

}  // namespace heddle
