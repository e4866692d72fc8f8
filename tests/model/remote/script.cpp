#include "tests/model/remote/script.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "base/random.hpp"
#include "core/action.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

struct Lines {
  Word first = 0;
  Word second = 0;
  std::array<char, 48> padding{};
  Word third = 0;
  HEDDLE_FIELDS(first, second, third);
};

struct RemoteInterpreter {
  static constexpr std::size_t longest = 8;

  const RemoteScripts* scripts;
  Ptr<Lines> lines;
  Ptr<Word> far;

  [[nodiscard]] Ptr<Word> at(std::uint32_t word) const {
    return std::array{lines.field(&Lines::first), lines.field(&Lines::second),
                      lines.field(&Lines::third), far}
        .at(word);
  }

  Sequence run(Remote& memory) const {
    const auto& script = (*scripts)[number(memory.actor())];
    std::array<std::optional<Fetched<Word>>, longest> words;
    std::array<std::optional<Fetched<Lines>>, longest> wholes;
    std::array<std::optional<Word>, longest> loaded;
    for (std::size_t n = 0; n < script.size(); ++n) {
      const auto [action, route, word, is_wide, value, queue, fenced] = script[n];
      Remote way = fenced ? memory.on_queue(queue).fenced() : memory.on_queue(queue);
      if (route == Route::direct) {
        if (action == Action::load) loaded.at(n) = memory.cpu().load(at(word), Order::relaxed);
        if (action == Action::store) memory.cpu().store(at(word), value, Order::relaxed);
        if (action == Action::fence) memory.cpu().fence(Order::seq_cst);
      } else if (is_wide) {
        if (action == Action::read) wholes.at(n) = way.get(lines);
        if (action == Action::write) way.put(lines, {value, value, {}, value});
      } else {
        if (action == Action::read) words.at(n) = way.get(at(word));
        if (action == Action::write) way.put(at(word), value);
        if (action == Action::load) words.at(n) = way.fetch(at(word));
        if (action == Action::store) way.replace(at(word), value);
        if (action == Action::add) words.at(n) = way.fetch_add(at(word), value);
        if (action == Action::flush) way.flush(at(word).rank());
        if (action == Action::flush_local) way.flush_local(at(word).rank());
      }
    }
    memory.flush_all();
    auto results = memory.sequence();
    const auto add = [&](Word word) { results.push_back(static_cast<std::int64_t>(word)); };
    for (std::size_t n = 0; n < script.size(); ++n) {
      if (loaded.at(n)) add(*loaded.at(n));
      if (words.at(n)) add(**words.at(n));
      if (!wholes.at(n)) continue;
      const Lines whole = **wholes.at(n);
      for (const Word word : {whole.first, whole.second, whole.third}) add(word);
    }
    return results;
  }
};

}  // namespace

// On MPI most accesses are atomics, or nearly all programs would race.
RemoteScripts random_scripts(std::uint64_t seed, bool is_for_a_nic) {
  using enum Action;
  Random random{seed};
  RemoteScripts scripts(2);
  Word value = 1;
  for (auto n = 0U, count = 4 + random.below(3); n < count; ++n) {
    RemoteStep step{.value = value *= 2};
    if (random.below(3) == 0) {
      step.action = std::array{load, store, store, fence}.at(random.below(4));
      step.word = n % 2 == 0 ? random.below(2) * 2 : 3;
    } else {
      const bool is_transfer = random.below(is_for_a_nic ? 2 : 6) == 0;
      step.route = Route::remote;
      step.action =
          is_transfer ? std::array{read, write, write}.at(random.below(3))
                      : std::array{load, load, store, add, flush, flush_local}.at(random.below(6));
      step.word = std::array{0U, 0U, 2U, 3U}.at(random.below(4));
      step.is_wide = is_transfer && step.word == 0 && random.below(2) == 0;
      step.queue = is_for_a_nic && random.below(4) == 0 ? 1 : 0;
      step.fenced = random.below(8) == 0;
    }
    scripts[n % 2].push_back(step);
  }
  return scripts;
}

std::string listing(const RemoteScripts& scripts) {
  std::string text;
  for (const auto& script : scripts) {
    text += '\n';
    for (const RemoteStep& step : script) {
      text += fmt::format("{}{}{}({}{}, {}) on queue {}; ", step.fenced ? "fenced " : "",
                          step.route == Route::direct ? "cpu." : "", verb(step.action, step.route),
                          step.is_wide ? "all from " : "", step.word, step.value, step.queue);
    }
  }
  return text;
}

RemoteBehaviour on_remote_machine(const RemoteScripts& scripts, const std::string& machine,
                                  bool is_relaxed) {
  RemoteInterpreter built{};
  const detail::Definition protocol{
      .name = "scripts",
      .route = Route::remote,
      .methods = {operation<&RemoteInterpreter::run>("run").bound_to<RemoteInterpreter>()},
      .construct = [&](Setup& setup) {
        built = {&scripts, setup.place<Lines>("lines"), setup.place<Word>("far", 0, Rank{1})};
        const auto bytes = std::as_bytes(std::span{&built, 1});
        return std::vector(bytes.begin(), bytes.end());
      }};
  On on{.machine = machine.c_str()};
  if (is_relaxed) on.settings.set("relaxed-ordering", "on");
  RemoteBehaviour behaviour;
  for_each_execution(protocol, one_call_each(protocol, 2), on, [&](const Trace& trace) {
    behaviour.races = behaviour.races || has_fault(trace, Fault::Type::data_race);
    std::vector<Word> outcome;
    for (const Actor actor : {Actor{0}, Actor{1}}) {
      for (const Value item :
           std::ranges::find(trace.operations, actor, &Operation::actor)->result.items()) {
        outcome.push_back(static_cast<Word>(item.integer()));
      }
    }
    for (std::uint32_t word = 0; word < remote_words; ++word) {
      outcome.push_back(detail::from_bytes<Word>(&trace.memory.at(built.at(word).offset())));
    }
    behaviour.outcomes.insert(outcome);
  });
  return behaviour;
}

}  // namespace heddle::test
