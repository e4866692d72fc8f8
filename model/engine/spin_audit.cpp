#include "model/engine/spin_audit.hpp"

#include <algorithm>

namespace heddle::model {
namespace {

// Makes the given moves, and from then on only those of one actor and its helpers.
class Solo final : public Strategy {
 public:
  Solo(const Trace& trace, std::size_t moves, Actor soloist)
      : moves_left_{moves}, lead_in_{retrace(trace, moves)}, soloist_{soloist} {}

  bool begin_execution() override { return lead_in_->begin_execution(); }

  Agent choose(std::span<const Agent> enabled) override {
    const Agent agent = lead_in_->choose(enabled);
    if (moves_left_ == 0) return owner_of(agent) == soloist_ ? agent : no_agent;
    --moves_left_;
    return agent;
  }

  std::uint32_t pick(std::uint32_t count) override { return lead_in_->pick(count); }
  std::uint32_t place(Candidates& candidates) override { return lead_in_->place(candidates); }
  bool waits_for_warp() override { return lead_in_->waits_for_warp(); }

 private:
  std::size_t moves_left_;
  std::unique_ptr<Strategy> lead_in_;
  Actor soloist_;
};

}  // namespace

void SpinAudit::begin_execution() {
  first_.reset();
  is_under_way_ = false;
  subject_ = std::exchange(next_subject_, std::nullopt);
}

bool SpinAudit::keeps_awake(Actor actor, Site site, std::size_t depth) {
  if (subject_) {
    if (execution_.event_id() == subject_->event && depth == subject_->depth) is_under_way_ = true;
    return is_subject(actor, depth);
  }
  const auto is_here = [&](Site known) {
    return known.line == site.line && known.file == site.file;
  };
  if (!first_ && std::ranges::none_of(audited_, is_here) &&
      !execution_.spins(actor).is_outdated()) {
    first_ = {actor, site, depth, execution_.event_id(), execution_.changes()};
  }
  return false;
}

bool SpinAudit::is_subject(Actor actor, std::size_t depth) const {
  return is_under_way_ && actor == subject_->actor && depth == subject_->depth &&
         execution_.changes() == subject_->changes;
}

std::unique_ptr<Strategy> SpinAudit::take_audit() {
  if (!first_) return nullptr;
  next_subject_ = std::exchange(first_, std::nullopt);
  audited_.push_back(next_subject_->site);
  return std::make_unique<Solo>(execution_.trace, next_subject_->event + 1, next_subject_->actor);
}

}  // namespace heddle::model
