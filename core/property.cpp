#include "heddle/property.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "core/action.hpp"
#include "core/trace.hpp"

namespace heddle {
namespace {

std::int64_t integer_at(const Layout& layout, std::span<const std::byte> memory,
                        std::string_view location) {
  const auto found = layout.find(location);
  if (!found || found->extent.size > sizeof(Word)) {
    throw Error{fmt::format("no location of at most a word is named '{}'", location)};
  }
  Word word = 0;
  std::memcpy(&word, &memory[found->extent.offset], found->extent.size);
  return found->format == detail::Format::signed_integer ? sign_extended(word, found->extent.size)
                                                         : static_cast<std::int64_t>(word);
}

}  // namespace

std::span<const Operation> Evidence::operations() const { return trace_->operations; }

std::string_view Evidence::name(const Operation& operation) const {
  return trace_->names[operation.name];
}

std::span<const Mark> Evidence::marks() const {
  has_read_marks_ = true;
  return trace_->marks;
}

std::span<const Step> Evidence::steps() {
  has_read_steps_ = true;
  if (!trace_->has_steps) lacking_ = "steps, which were not recorded in full (--steps on)";
  return trace_->steps;
}

std::string Evidence::location(const Step& step) const {
  return trace_->layout->locate(step.address.offset, step.size).name;
}

std::int64_t Evidence::final_value(std::string_view location) {
  if (trace_->memory.empty()) {
    lacking_ = "the final memory, which was not recorded";
    return 0;
  }
  return integer_at(*trace_->layout, trace_->memory, location);
}

std::int64_t Snapshot::value(std::string_view location) const {
  if (const auto found = layout_->find(location);
      found && found->format == detail::Format::floating)
    throw Error{fmt::format("'{}' is a float, which Snapshot::real reads", location)};
  return integer_at(*layout_, bytes_, location);
}

double Snapshot::real(std::string_view location) const {
  const auto bits = integer_at(*layout_, bytes_, location);
  const auto found = layout_->find(location).value();
  if (found.format != detail::Format::floating)
    throw Error{fmt::format("'{}' is no float, so Snapshot::value reads it", location)};
  return found.extent.size == sizeof(float) ? detail::from_bytes<float>(&bits)
                                            : detail::from_bytes<double>(&bits);
}

bool Evidence::refute(std::string sentence, std::initializer_list<const Operation*> witness) {
  sentence_ = std::move(sentence);
  witness_.clear();
  for (const Operation* operation : witness) {
    const auto index = static_cast<std::size_t>(operation - trace_->operations.data());
    if (index >= trace_->operations.size()) {
      throw Error{"a witness must point into Evidence::operations(), not to a copy"};
    }
    witness_.push_back(static_cast<std::uint32_t>(index));
  }
  return false;
}

Property always(std::string name, std::function<bool(Evidence&)> claim) {
  return {std::move(name), Property::Mode::always, std::move(claim)};
}

Property sometimes(std::string name, std::function<bool(Evidence&)> claim) {
  return {std::move(name), Property::Mode::sometimes, std::move(claim)};
}

Property invariant(std::string name, std::function<bool(const Snapshot&)> claim) {
  const auto at_the_end = [claim, name](Evidence& evidence) {
    const Trace& trace = *evidence.trace_;
    if (trace.memory.empty()) evidence.lacking_ = "the final memory, which was not recorded";
    return trace.memory.empty() || claim({*trace.layout, trace.memory}) ||
           evidence.refute(
               "Invariant " + name +
               " is false of the memory that is left when all operations have returned.");
  };
  return {.name = std::move(name),
          .claim = at_the_end,
          .ignores_time = true,
          .needs = {.after_each_write = std::move(claim)}};
}

Property ignoring_time(Property property) {
  property.ignores_time = true;
  return property;
}

bool operations_overlap(Evidence& evidence) {
  std::vector<const Operation*> by_call;
  by_call.reserve(evidence.operations().size());
  for (const Operation& operation : evidence.operations()) by_call.push_back(&operation);
  std::ranges::sort(by_call, {}, &Operation::called);
  // An actor makes one operation at a time, so if any two overlap then two neighbours do.
  return std::ranges::adjacent_find(by_call, [](const Operation* a, const Operation* b) {
           return a->actor != b->actor && !a->precedes(*b);
         }) != by_call.end();
}

bool a_swap_is_lost(Evidence& evidence) {
  return std::ranges::any_of(evidence.steps(), &Step::is_lost_swap);
}

}  // namespace heddle
