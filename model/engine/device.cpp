// The part of an actor that only a program with a device uses.
#include <algorithm>

#include "model/engine/actor.hpp"
#include "model/machines/weak/races.hpp"
#include "runtime/calls.hpp"

namespace heddle::model {
namespace {

LabelId label_of(Point point) { return static_cast<LabelId>(point); }

}  // namespace

// Its first step tells a replay which number it had.
ActorPort* ModelActor::start_actor(const Thread& thread) {
  auto* twin = context_.reductions.orders_twins && execution_.plan.promises.empty()
                   ? static_cast<ModelActor*>(thread.twin)
                   : nullptr;
  ModelActor* started = context_.scheduler.child_of(device_parent, thread.key, twin);
  if (started == nullptr) return nullptr;
  started->move_to(rank());
  started->argument_ = thread.key;
  started->spawned_in_ = execution_.event_id();
  started->twin_ = twin;
  started->group_ = thread.group;
  context_.machine.place_actor(started->actor, thread.placement);
  started->begin(std::nullopt);
  started->now_.state = State::parked;

  Trace& trace = execution_.trace;
  const auto operation = started->now_.operation =
      record_call(trace, {}, {1}, started->actor, started->now_.calls++, thread.since);
  trace.operations[operation].arg = trace.values->text(thread.name);
  const auto step = execution_.next_step();
  describe_in(trace.steps.emplace_back(), {.action = Action::spawn, .operand = {thread.key}},
              operation, execution_.tick());
  const Word result = number(started->actor);
  execution_.end_step(step, std::as_bytes(std::span{&result, 1}));
  return started;
}

void ModelActor::park() {
  fiber_.aside([&] { pause(wakers_ ? State::ready : State::parked); });
}

void ModelActor::unpark(std::span<const std::uint32_t> events) {
  wakers_.emplace(events.begin(), events.end());
  execution_.has_disturbed = true;
  if (now_.state != State::parked) return;
  now_.state = twin_ != nullptr && !has_started() ? State::behind_twin : State::ready;
}

void ModelActor::take_waking_event() {
  auto& causes = execution_.event().causes;
  causes.insert(causes.end(), wakers_->begin(), wakers_->end());
  wakers_.reset();
}

void ModelActor::dismiss() {
  record_return(execution_.trace, now_.operation, {}, {}, execution_.tick());
  now_.state = State::finished;
  execution_.has_disturbed = true;
}

// The event that is being made is not yet in the plan.
std::vector<bool> ModelActor::needed_by(std::span<const std::uint32_t> events) const {
  std::vector<bool> is_needed(execution_.event_id() + 1);
  const auto need = [&](EventId id) { is_needed[id] = true; };
  std::ranges::for_each(events, need);
  if (const Event& now = execution_.event(); is_needed.back()) {
    std::ranges::for_each(now.causes, need);
    if (now.place.reads && now.place.follows != no_event) need(now.place.follows);
  }
  for (EventId id = execution_.plan.size(); id-- > 0;) {
    if (is_needed[id]) execution_.plan.for_each_dependency(id, need);
  }
  return is_needed;
}

Point ModelActor::last_point() const {
  return Point{context_.machine.consistency()->graph.last_of(actor)};
}

Point ModelActor::come_after(Point point) {
  Consistency& consistency = *context_.machine.consistency();
  const LabelId id = consistency.graph.add({.actor = actor,
                                            .event = execution_.event_id(),
                                            .source = label_of(point),
                                            .time = execution_.next_time()});
  consistency.causality.derive(id);
  return Point{id};
}

Point ModelActor::point_after(std::span<const Point> points) {
  Consistency& consistency = *context_.machine.consistency();
  LabelId gathered = no_label;
  for (const Point point : points) {
    gathered = consistency.graph.gather(gathered, label_of(point), execution_.event_id(),
                                        execution_.next_time());
    consistency.causality.derive(gathered);
  }
  return Point{gathered};
}

bool ModelActor::precedes(Epoch earlier, Point later) const {
  if (later == Point::none) return false;
  const Consistency& consistency = *context_.machine.consistency();
  return consistency.graph[label_of(later)].actor == earlier.actor
             ? label_of(later) >= earlier.steps
             : consistency.causality.knows_of(label_of(later), earlier.actor, earlier.steps);
}

void ModelActor::list_before(Point later, std::vector<Epoch>& last) const {
  last.clear();
  if (later == Point::none) return;
  const Consistency& consistency = *context_.machine.consistency();
  const auto add = [&](LabelId id) { last.push_back({consistency.graph[id].actor, id}); };
  if (consistency.graph[label_of(later)].actor != nobody) add(label_of(later));
  consistency.causality.for_each_known(label_of(later), add);
}

bool ModelActor::is_observed(Point write, Point later) const {
  return is_observed_by(*context_.machine.consistency(), label_of(write), label_of(later),
                        no_label);
}

TryStart ModelActor::begin_try() { return {execution_.next_step(), execution_.keep_effects()}; }

// A search by graph drops the try, and a store that changes nothing now may yet come after a write
// that is made later.
bool ModelActor::is_quiet(TryStart start, std::span<const Actor> actors) const {
  return std::ranges::none_of(
      std::span{execution_.effects}.subspan(start.effect), [&](const Effect& effect) {
        const bool matters = effect.type == Effect::Type::changed ||
                             (execution_.strategy().is_by_graph() &&
                              only_writes(execution_.trace.steps[effect.step].action));
        return matters && std::ranges::count(actors, execution_.actor_of(effect.step)) > 0;
      });
}

void ModelActor::sleep(TryStart start, std::span<const Actor> actors) {
  context_.reductions.has_waited = true;
  execution_.event().retries = true;
  now_.may_give_up = false;
  std::uint32_t own = 0;
  for (StepId step = start.step; step < execution_.next_step(); ++step) {
    const Step& taken = execution_.trace.steps[step];
    if (taken.operation != now_.operation) continue;
    ++own;
    if (touches_memory(taken.action)) now_.retried = taken.site;
  }
  spins_->repeat_for(own);
  spins_->sleep.begin(std::span{execution_.effects}.subspan(start.effect), [&](StepId step) {
    return std::ranges::count(actors, execution_.actor_of(step)) > 0;
  });
  spins_->sleep.share();
}

}  // namespace heddle::model
