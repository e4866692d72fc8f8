#include "frontends/cuda/ptx/collectives.hpp"

#include <algorithm>
#include <bit>

#include "core/action.hpp"
#include "frontends/cuda/ptx/decoder.hpp"
#include "runtime/placement.hpp"

namespace heddle::ptx {
namespace {

// The inputs of each instruction are in this order. A barrier's number and count come second.
constexpr std::size_t of_value = 0;
constexpr std::size_t of_members = 3;
// No likely number, so that a program which uses it shows that.
constexpr Word undefined = 0xA5A5'A5A5;

void meets_as(Decoding& decoding, Collective first, unsigned nth = 0) {
  Instruction& instruction = decoding.instruction;
  instruction.collective = static_cast<Collective>(static_cast<unsigned>(first) + nth);
  instruction.asks = is_of_a_block(first) ? 0 : of_lane;
  instruction.run = [](Thread& thread, const Instruction& one) { return thread.meet(one); };
}

void take_members(Decoding& decoding) {
  Decoding::require(decoding.take("sync"));
  decoding.instruction.in[of_members] = decoding.input(decoding.count() - 1, {});
}

void barrier(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  if (decoding.take("warp")) {
    take_members(decoding);
    return meets_as(decoding, Collective::sync_warp);
  }
  decoding.take("cta");
  instruction.is_aligned = decoding.take("aligned") || decoding.name == "bar";
  const bool reduces = decoding.take("red");
  if (reduces) {
    meets_as(decoding, Collective::count_in_block, decoding.take_one({"popc", "and", "or"}));
    decoding.take_type();
    decoding.outputs(0);
    instruction.in[of_value] = decoding.predicate(decoding.count() - 1);
  } else {
    meets_as(decoding, Collective::sync_block, decoding.take_one({"sync", "arrive"}));
  }
  const std::size_t first = reduces ? 1 : 0;
  instruction.in[1] = decoding.input(first, {});
  if (decoding.count() == 2 * first + 1) return;
  instruction.in[2] = decoding.input(first + 1, {});
  instruction.asks = of_lane;
}

void shuffle(Decoding& decoding) {
  take_members(decoding);
  meets_as(decoding, Collective::shuffle_up, decoding.take_one({"up", "down", "bfly", "idx"}));
  const Type type = decoding.take_own_type();
  decoding.outputs(0);
  for (std::size_t n = 0; n < of_members; ++n)
    decoding.instruction.in.at(n) = decoding.input(n + 1, type);
}

void vote(Decoding& decoding) {
  take_members(decoding);
  meets_as(decoding, Collective::all, decoding.take_one({"all", "any", "uni", "ballot"}));
  decoding.take_own_type();
  decoding.outputs(0);
  decoding.instruction.in[of_value] = decoding.predicate(1);
}

void match_or_reduce(Decoding& decoding) {
  take_members(decoding);
  if (decoding.name == "match") {
    meets_as(decoding, Collective::match_any, decoding.take_one({"any", "all"}));
  } else {
    meets_as(decoding, Collective::reduce);
    decoding.instruction.action =
        static_cast<Action>(static_cast<unsigned>(Action::add) +
                            decoding.take_one({"add", "and", "or", "xor", "min", "max"}));
  }
  const Type type = decoding.take_own_type();
  Decoding::require(!type.is_float());
  decoding.outputs(0);
  decoding.instruction.in[of_value] = decoding.input(1, type);
}

void active_mask(Decoding& decoding) {
  decoding.take_own_type();
  decoding.outputs(0);
  meets_as(decoding, Collective::active_mask);
}

Word value_of(const Thread& thread) {
  return thread[thread.next->in[of_value]] & thread.next->mask;
}
bool vote_of(const Thread& thread) {
  return (thread[thread.next->in[of_value]] != 0) != thread.next->is_input_negated;
}

// Nothing if it is out of range.
std::optional<unsigned> source_of(const Thread& thread, unsigned lane) {
  const Instruction& one = *thread.next;
  const auto part = [&](std::size_t n, unsigned shift) {
    return static_cast<unsigned>(thread[one.in.at(n)] >> shift) % lanes_of_a_warp;
  };
  const unsigned distance = part(1, 0);
  const unsigned segment = part(2, 8);
  const unsigned bound = (lane & segment) | (part(2, 0) & ~segment);
  if (one.collective == Collective::shuffle_up)
    return lane >= bound + distance ? std::optional{lane - distance} : std::nullopt;
  const unsigned source = one.collective == Collective::shuffle_down ? lane + distance
                          : one.collective == Collective::shuffle_xor
                              ? lane ^ distance
                              : (lane & segment) | (distance & ~segment);
  return source <= bound ? std::optional{source} : std::nullopt;
}

// What the lanes have brought, since a result may overwrite that.
struct Inputs {
  Lanes present = 0;
  Lanes votes = 0;
  std::array<Word, lanes_of_a_warp> values{};

  [[nodiscard]] bool has(unsigned lane) const { return (present >> lane & 1U) != 0; }
  [[nodiscard]] Lanes equal_to(Word value) const {
    Lanes lanes = 0;
    for (unsigned lane = 0; lane < lanes_of_a_warp; ++lane)
      lanes |= (values.at(lane) == value ? 1U : 0U) << lane;
    return lanes & present;
  }
  [[nodiscard]] Word reduced(const Instruction& one) const {
    std::optional<Word> result;
    for (unsigned lane = 0; lane < lanes_of_a_warp; ++lane) {
      if (!has(lane)) continue;
      const detail::Access step{.action = one.action,
                                .is_signed = one.type.is_signed(),
                                .size = one.type.size,
                                .operand = {values.at(lane)}};
      result = result ? modified(step, *result) : values.at(lane);
    }
    return result.value_or(0);
  }
};

// With the predicate that some instructions give beside it.
std::pair<Word, bool> result_for(const Thread& thread, unsigned lane, const Inputs& inputs) {
  const Instruction& one = *thread.next;
  const auto truth = [](bool is_true) { return std::pair{Word{is_true ? 1U : 0U}, false}; };
  switch (one.collective) {
    case Collective::all: return truth(inputs.votes == inputs.present);
    case Collective::any: return truth(inputs.votes != 0);
    case Collective::uniform: return truth(inputs.votes == 0 || inputs.votes == inputs.present);
    case Collective::ballot: return {inputs.votes, false};
    case Collective::match_any: return {inputs.equal_to(inputs.values.at(lane)), false};
    case Collective::match_all:
      if (inputs.equal_to(inputs.values.at(lane)) != inputs.present) return {0, false};
      return {inputs.present, true};
    case Collective::reduce: return {inputs.reduced(one), false};
    case Collective::active_mask: return {inputs.present, false};
    case Collective::sync_warp: return {};
    default: break;
  }
  const auto source = source_of(thread, lane);
  const unsigned from = source.value_or(lane);
  return {inputs.has(from) ? inputs.values.at(from) : undefined, source.has_value()};
}

}  // namespace

Opcodes collective_opcodes() {
  return {{"bar", barrier},           {"barrier", barrier},
          {"shfl", shuffle},          {"vote", vote},
          {"match", match_or_reduce}, {"redux", match_or_reduce},
          {"activemask", active_mask}};
}

Lanes members_named_by(const Thread& thread) {
  return static_cast<Lanes>(thread[thread.next->in[of_members]]);
}

bool can_meet(const Thread& a, const Thread& b) {
  return a.next->collective == b.next->collective && a.next->action == b.next->action &&
         a.next->mask == b.next->mask && members_named_by(a) == members_named_by(b);
}

bool exchange(std::span<Thread* const> warp, Lanes present) {
  Inputs inputs{present};
  for (unsigned lane = 0; lane < warp.size(); ++lane) {
    if (!inputs.has(lane)) continue;
    inputs.values.at(lane) = value_of(*warp[lane]);
    inputs.votes |= (vote_of(*warp[lane]) ? 1U : 0U) << lane;
  }
  bool has_undefined = false;
  for (unsigned lane = 0; lane < warp.size(); ++lane) {
    if (!inputs.has(lane)) continue;
    Thread& thread = *warp[lane];
    const auto [result, predicate] = result_for(thread, lane, inputs);
    has_undefined = has_undefined || (result == undefined && inputs.equal_to(undefined) == 0);
    thread.set(thread.next->out[0], result);
    thread.set(thread.next->out[1], predicate ? 1 : 0);
  }
  return has_undefined;
}

Barrier barrier_named_by(const Thread& thread) {
  return {static_cast<std::uint32_t>(thread[thread.next->in[1]]),
          static_cast<std::uint32_t>(thread[thread.next->in[2]])};
}

void reduce(std::span<Thread* const> threads) {
  if (threads.empty() || threads.front()->next->collective < Collective::count_in_block) return;
  const auto votes = static_cast<Word>(
      std::ranges::count_if(threads, [](const Thread* one) { return vote_of(*one); }));
  for (Thread* thread : threads) {
    const Collective kind = thread->next->collective;
    const bool is_true = kind == Collective::all_in_block ? votes == threads.size() : votes > 0;
    thread->set(thread->next->out[0], kind == Collective::count_in_block ? votes : is_true ? 1 : 0);
  }
}

}  // namespace heddle::ptx
