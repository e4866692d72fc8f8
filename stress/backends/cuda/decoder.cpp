#include "stress/backends/cuda/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "core/action.hpp"
#include "runtime/calls.hpp"
#include "runtime/groups.hpp"

namespace heddle::cuda {
namespace {

using detail::Entry;
using detail::Launch;
using detail::ThreadRole;
using Type = Entry::Type;

void require(bool makes_sense) {
  if (!makes_sense) throw Error{"the records that came back from the device are damaged"};
}

const Invocation& nth_call(const Scenario& scenario, Actor actor, std::size_t index) {
  for (const Phase phase : {Phase::before, Phase::during}) {
    const auto script = scenario.script(actor, phase);
    if (index < script.size()) return script[index];
    index -= script.size();
  }
  require(index < scenario.script(actor, Phase::after).size());
  return scenario.after[index];
}

std::string why_astray(const Entry& entry, const Layout& layout) {
  require(touches_memory(Action{entry.detail}));
  const auto action = verb(Action{entry.detail}, Route::direct);
  const auto address = std::bit_cast<Address>(entry.value);
  if (address.offset < detail::line_size)
    return fmt::format("tried to {} through a null pointer", action);
  return fmt::format("tried to {} {} at {}, {}", action, counted(entry.size, "byte"),
                     layout.locate(address.offset, entry.size).name,
                     layout.contains(address, entry.size)
                         ? (address.offset % entry.size != 0 ? "which is not aligned"
                                                             : "the memory of another block")
                         : "outside what is allocated");
}

}  // namespace

void Decoder::read(std::uint32_t round, Trace& trace) {
  trace.restart();
  trace.round_seed = derive(launch_.seed, round);
  const Entry* cut = nullptr;
  for (std::uint32_t actor = 0; actor < launch_.actors; ++actor) {
    const auto log = log_of({round, actor});
    if (log.empty() || log.back().type != Type::gave_up) continue;
    if (cut == nullptr || log.back().time < cut->time) cut = &log.back();
  }
  for (std::uint32_t actor = 0; actor < launch_.actors; ++actor)
    read_log({round, actor}, cut, trace);
  std::ranges::stable_sort(trace.marks, {}, &Mark::time);
  if (trace.faults.empty()) {
    trace.memory.resize(trace.layout->size());
    for (std::uint32_t at = 0; at < trace.layout->size(); at += detail::Launch::line_bytes)
      std::copy_n(launch_.memory_of(round) + launch_.place_of(at), detail::Launch::line_bytes,
                  &trace.memory[at]);
  }
}

std::span<const Entry> Decoder::log_of(ThreadRole role) const {
  const auto entries = launch_.progress_of(role).entries;
  require(entries <= launch_[launch_.log_parts][role.actor].size);
  return {launch_.log_of(role), entries};
}

// Whatever returned before the cut saw only what was called before it, so nothing is missing.
void Decoder::read_log(ThreadRole role, const Entry* cut, Trace& trace) {
  const Actor actor{role.actor};
  std::uint32_t calls = 0;
  std::uint32_t operation = 0;
  bool is_open = false;
  items_.clear();
  for (const Entry& entry : log_of(role)) {
    if (cut != nullptr && &entry != cut && entry.time >= cut->time) return;
    require(is_open ? entry.type != Type::called
                    : entry.type == Type::called || entry.type == Type::filled_log);
    switch (entry.type) {
      case Type::called: {
        const Invocation& call = nth_call(trace.scenario, actor, calls);
        operation = record_call(trace, protocol_.methods[call.method], call, actor, calls++,
                                earliest(entry.time));
        is_open = true;
        break;
      }
      case Type::returned: {
        Reply reply;
        reply.type = Reply::Type{entry.detail};
        reply.word = static_cast<std::int64_t>(entry.value);
        require(reply.type <= Reply::Type::sequence);
        const auto items = std::span{items_}.first(std::min<Word>(items_.size(), entry.value));
        record_return(trace, operation, reply, items, latest(entry.time));
        is_open = false;
        break;
      }
      case Type::marked:
        trace.marks.push_back({static_cast<Time>(entry.time), operation, literal(entry.text, trace),
                               static_cast<std::int64_t>(entry.value)});
        break;
      case Type::appended:
        require(entry.line < launch_.log_entries);
        items_.resize(entry.line);
        items_.push_back(static_cast<std::int64_t>(entry.value));
        break;
      default:
        Fault& fault = trace.faults.emplace_back(fault_of(entry, trace));
        if (is_open) {
          fault.operations = {operation};
        } else {
          fault.message.insert(0, "An actor ");
        }
    }
  }
}

Fault Decoder::fault_of(const Entry& entry, Trace& trace) const {
  Fault fault{.type = Fault::Type::limit, .time = latest(entry.time)};
  if (entry.line != 0) fault.site = {literal(entry.text, trace), entry.line};
  switch (entry.type) {
    case Type::gave_up:
      fault.type = Fault::Type::gave_up;
      fault.message = fmt::format("gave up waiting after {} ms in which no operation returned",
                                  launch_.patience / 1'000'000);
      fault.patience = patience_;
      fault.since = earliest(entry.value);
      break;
    case Type::failed_check: {
      const std::string_view claim = literal(entry.value, trace);
      fault.type = Fault::Type::check;
      fault.message =
          claim.empty() ? "failed a check" : fmt::format("failed the check '{}'", claim);
      break;
    }
    case Type::went_astray:
      fault.type = Fault::Type::invalid_access;
      fault.message = why_astray(entry, *trace.layout);
      break;
    case Type::did_not_meet:
      require(is_of_a_group(Action{entry.detail}));
      fault.type = Fault::Type::mismatch;
      fault.message =
          why_unmet(Action{entry.detail}, {static_cast<detail::Meeting::Outcome>(entry.size),
                                           static_cast<std::uint32_t>(entry.value)});
      break;
    case Type::too_wide:
      fault.message = "made a 16-byte atomic, which the cuda backend lacks";
      break;
    case Type::met_in_lockstep:
      fault.message =
          "came to a barrier, vote or shuffle, which lanes of one warp cannot pass in lock step "
          "(--set placement)";
      break;
    default:
      require(entry.type == Type::filled_log);
      fault.message = "had no room for more marks and items of sequences (--set notes)";
  }
  return fault;
}

const char* Decoder::literal(Word pointer, Trace& trace) const {
  const std::span literals{launch_[launch_.literals], Launch::most_literals};
  const auto found = std::ranges::find(literals, pointer, &detail::Literal::pointer);
  if (found == literals.end()) {
    throw Error{fmt::format("a kernel may use at most {} names of marks, claims and files",
                            Launch::most_literals)};
  }
  return trace.values->text({found->text, strnlen(found->text, sizeof found->text)}).text().data();
}

}  // namespace heddle::cuda
