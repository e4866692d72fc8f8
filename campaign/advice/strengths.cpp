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

// What a swap with this one order has when it fails.
Order implied_if_lost(Order order) {
  return order == Order::seq_cst ? order : acquires(order) ? Order::acquire : Order::relaxed;
}

// C allows a swap no stronger order for when it fails. One that has that keeps it.
Strength lowered_to(Strength strength, Order order) {
  if (strength.if_lost && is_at_most(*strength.if_lost, implied_if_lost(strength.order)))
    strength.if_lost = weakest_of(*strength.if_lost, implied_if_lost(order));
  strength.order = order;
  return strength;
}

bool is_no_stronger(Strength a, Strength b) {
  return is_at_most(a.order, b.order) && a.scope <= b.scope && a.if_lost <= b.if_lost;
}

Change with_order(Change line, Order order) {
  line.to.form = Form::present;
  if (line.takes_order) line.to.order = strongest_of(line.from.order, order);
  if (line.from.if_lost)
    line.to.if_lost = strongest_of(*line.from.if_lost, implied_if_lost(line.to.order));
  if (line.takes_scope) line.to.scope = Scope::system;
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
  const auto add = [&](Strength weaker) {
    if (weaker != now && is_no_stronger(weaker, now) && is_no_stronger(least, weaker))
      all.push_back(weaker);
  };
  for (const Order order : orders_of(change.own_action())) {
    if (change.takes_order) add(lowered_to(now, order));
  }
  for (const Order order : orders_of(Action::load)) {
    if (now.if_lost) add({now.form, now.order, now.scope, order});
  }
  for (const Scope scope : {Scope::block, Scope::device}) {
    if (change.takes_scope) add({now.form, now.order, scope, now.if_lost});
  }
  return all;
}

std::vector<Strength> next_below(const Change& change, Floor floor) {
  const auto all = all_below(change, floor);
  const auto is_below_another = [&](Strength one) {
    return std::ranges::any_of(all, [&](Strength other) {
      if (other == one || other.form != Form::present) return false;
      return one.form != Form::present ? other.order != change.to.order
                                       : is_no_stronger(one, other);
    });
  };
  auto next = all;
  std::erase_if(next, is_below_another);
  return next;
}

// A fence before a load does no more than one after the last write or read before it.
Changes raisings_of(const Change& line) {
  Changes all;
  if (line.takes_order && !line.from.is_plain()) {
    const auto orders = orders_of(line.action);
    for (const Order order : std::span{orders}.last(2)) {
      const Change raised = with_order(line, order);
      if (raised.to != (all.empty() ? line.from : all.back().to)) all.push_back(raised);
    }
  }
  if (!line.takes_a_neighbour) return all;
  if (line.takes_order && !only_reads(line.action))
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
    } else if (is_no_stronger(same->to, one.to)) {
      same->to = one.to;
    }
  }
  std::ranges::sort(all, comes_before);
  return all;
}

}  // namespace heddle::advice
