// The stores that ranks have made into their own windows, and have not yet synchronised. Each
// reaches memory at any moment, in no order but that of one location. Its own processor sees it at
// once.
#pragma once

#include <algorithm>
#include <vector>

#include "model/engine/execution.hpp"

namespace heddle::model {

class OwnStores {
 public:
  explicit OwnStores(Execution& execution) : execution_{&execution} {}

  void begin_phase() { stores_.clear(); }

  [[nodiscard]] bool has_any(Actor actor) const {
    return std::ranges::any_of(stores_,
                               [&](const Store& one) { return owner_of(one.helper) == actor; });
  }
  [[nodiscard]] bool have_landed(Actor actor) const {
    return std::ranges::all_of(stores_, [&](const Store& one) {
      return owner_of(one.helper) != actor || one.has_landed();
    });
  }

  void add(Agent helper, const detail::Access& access, StepId step) {
    // Whether it changes anything is known only later, so a spin must not sleep on it.
    execution_->spins(owner_of(helper)).note_effect(step);
    stores_.push_back({helper, span_of(access), access.operand, step, execution_->event_id()});
  }

  detail::Bits load(Actor actor, const detail::Access& access, StepId step) const {
    detail::Bits bits;
    const Span bytes = span_of(access);
    const auto data = std::as_writable_bytes(std::span{&bits, 1}).first(bytes.size);
    execution_->read(step, bytes.offset, data);
    for (const Store& store : stores_) {
      for (std::uint32_t n = 0;
           owner_of(store.helper) == actor && !store.has_landed() && n < store.bytes.size; ++n) {
        if (bytes.covers({store.bytes.offset + n, 1}))
          data[store.bytes.offset + n - bytes.offset] = store.data()[n];
      }
    }
    execution_->end_step(step, data);
    return bits;
  }

  // They have landed, and the event comes after that.
  void retire(Actor actor) {
    std::erase_if(stores_, [&](const Store& one) {
      if (owner_of(one.helper) == actor) execution_->event().causes.push_back(one.landed);
      return owner_of(one.helper) == actor;
    });
  }

  void list_helpers(std::vector<Agent>& enabled) const {
    for (auto store = stores_.begin(); store != stores_.end(); ++store) {
      const auto holds_it_up = [&](const Store& earlier) {
        return !earlier.has_landed() && store->follows(earlier);
      };
      if (!store->has_landed() && std::none_of(stores_.begin(), store, holds_it_up))
        enabled.push_back(store->helper);
    }
  }

  // Returns whether the helper is that of a store.
  bool move(Agent helper) {
    const auto store = std::ranges::find(stores_, helper, &Store::helper);
    if (store == stores_.end()) return false;
    auto& causes = execution_->event().causes;
    causes.push_back(store->issued);
    for (auto earlier = stores_.begin(); earlier != store; ++earlier) {
      if (store->follows(*earlier)) causes.push_back(earlier->landed);
    }
    store->landed = execution_->event_id();
    if (execution_->is_lost(helper)) return true;
    execution_->write(store->step, store->bytes.offset, store->data());
    execution_->end_step(store->step, store->data());
    return true;
  }

  void add_state_to(Hash& key, Actor actor) const {
    for (const Store& one : stores_) {
      if (owner_of(one.helper) == actor)
        key.add(one.bytes.offset, one.bytes.size, one.has_landed()).add_bytes(one.data());
    }
  }

 private:
  struct Store {
    Agent helper;
    Span bytes;
    detail::Bits value;
    StepId step;
    EventId issued;
    EventId landed = no_event;

    [[nodiscard]] bool has_landed() const { return landed != no_event; }
    [[nodiscard]] bool follows(const Store& earlier) const {
      return owner_of(helper) == owner_of(earlier.helper) && bytes.overlaps(earlier.bytes);
    }
    [[nodiscard]] std::span<const std::byte> data() const {
      return std::as_bytes(std::span{&value, 1}).first(bytes.size);
    }
  };

  Execution* execution_;
  std::vector<Store> stores_;  // Oldest first.
};

}  // namespace heddle::model
