#include "campaign/advice/strengths.hpp"

#include <algorithm>
#include <tuple>

#include "core/action.hpp"

namespace heddle::advice {
namespace {

using Form = Strength::Form;

// The weakest first.
std::vector<Order> orders_of(Action action) {
  using enum Order;
  if (action == Action::fence) return {acquire, release, acq_rel, seq_cst};
  if (only_reads(action)) return {relaxed, acquire, seq_cst};
  if (only_writes(action)) return {relaxed, release, seq_cst};
  return {relaxed, acquire, release, acq_rel, seq_cst};
}

Change with_order(Change line, Order order) {
  line.to.form = Form::present;
  if (line.has_order) line.to.order = strongest_of(line.from.order, order);
  if (line.has_scope) line.to.scope = Scope::system;
  return line;
}

Change neighbour_of(Change line, Change::Position position) {
  line.position = position;
  line.from = {Form::absent};
  line.to = {.order = line.route == Route::direct ? Order::seq_cst : Order::relaxed};
  return line;
}

}  // namespace

// What is new is no narrower than a device, which is what CUDA's own fence and atomics give.
std::vector<Strength> all_below(const Change& change, Floor floor) {
  const Strength now = change.to;
  if (now.form != Form::present) return {};
  const bool is_new = change.from.form != Form::present;
  const Strength least = is_new                       ? Strength{.scope = Scope::device}
                         : floor == Floor::as_written ? change.from
                                                      : Strength{.scope = Scope::block};
  std::vector<Strength> all;
  if (is_new) {
    all.push_back(change.from);
  } else if (floor == Floor::none && !touches_memory(change.action)) {
    all.push_back({Form::absent});
  }
  for (const Order order : orders_of(change.own_action())) {
    if (change.has_order && order != now.order && is_at_most(order, now.order) &&
        is_at_most(least.order, order))
      all.push_back({now.form, order, now.scope});
  }
  for (const Scope scope : {Scope::block, Scope::device}) {
    if (change.has_scope && scope >= least.scope && scope < now.scope)
      all.push_back({now.form, now.order, scope});
  }
  return all;
}

std::vector<Strength> next_below(const Change& change, Floor floor) {
  const auto all = all_below(change, floor);
  const auto is_below_another = [&](Strength one) {
    return std::ranges::any_of(all, [&](Strength other) {
      if (other == one || other.form != Form::present) return false;
      return one.form != Form::present
                 ? other.order != change.to.order
                 : is_at_most(one.order, other.order) && one.scope <= other.scope;
    });
  };
  auto next = all;
  std::erase_if(next, is_below_another);
  return next;
}

// A fence before a load does no more than one after the last write or read before it.
Changes raisings_of(const Change& line) {
  Changes all;
  if (line.has_order && !line.from.is_plain()) {
    const auto orders = orders_of(line.action);
    for (const Order order : std::span{orders}.last(2)) {
      const Change raised = with_order(line, order);
      if (raised.to != (all.empty() ? line.from : all.back().to)) all.push_back(raised);
    }
  }
  if (!line.takes_a_neighbour) return all;
  if (line.has_order && !only_reads(line.action))
    all.push_back(neighbour_of(line, Change::Position::before));
  all.push_back(neighbour_of(line, Change::Position::after));
  return all;
}

Change made_atomic(Change line) { return with_order(std::move(line), Order::seq_cst); }

unsigned weight_of(const Change& raising) {
  return raising.position != Change::Position::at ? 2 : raising.to.order == Order::seq_cst ? 1 : 0;
}

Changes in_effect(const Changes& changes) {
  Changes all;
  for (const Change& one : changes) {
    if (one.to == one.from) continue;
    const auto same = std::ranges::find_if(
        all, [&](const Change& other) { return are_of_one_place(one, other); });
    if (same == all.end()) {
      all.push_back(one);
    } else {
      same->to.order = strongest_of(same->to.order, one.to.order);
    }
  }
  std::ranges::sort(all, {}, [](const Change& one) {
    return std::tie(one.file, one.line, one.action, one.route, one.position);
  });
  return all;
}

}  // namespace heddle::advice
