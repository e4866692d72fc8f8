// The part of the engine that a search by states needs: a key for each, and a way back.
#include "model/engine/engine.hpp"

namespace heddle::model {

Hash Engine::state_key(bool counts_laps) const {
  Hash key = execution_.memory_hash();
  key.add(trace().faults.size() << 8U | next_phase_ << 1U |
          (execution_.warps.is_out_of_step() ? 1U : 0U));
  for (const ModelActor* actor : actors_) actor->add_state_to(key, counts_laps);
  machine_->add_state_to(key);
  if (native_code_ != nullptr) key.add(native_code_->memory_hash());
  for (const auto& freed : context_.address_space.freed_elements())
    key += Hash::of(freed.bytes.offset);
  return key;
}

// An event changes the state of no actor but its own.
void Engine::save(Agent mover) {
  if (saved_.size() == events_saved_) saved_.emplace_back();
  Saved& saved = saved_[events_saved_];
  saved.mover = mover;
  saved.steps = context_.steps;
  saved.checkpoint = checkpoint_;
  saved.freed = context_.address_space.freed_elements();
  saved.execution = execution_.save();
  machine_->save(events_saved_++);
  if (!actors_[number(owner_of(mover))]->save(saved.actor, !is_helper(mover))) events_saved_ = 0;
}

bool Engine::undo() {
  if (events_saved_ == 0 || !trace().faults.empty()) return false;
  const Saved& saved = saved_[--events_saved_];
  is_paused_ = true;
  context_.steps = saved.steps;
  checkpoint_ = saved.checkpoint;
  context_.address_space.restore(saved.freed);
  execution_.undo(saved.execution);
  machine_->restore(events_saved_);
  actors_[number(owner_of(saved.mover))]->restore(saved.actor, !is_helper(saved.mover));
  return true;
}

}  // namespace heddle::model
