#include "report/step_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "core/action.hpp"
#include "core/names.hpp"
#include "report/pieces.hpp"
#include "report/reorderings.hpp"

namespace heddle {
namespace {

constexpr std::size_t words_shown = 8;

// Several fields are "{1, 2 | 3}", with a bar where a new line begins.
std::string describe_value(const Layout& layout, const Step& step, Word word) {
  const auto pieces = pieces_of(layout, step, word);
  if (step.words.items().empty() && pieces.size() < 2) {
    return describe_word(layout, step.address.offset, step.size, word);
  }
  std::string text;
  for (std::size_t i = 0; i < std::min(pieces.size(), words_shown); ++i) {
    const auto [extent, value] = pieces[i];
    if (i > 0) text += pieces[i].line() == pieces[i - 1].line() ? ", " : " | ";
    text += describe_word(layout, extent.offset, extent.size, value);
  }
  return fmt::format("{{{}{}}}", text, pieces.size() > words_shown ? ", ..." : "");
}

std::string describe_pointer(const Layout& layout, Address target) {
  if (target.offset == 0) return "null";
  if (layout.owner(target.offset) == target.rank) return layout.locate(target.offset, 0).name;
  return fmt::format("offset {} of rank {}", target.offset, number(target.rank));
}

std::string describe_wait(const Trace& trace, const Step& step) {
  const auto name = verb(step.action, step.route);
  switch (step.action) {
    case Action::choose: return fmt::format("choose({}) -> {}", step.operand, step.result);
    case Action::fence:
      return fmt::format(
          "fence {}{}", name_of(step.order),
          step.scope == Scope::system ? "" : fmt::format(", {}", name_of(step.scope)));
    case Action::flush:
    case Action::flush_local: return fmt::format("{} rank {}", name, number(step.address.rank));
    case Action::spawn:
      return "spawn " + describe(trace, Actor{static_cast<std::uint32_t>(step.result)});
    case Action::join:
      return "join " + describe(trace, Actor{static_cast<std::uint32_t>(step.operand)});
    case Action::ballot: return fmt::format("ballot({}) -> {:#b}", step.operand != 0, step.result);
    case Action::shuffle:
      return fmt::format("shuffle({}) from lane {} -> {}", step.operand, step.expected,
                         step.result);
    case Action::has_crashed: {
      const Actor other{static_cast<std::uint32_t>(step.operand)};
      if (other == trace.operations[step.operation].actor && step.result != 0)
        return "stops for good";
      return fmt::format("has {} crashed? {}", describe(trace, other),
                         step.result != 0 ? "yes" : "no");
    }
    case Action::reuse:
    case Action::free:
      return std::string{name} + ' ' + trace.layout->locate(step.address.offset, 0).name;
    default: return std::string{name};
  }
}

std::string describe_address(const Layout& layout, Word address) {
  const auto target = std::ranges::find(layout.regions(), address, &detail::Region::native);
  if (address == 0) return "null";
  return target == layout.regions().end() ? fmt::format("{:#x}", address) : target->name;
}

// "thread 1 and thread 3"
std::string describe_waiters(Word bits) {
  std::vector<std::string> threads;
  for (; bits != 0; bits &= bits - 1)
    threads.push_back(fmt::format("thread {}", std::countr_zero(bits)));
  return threads.empty() ? "nobody" : listed(threads, "and");
}

// What a program's step does to a mutex or a queue of waiting threads, or nothing.
std::string describe_synchronization(const Step& step, const Layout::Location& object) {
  switch (object.format) {
    case detail::Format::mutex:
      if (step.action == Action::store) return "unlock " + object.name;
      if (step.action != Action::compare_swap) return "";
      return step.is_lost_swap()
                 ? fmt::format("find {} locked by thread {}", object.name, step.result - 1)
                 : "lock " + object.name;
    case detail::Format::waiters:
      if (step.action == Action::bit_or) return "join " + object.name;
      if (step.action == Action::load)
        return fmt::format("find {} among {}", describe_waiters(step.result), object.name);
      return fmt::format("take {} out of {}", describe_waiters(step.result & ~step.operand),
                         object.name);
    case detail::Format::wake_up:
      if (step.action == Action::exchange) return "send " + object.name;
      return step.is_lost_swap() ? "sleep" : "wake up";
    default: return "";
  }
}

std::string describe_access(const Trace& trace, const Step& step) {
  const Layout& layout = *trace.layout;
  if (auto text = describe_synchronization(step, layout.locate(step.address.offset, step.size));
      !text.empty()) {
    return text;
  }
  const auto value = [&](Word word) { return describe_value(layout, step, word); };
  auto text = fmt::format("{} {}", verb(step.action, step.route),
                          layout.locate(step.address.offset, step.size).name);
  if (step.route == Route::remote &&
      step.address.rank != rank_of(trace.operations[step.operation].actor)) {
    text += fmt::format(" on rank {}", number(step.address.rank));
  }
  if (step.words.is_null()) return text;
  if (step.queue != 0) text += fmt::format(" by queue {}", step.queue);
  if (step.is_speculative) text += ", speculatively";
  if (step.size > sizeof(Word) && !is_plain(step.action) && has_result(step.action) &&
      step.ended != Time::never) {
    return text + (step.is_lost_swap() ? " fails: it holds " : " -> ") + value(step.result);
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

}  // namespace

std::string describe_word(const Layout& layout, std::uint32_t offset, std::uint32_t size,
                          Word word) {
  switch (layout.locate(offset, size).format) {
    case detail::Format::signed_integer: return std::to_string(sign_extended(word, size));
    case detail::Format::unsigned_integer:
    case detail::Format::wake_up: return std::to_string(word);
    case detail::Format::address: return describe_address(layout, word);
    case detail::Format::mutex:
      return word == 0 ? "free" : fmt::format("held by thread {}", word - 1);
    case detail::Format::waiters: return describe_waiters(word);
    case detail::Format::floating:
      return size == sizeof(float) ? fmt::format("{}", detail::from_bytes<float>(&word))
                                   : fmt::format("{}", detail::from_bytes<double>(&word));
    case detail::Format::tagged: {
      const auto tagged = detail::from_bytes<Tagged<std::byte>>(&word);
      return describe_pointer(layout, tagged.pointer().address()) +
             (tagged.is_marked() ? " marked" : "") +
             (tagged.tag() == 0 ? "" : fmt::format(" #{}", tagged.tag()));
    }
    case detail::Format::pointer: break;
  }
  return describe_pointer(layout, detail::from_bytes<Address>(&word));
}

Word left_by(const Step& step) {
  detail::Access access = access_of(step);
  access.size = std::min<std::uint32_t>(access.size, sizeof(Word));
  return modified(access, step.result);
}

std::string describe(const Trace& trace, const Step& step) {
  if (!touches_memory(step.action)) return describe_wait(trace, step);
  const Reordering* reordering = reordering_of(trace, step);
  return describe_access(trace, step) +
         (reordering == nullptr ? "" : fmt::format(" ({})", name_of(reordering->type)));
}

bool may_change(const Step& step) {
  if (!touches_memory(step.action) || only_reads(step.action)) return false;
  return only_writes(step.action) || step.ended == Time::never || left_by(step) != step.result;
}

}  // namespace heddle
