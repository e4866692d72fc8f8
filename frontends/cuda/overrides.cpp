#include "frontends/cuda/overrides.hpp"

#include <algorithm>

#include "core/action.hpp"
#include "frontends/cuda/ptx/thread.hpp"

namespace heddle::cuda {
namespace {

using ptx::Instruction;

// Nothing if no line could ask for anything else there.
std::optional<Action> changeable_action(const Instruction& one) {
  if (one.collective == ptx::Collective::sync_block) return Action::sync_block;
  if (one.collective == ptx::Collective::sync_warp) return Action::sync_warp;
  if (one.action == Action::fence) return one.action;
  const bool is_of_all = one.space == ptx::Space::generic || one.space == ptx::Space::global ||
                         one.space == ptx::Space::shared;
  if (one.size == 0 || !is_of_all || (is_plain(one.action) && one.mode != 1)) return std::nullopt;
  return one.action;
}

// libcu++ makes a seq_cst atomic of a fence with `sc` and a weaker atomic.
bool begins_an_atomic(const Instruction& one, const native::CallStack& stack) {
  const auto is_a_fence = [](const SourceFrame& frame) {
    return frame.function.find("thread_fence") != std::string::npos ||
           frame.function.find("threadfence") != std::string::npos;
  };
  return one.action == Action::fence && one.order == Order::seq_cst && stack.first_own > 0 &&
         std::ranges::none_of(std::span{stack.frames}.first(stack.first_own), is_a_fence);
}

Instruction fence_beside(const Instruction& one, Strength strength) {
  return {.run = [](ptx::Thread& thread, const Instruction& own) { return thread.fence(own); },
          .guard = one.guard,
          .is_guard_negated = one.is_guard_negated,
          .action = Action::fence,
          .order = strength.order,
          .scope = strength.scope,
          .line = one.line,
          .opcode = "fence"};
}

}  // namespace

void ChangedLines::rewrite(ptx::Function& function) {
  if (!overrides_) return;
  std::vector<Instruction> code;
  std::vector<std::uint32_t> moved_to;
  bool follows_its_fence = false;
  for (std::size_t n = 0; n < function.code.size(); ++n) {
    moved_to.push_back(static_cast<std::uint32_t>(code.size()));
    Instruction one = function.code[n];
    const auto frames = [&] { return function.module.frames_at(function, one); };
    const native::CallStack& stack =
        stacks_[changeable_action(one) ? stacks_.with(0, &function.definition.statements[n], frames)
                                       : 0];
    if (!stack.is_as_written) {
      code.push_back(one);
    } else if (begins_an_atomic(one, stack)) {
      follows_its_fence = true;
    } else {
      if (detail::is_atomic(one.action) && std::exchange(follows_its_fence, false))
        one.order = Order::seq_cst;
      add_changed(code, one, stack.site);
    }
  }
  moved_to.push_back(static_cast<std::uint32_t>(code.size()));
  for (Instruction& one : code) {
    if (one.control == ptx::Control::branch) one.target = moved_to[one.target];
  }
  for (auto& table : function.tables) {
    for (std::uint32_t& target : table) target = moved_to[target];
  }
  function.code = std::move(code);
}

// A volatile access has no scope to narrow, and only its own block reaches shared memory.
void ChangedLines::add_changed(std::vector<Instruction>& code, Instruction one, Site site) {
  const Action action = changeable_action(one).value_or(one.action);
  const bool takes_order = !is_of_a_group(action);
  const Change written{
      .file = site.file,
      .line = site.line,
      .action = action,
      .written = {is_plain(action) ? Strength::Form::plain : Strength::Form::present, one.order,
                  one.scope},
      .takes_order = takes_order,
      .takes_scope = takes_order && one.space != ptx::Space::shared &&
                     one.opcode.find(".volatile") == std::string_view::npos,
      .takes_a_neighbour = detail::is_atomic(action)};
  const Override changed = overrides_->of(written);
  if (changed.removes()) return;
  one.changeable = static_cast<std::uint32_t>(lines_.size());
  lines_.push_back({written});
  if (changed.own) {
    if (is_plain(action)) one.action = action == Action::read ? Action::load : Action::store;
    one.order = changed.own->to.order;
    if (written.takes_scope) one.scope = changed.own->to.scope;
  }
  if (changed.before) code.push_back(fence_beside(one, *changed.before));
  if (one.order == Order::seq_cst && action != Action::fence) {
    code.push_back(fence_beside(one, {.order = Order::seq_cst, .scope = one.scope}));
    one.order = only_writes(action) ? Order::relaxed : Order::acquire;
  }
  code.push_back(one);
  if (changed.after) code.push_back(fence_beside(one, *changed.after));
}

void ChangedLines::note_first(Line& line) {
  line.is_noted = true;
  overrides_->note(line.written);
}

}  // namespace heddle::cuda
