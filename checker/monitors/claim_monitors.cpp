#include "checker/monitors/claim_monitors.hpp"

#include <algorithm>

#include "checker/specs/spurious_failure.hpp"
#include "core/json_parser.hpp"
#include "core/operation_order.hpp"

namespace heddle {
namespace {

// About what an entry takes in each table, with the spare room and the allocator's headers.
constexpr std::size_t bytes_of_a_state = 256;
constexpr std::size_t bytes_of_a_transition = 32;

}  // namespace

ClaimMonitors::ClaimMonitors(Criteria criteria)
    : criteria_{std::move(criteria)},
      has_timed_spec_{criteria_.spec && is_by_real_time(criteria_.settings)} {
  for (const Property& property : criteria_.properties) {
    if (property.monitor) starts_.push_back(property.monitor);
  }
  for (const auto type : {MomentType::call, MomentType::reply, MomentType::mark, MomentType::end}) {
    minded_.at(static_cast<std::size_t>(type)) =
        (has_timed_spec_ && type <= MomentType::reply) ||
        std::ranges::any_of(starts_, [&](const auto& start) { return start->minds(type); });
  }
  forget();
}

void ClaimMonitors::forget() {
  ++epoch_;
  tables_ = std::make_unique<Tables>();
  if (has_timed_spec_)
    tables_->linearizations.emplace(criteria_.spec->spec.start(criteria_.settings));
  Product start;
  for (std::size_t n = 0; n < starts_.size(); ++n) {
    start.properties.push_back(intern(n, starts_[n]->clone()));
  }
  intern(std::move(start));
}

std::size_t ClaimMonitors::bytes() const {
  const Tables& all = *tables_;
  return (all.linearizations ? all.linearizations->bytes() : 0) +
         (all.states.size() + all.property_states.size() + all.inputs.size()) * bytes_of_a_state +
         all.transitions.size() * bytes_of_a_transition;
}

std::uint32_t ClaimMonitors::round_trips_at(const Trace& trace, MomentIndex at) const {
  const bool is_wanted = at.type == MomentType::reply &&
                         std::ranges::any_of(starts_, &detail::MonitorState::counts_round_trips);
  return is_wanted ? round_trips_of(trace, at.index) : 0;
}

// A call comes with its result if that is known already, which leaves the spec far fewer guesses.
Monitors::Input ClaimMonitors::input_for(const Trace& trace, MomentIndex at) {
  const bool is_mark = at.type == MomentType::mark;
  const Operation& operation =
      trace.operations[is_mark ? trace.marks[at.index].operation : at.index];
  Hash hash = Hash::of(at.type, operation.actor, operation.name, operation.key.hash(),
                       operation.arg.hash());
  if (is_mark) {
    const Mark& mark = trace.marks[at.index];
    hash.add(mark.value, mark.name.size()).add_bytes(std::as_bytes(std::span{mark.name}));
  } else {
    hash.add(operation.pending(), operation.result.hash(), round_trips_at(trace, at));
  }
  const auto [entry, is_new] =
      tables_->input_ids.try_emplace(hash, static_cast<Input>(tables_->inputs.size()));
  if (is_new) tables_->inputs.push_back(told_of(trace, at, hash));
  return entry->second;
}

ClaimMonitors::Told ClaimMonitors::told_of(const Trace& trace, MomentIndex at, Hash hash) {
  Told told{at.type, moment_at(trace, at), {.hash = hash}};
  Moment& moment = told.moment;
  if (at.type == MomentType::reply) moment.value = round_trips_at(trace, at);
  moment.name = tables_->values.text(moment.name).text();
  for (Value* value : {&moment.key, &moment.arg, &moment.result}) *value = copy_of(*value);
  if (!has_timed_spec_ || at.type == MomentType::mark) return told;

  const Operation& operation = trace.operations[at.index];
  Attempt& attempt = told.call.attempt = {{.returned = operation.returned,
                                           .arg = moment.arg,
                                           .result = copy_of(operation.result),
                                           .key = moment.key,
                                           .actor = operation.actor},
                                          match_signatures(trace, criteria_)[operation.name],
                                          operation.pending()};
  const auto has_failed = criteria_.spec->has_failed;
  told.call.is_left_out = !is_for_the_spec(trace, operation) ||
                          (has_failed != nullptr && may_fail_spuriously(criteria_.settings) &&
                           !operation.pending() && has_failed(operation, attempt.op));
  return told;
}

Value ClaimMonitors::copy_of(Value value) {
  if (ValuePool::is_inline(value)) return value;
  return JsonParser{tables_->values}.value(value.json());
}

Monitors::State ClaimMonitors::next(State state, Input input) {
  if (state == doubtful) return state;
  const auto transition = (std::uint64_t{state} << 32U) | input;
  const auto known = tables_->transitions.find(transition);
  if (known != tables_->transitions.end()) return known->second;
  return tables_->transitions[transition] =
             work_out(tables_->states[state], tables_->inputs[input]);
}

Monitors::State ClaimMonitors::work_out(Product product, const Told& told) {
  for (std::size_t n = 0; n < starts_.size(); ++n) {
    auto state = tables_->property_states[product.properties[n]]->clone();
    Moment moment = told.moment;
    if (!state->step(told.type, moment)) return doubtful;
    product.properties[n] = intern(n, std::move(state));
  }
  if (has_timed_spec_ && told.type != MomentType::mark) {
    Linearizations& sets = *tables_->linearizations;
    auto& set =
        product.objects.try_emplace(told.moment.key.hash(), Linearizations::initial).first->second;
    const auto after = told.type == MomentType::call ? sets.after_call(set, told.call)
                                                     : sets.after_return(set, told.call);
    if (!after) return doubtful;
    set = *after;
  }
  return intern(std::move(product));
}

bool ClaimMonitors::accepts(State state) {
  if (state == doubtful) return false;
  return !minds(MomentType::end) ||
         std::ranges::all_of(tables_->states[state].properties, [&](std::uint32_t id) {
           Moment end;
           return tables_->property_states[id]->clone()->step(MomentType::end, end);
         });
}

bool ClaimMonitors::looks_at_steps(const Trace& trace) {
  return std::ranges::any_of(criteria_.properties, [&](const Property& property) {
    if (property.mode != Property::Mode::always || property.monitor) return false;
    Evidence evidence{trace};
    property.claim(evidence);
    return evidence.has_read_steps_;
  });
}

std::uint32_t ClaimMonitors::intern(std::size_t monitor,
                                    std::unique_ptr<detail::MonitorState> state) {
  auto& states = tables_->property_states;
  const std::pair key{monitor, state->digest().hash};
  for (auto [alike, end] = tables_->property_ids.equal_range(key); alike != end; ++alike) {
    if (states[alike->second]->equals(*state)) return alike->second;
  }
  states.push_back(std::move(state));
  return tables_->property_ids.emplace(key, states.size() - 1)->second;
}

Monitors::State ClaimMonitors::intern(Product product) {
  Hash by_numbers;
  for (const std::uint32_t id : product.properties) by_numbers.add(id);
  for (const auto& [key, set] : product.objects) by_numbers.add(key, set);
  const auto [entry, is_new] =
      tables_->state_ids.try_emplace(by_numbers, static_cast<State>(tables_->states.size()));
  if (!is_new) return entry->second;

  product.hash = Hash::of(1);
  for (const std::uint32_t id : product.properties) {
    product.hash.add(tables_->property_states[id]->digest().hash);
  }
  for (const auto& [key, set] : product.objects) {
    product.hash.add(key, tables_->linearizations->hash_of(set));
  }
  tables_->states.push_back(std::move(product));
  return entry->second;
}

}  // namespace heddle
