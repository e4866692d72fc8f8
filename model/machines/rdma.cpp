// Machines `rdma-word`, `rdma-line` and `rdma-ordered`: a NIC that runs beside each processor.
//
// Starting an access only posts it. Each of its fragments then has a helper, which moves it at any
// moment that the rules in runtime/nic.hpp allow. A WRITE has read its source when it is posted, so
// its completion tells nothing, and only a flush awaits its landing. No race is reported: a
// protocol for such a NIC reads what is being written, and must cope with what it gets.
#include <algorithm>
#include <optional>

#include "model/machines/machine.hpp"
#include "model/machines/rdma_processor.hpp"
#include "runtime/nic.hpp"

namespace heddle::model {
namespace {

using detail::Access;

constexpr std::uint32_t store_buffer = 1;  // Among an actor's helpers. Fragments come after it.
// Of a word: the NIC's atomics on it take turns.
constexpr Traits takes_a_turn{.is = first_free_trait, .minds = first_free_trait};

class Rdma final : public Machine {
 public:
  Rdma(Execution& execution, const NicKind& kind, const Settings& settings)
      : execution_{execution},
        kind_{kind},
        has_global_atomics_{has_global_atomics(settings)},
        is_relaxed_{has_relaxed_ordering(settings)} {}

  void begin_execution() override {
    padding_.begin_execution();
    now_.helpers.clear();
  }

  void begin_actor(Actor actor, std::optional<Actor> /*parent*/) override {
    if (now_.helpers.size() <= number(actor)) now_.helpers.resize(number(actor) + 1, store_buffer);
    while (now_.processors.size() < now_.helpers.size())
      now_.processors.emplace_back(execution_, padding_);
  }

  void begin_phase() override {
    for (BufferedProcessor& processor : now_.processors) processor.begin_phase();
    forget_flights();
    now_.unretired.clear();
    now_.unmoved.clear();
    now_.turns.clear();
  }

  [[nodiscard]] Pace pace(Actor /*actor*/, const Access& access) const override {
    if (access.action == Action::barrier) return Pace::step;
    if (access.route == Route::direct) return BufferedProcessor::pace(access);
    return touches_memory(access.action) ? Pace::instant : Pace::wait;
  }

  [[nodiscard]] bool allows(Actor actor, const Access& wait) const override {
    if (wait.route == Route::direct) return now_.processors[number(actor)].is_drained();
    return std::ranges::all_of(now_.unretired, [&](Index index) {
      return now_.flights[index].left == 0 || !now_.flights[index].is_awaited_by(actor, wait);
    });
  }

  detail::Bits perform(Actor actor, const Access& access, StepId step) override {
    if (access.route == Route::direct) return now_.processors[number(actor)].perform(access, step);
    std::erase_if(now_.unretired, [&](Index index) {
      if (!now_.flights[index].is_awaited_by(actor, access)) return false;
      follow(now_.flights[index]);
      return true;
    });
    if (now_.unretired.empty()) forget_flights();
    execution_.end_step(step);
    return {};
  }

  void start(Actor actor, Transfer& transfer) override {
    Flight flight{&transfer,
                  actor,
                  execution_.event_id(),
                  size_of(now_.fragments),
                  size_of(now_.leaders),
                  now_.processors[number(actor)].issued()};
    for (const Index earlier : now_.unretired) {
      const Flight& other = now_.flights[earlier];
      if (other.actor == actor &&
          must_follow(transfer.access, other.transfer->access, is_relaxed_)) {
        now_.leaders.push_back(earlier);
      }
    }
    flight.leaders = size_of(now_.leaders) - flight.first_leader;
    add_fragments(actor, transfer);
    flight.left = flight.fragments = size_of(now_.fragments) - flight.first_fragment;
    now_.unretired.push_back(size_of(now_.flights));
    now_.flights.push_back(flight);
  }

  // Each flight that is not retired is one of its actor's accesses in flight, in the same order.
  void add_state_to(Hash& key) const override {
    for (std::uint32_t actor = 0; actor < now_.helpers.size(); ++actor) {
      now_.processors[actor].add_state_to(key);
      for (const Index index : now_.unretired) {
        if (now_.flights[index].actor != Actor{actor}) continue;
        key.add(stores_ahead_of(now_.flights[index]));
        for (const Fragment& one : fragments_of(now_.flights[index])) add_state_to(key, one);
      }
    }
  }
  void save(std::size_t slot) override { saved_.save(slot, now_); }
  void restore(std::size_t slot) override { now_ = saved_[slot]; }

  [[nodiscard]] bool has_helpers() const override { return true; }
  [[nodiscard]] bool is_lasting(Agent helper) const override {
    return helper == agent_of(owner_of(helper), store_buffer);
  }

  void list_helpers(std::vector<Agent>& enabled) const override {
    for (std::uint32_t actor = 0; actor < now_.helpers.size(); ++actor) {
      if (!now_.processors[actor].is_drained())
        enabled.push_back(agent_of(Actor{actor}, store_buffer));
    }
    for (const Index index : now_.unmoved) {
      const Fragment& fragment = now_.fragments[index];
      const bool has_turn = !fragment.behind || now_.fragments[*fragment.behind].moved != no_event;
      if (has_turn && stores_ahead_of(now_.flights[fragment.flight]) == 0 &&
          std::ranges::all_of(leaders_of(now_.flights[fragment.flight]),
                              [&](Index leader) { return now_.flights[leader].left == 0; })) {
        enabled.push_back(fragment.helper);
      }
    }
  }

  void move(Agent helper) override {
    const Actor actor = owner_of(helper);
    if (helper == agent_of(actor, store_buffer)) return now_.processors[number(actor)].drain_one();
    const auto place = std::ranges::find(now_.unmoved, helper,
                                         [&](Index index) { return now_.fragments[index].helper; });
    Fragment& fragment = now_.fragments[*place];
    Flight& flight = now_.flights[fragment.flight];
    auto& causes = execution_.event().causes;
    causes.push_back(flight.started);
    now_.processors[number(actor)].follow_drains(flight.stores);
    for (const Index leader : leaders_of(flight)) follow(now_.flights[leader]);
    if (fragment.behind) causes.push_back(now_.fragments[*fragment.behind].moved);
    if (fragment.arrived != no_event) causes.push_back(fragment.arrived);

    const bool is_lost = execution_.is_lost(helper);
    if (is_lost) {
      if (std::erase(now_.turns, *place) > 0) execution_.touch(fragment.bytes, takes_a_turn);
    } else if (!is_nic_atomic(flight.transfer->access.action)) {
      copy(flight, fragment.bytes);
    } else if (!advance_atomic(*place)) {
      return;
    }
    fragment.moved = execution_.event_id();
    now_.unmoved.erase(place);
    if (--flight.left == 0 && !is_lost) execution_.end_step(flight.step(), flight.transfer->data());
  }

 private:
  using Index = std::uint32_t;

  // An access. Its transfer is valid until its actor has awaited it.
  struct Flight {
    Transfer* transfer;
    Actor actor;
    EventId started;
    Index first_fragment;
    Index first_leader;  // Its leaders are the accesses that it must follow.
    std::size_t
        stores;  // That its processor had issued. Posting it is a store too, so it follows them.
    std::uint32_t leaders = 0;
    std::uint32_t fragments = 0;
    std::uint32_t left = 0;  // Fragments that have not moved.

    [[nodiscard]] StepId step() const { return static_cast<StepId>(transfer->tag); }
    [[nodiscard]] bool is_awaited_by(Actor waiter, const Access& wait) const {
      return waiter == actor && Transfers::awaits(wait, *transfer);
    }
  };

  struct Fragment {
    Agent helper;
    Index flight;
    Span bytes;
    std::optional<Index> behind{};  // The fragment that must move first.
    EventId moved = no_event;
    // An atomic may take two transitions.
    EventId arrived = no_event;
    Word word = 0;
  };

  template <class Items>
  static Index size_of(const Items& items) {
    return static_cast<Index>(items.size());
  }

  [[nodiscard]] std::span<const Index> leaders_of(const Flight& flight) const {
    return std::span{now_.leaders}.subspan(flight.first_leader, flight.leaders);
  }

  [[nodiscard]] std::size_t stores_ahead_of(const Flight& flight) const {
    return flight.stores - std::min(flight.stores, now_.processors[number(flight.actor)].drained());
  }

  // An atomic that has arrived has read a word, and has a place among those that wait for it.
  void add_state_to(Hash& key, const Fragment& fragment) const {
    key.add(fragment.moved != no_event ? 2 : fragment.arrived != no_event ? 1 : 0);
    if (fragment.moved != no_event || fragment.arrived == no_event) return;
    key.add(fragment.word, fragment.behind.has_value(),
            std::ranges::count_if(now_.turns, [&](Index index) {
              const Fragment& other = now_.fragments[index];
              return other.arrived < fragment.arrived && other.bytes.overlaps(fragment.bytes);
            }));
  }

  void forget_flights() {
    now_.flights.clear();
    now_.fragments.clear();
    now_.leaders.clear();
  }

  [[nodiscard]] std::span<const Fragment> fragments_of(const Flight& flight) const {
    return std::span{now_.fragments}.subspan(flight.first_fragment, flight.fragments);
  }

  void follow(const Flight& flight) {
    for (const Fragment& one : fragments_of(flight)) execution_.event().causes.push_back(one.moved);
  }

  void add_fragments(Actor actor, Transfer& transfer) {
    const Access& access = transfer.access;
    const Index first = size_of(now_.fragments);
    const auto add = [&](Span bytes) {
      Fragment fragment{agent_of(actor, ++now_.helpers[number(actor)]), size_of(now_.flights),
                        bytes};
      if (ascends(kind_, access, is_relaxed_) && size_of(now_.fragments) > first)
        fragment.behind = size_of(now_.fragments) - 1;
      now_.unmoved.push_back(size_of(now_.fragments));
      now_.fragments.push_back(fragment);
    };
    if (is_nic_atomic(access.action)) return add({word_around(access), sizeof(Word)});

    if (only_writes(access.action)) {
      padding_.guard(static_cast<StepId>(transfer.tag), access.address.offset, transfer.data());
    } else {
      std::ranges::copy(
          execution_.trace.layout->image().subspan(access.address.offset, access.size),
          transfer.data().begin());
    }
    cut(span_of(access), kind_.granule, [&](Span bytes) {
      if (!padding_.covers(bytes)) add(bytes);
    });
    if (size_of(now_.fragments) == first) add(span_of(access));
  }

  void copy(const Flight& flight, Span bytes) {
    const Access& access = flight.transfer->access;
    const auto data =
        flight.transfer->data().subspan(bytes.offset - access.address.offset, bytes.size);
    if (only_writes(access.action)) return execution_.write(flight.step(), bytes.offset, data);
    execution_.read(flight.step(), bytes.offset, data);
  }

  // An atomic reads in one transition and writes in the next, and anything but another atomic may
  // come between. A lock would disable the others, so they queue instead: one that had to wait does
  // all at once when its turn comes, and the executions in which it arrives later do the rest.
  // Returns whether it is done.
  bool advance_atomic(Index index) {
    Fragment& fragment = now_.fragments[index];
    const Flight& flight = now_.flights[fragment.flight];
    const bool arrives = fragment.arrived == no_event;
    if (arrives || fragment.behind) {
      execution_.read(flight.step(), fragment.bytes.offset,
                      std::as_writable_bytes(std::span{&fragment.word, 1}));
    }
    const WordUpdate update = update_word(flight.transfer->access, fragment.word);
    if (!has_global_atomics_) {
      execution_.touch(fragment.bytes, takes_a_turn);
      if (arrives && queues(index, update.writes)) return false;
      std::erase(now_.turns, index);
    }
    if (update.writes) {
      const auto left = std::as_bytes(std::span{&update.left, 1});
      padding_.guard(flight.step(), fragment.bytes.offset, left);
      execution_.write(flight.step(), fragment.bytes.offset, left);
    }
    const auto data = flight.transfer->data();
    if (has_result(flight.transfer->access.action))
      std::memcpy(data.data(), &update.found, data.size());
    return true;
  }

  // Only a swap that loses, with nothing ahead of it, is done as soon as it arrives.
  bool queues(Index index, bool writes) {
    Fragment& fragment = now_.fragments[index];
    for (const Index other : now_.turns) {
      if (now_.fragments[other].bytes.overlaps(fragment.bytes)) fragment.behind = other;
    }
    if (!writes && !fragment.behind) return false;
    fragment.arrived = execution_.event_id();
    now_.turns.push_back(index);
    return true;
  }

  Execution& execution_;
  NicKind kind_;
  bool has_global_atomics_;
  bool is_relaxed_;
  Padding padding_{execution_};

  struct State {
    std::vector<BufferedProcessor> processors;
    std::vector<std::uint32_t> helpers;  // The last number that each actor has used.

    // All since none was unretired, oldest first.
    std::vector<Flight> flights;
    std::vector<Fragment> fragments;
    std::vector<Index> leaders;

    std::vector<Index> unretired;  // Flights that their actors have not awaited.
    std::vector<Index> unmoved;    // Fragments.
    std::vector<Index> turns;      // Fragments of atomics that have arrived and are not done.
  };
  State now_;
  SavedStates<State> saved_;
};

template <std::size_t index>
MachineKind rdma_machine() {
  return {.name = std::string{nic_kinds[index].name},
          .summary = std::string{nic_kinds[index].summary},
          .routes = {Route::remote},
          .parameters = {atomics_parameter(), relaxed_ordering_parameter()},
          .make = [](Execution& execution, const Settings& settings) -> std::unique_ptr<Machine> {
            return std::make_unique<Rdma>(execution, nic_kinds[index], settings);
          }};
}

}  // namespace

std::vector<MachineKind> rdma_machines() {
  return {rdma_machine<0>(), rdma_machine<1>(), rdma_machine<2>()};
}

}  // namespace heddle::model
