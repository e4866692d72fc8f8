// The processor beside an RDMA NIC, as in x86-TSO (Sewell, Sarkar, Owens, Zappa Nardelli and
// Myreen, 2010). Its stores wait in a buffer that it alone sees, and a helper moves them to memory
// in order.
#pragma once

#include <vector>

#include "model/machines/machine.hpp"
#include "model/machines/rdma_fragments.hpp"

namespace heddle::model {

class BufferedProcessor {
 public:
  BufferedProcessor(Execution& execution, const Padding& padding)
      : execution_{&execution}, padding_{&padding} {}

  static Pace pace(const detail::Access& access) {
    if (only_reads(access.action)) return Pace::step;
    const bool may_pass = access.action == Action::fence || only_writes(access.action);
    return may_pass && access.order != Order::seq_cst ? Pace::instant : Pace::wait;
  }

  void begin_phase() {
    stores_.clear();
    drained_ = 0;
  }

  [[nodiscard]] bool is_drained() const { return drained_ == stores_.size(); }

  // These count stores from the start of the phase.
  [[nodiscard]] std::size_t issued() const { return stores_.size(); }
  [[nodiscard]] std::size_t drained() const { return drained_; }
  // Makes the event come after the first `count` have been drained.
  void follow_drains(std::size_t count) const {
    if (count > 0) execution_->event().causes.push_back(stores_[count - 1].drained);
  }

  void add_state_to(Hash& key) const {
    key.add(stores_.size() - drained_);
    for (const Store& store : std::span{stores_}.subspan(drained_)) {
      key.add(store.whole.offset, store.piece.offset, store.piece.size).add_bytes(store.data());
    }
  }

  detail::Bits perform(const detail::Access& access, StepId step) {
    const Pace own = pace(access);
    if (own == Pace::wait) follow_drains(drained_);
    if (access.action == Action::fence) {
      execution_->end_step(step);
      return {};
    }
    if (own == Pace::step) return load(access, step);
    if (own == Pace::instant) {
      buffer(access, step);
      return {};
    }
    const detail::Bits found = execution_->apply(step, access);
    padding_->guard(
        step, access.address.offset,
        std::span{execution_->trace.memory}.subspan(access.address.offset, access.size));
    return found;
  }

  void drain_one() {
    follow_drains(drained_);
    Store& store = stores_[drained_++];
    execution_->event().causes.push_back(store.issued);
    store.drained = execution_->event_id();
    if (execution_->is_lost(execution_->event().agent)) return;
    const auto data =
        store.data().subspan(store.piece.offset - store.whole.offset, store.piece.size);
    padding_->guard(store.step, store.piece.offset, data);
    execution_->write(store.step, store.piece.offset, data);
    if (is_drained() || stores_[drained_].step != store.step) {
      execution_->end_step(store.step, store.data());
    }
  }

 private:
  // One that straddles two lines is two of these.
  struct Store {
    StepId step;
    EventId issued;
    Span whole;
    Span piece;
    detail::Bits bits;
    EventId drained = no_event;

    [[nodiscard]] std::span<const std::byte> data() const {
      return std::as_bytes(std::span{&bits, 1}).first(whole.size);
    }
  };

  void buffer(const detail::Access& access, StepId step) {
    // Whether it changes anything is known only later, so a spin must not sleep on it.
    execution_->spins(execution_->actor_of(step)).note_effect(step);
    cut(span_of(access), detail::line_size, [&](Span piece) {
      stores_.push_back({step, execution_->event_id(), span_of(access), piece, access.operand});
    });
  }

  detail::Bits load(const detail::Access& access, StepId step) {
    const Span bytes = span_of(access);
    if (bytes.offset % detail::line_size + bytes.size > detail::line_size) {
      execution_->report_unmodelled(
          step,
          "read across two lines with its own processor, which this machine cannot "
          "tear. Read each part by itself");
    }
    detail::Bits bits;
    const auto data = std::as_writable_bytes(std::span{&bits, 1}).first(bytes.size);
    execution_->read(step, bytes.offset, data);
    for (const Store& store : std::span{stores_}.subspan(drained_)) {
      cut(store.piece, 1, [&](Span byte) {
        if (!bytes.covers(byte)) return;
        data[byte.offset - bytes.offset] = store.data()[byte.offset - store.whole.offset];
      });
    }
    execution_->end_step(step, data);
    return bits;
  }

  Execution* execution_;
  const Padding* padding_;
  std::vector<Store> stores_;
  std::size_t drained_ = 0;
};

}  // namespace heddle::model
