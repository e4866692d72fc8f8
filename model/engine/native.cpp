// The part of an actor that only `NativeCode` uses.
#include <cstdlib>
#include <cstring>

#include "model/engine/actor.hpp"
#include "model/machines/weak/consistency.hpp"

namespace heddle::model {

Epoch ModelActor::epoch() const { return {actor, context_.machine.consistency()->graph.size()}; }

bool ModelActor::happens_before(Epoch earlier, Epoch later) const {
  const Consistency& consistency = *context_.machine.consistency();
  LabelId last = consistency.graph.last_of(later.actor);
  while (last != no_label && last >= later.steps) last = consistency.graph[last].previous;
  return last != no_label && consistency.causality.knows_of(last, earlier.actor, earlier.steps);
}

// A plain write comes after every access so far, or else is in a race. So the location can start
// again from its value.
void ModelActor::overwrite(Address address, std::uint32_t size, detail::Bits value) {
  auto& memory = execution_.trace.memory;
  if (memory.size() < layout().size()) memory.resize(layout().size());
  if (std::memcmp(&memory[address.offset], &value, size) == 0) return;
  execution_.overwrite({address.offset, size}, std::as_bytes(std::span{&value, 1}).first(size));
  context_.machine.consistency()->graph.restart({address.offset, size});
}

void ModelActor::depart(Departure how) {
  if (how == Departure::exited) context_.has_exited = true;
  if (how == Departure::impossible) execution_.give_up();
  fiber_.aside([&] { retire(how <= Departure::exited ? State::finished : State::stopped); });
  std::abort();
}

void ModelActor::halt() {
  context_.is_halted = true;
  depart(Departure::unexplored);
}

void ModelActor::interrupt() {
  if (NativeCode* code = context_.program.native_code()) code->interrupt();
}

}  // namespace heddle::model
