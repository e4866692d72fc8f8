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
      : execution_{execution}, kind_{kind}, has_global_atomics_{has_global_atomics(settings)} {}

  void begin_execution() override {
    padding_.begin_execution();
    helpers_.clear();
  }

  void begin_actor(Actor actor, std::optional<Actor> /*parent*/) override {
    if (helpers_.size() <= number(actor)) helpers_.resize(number(actor) + 1, store_buffer);
    while (processors_.size() < helpers_.size()) processors_.emplace_back(execution_, padding_);
  }

  void begin_phase() override {
    for (BufferedProcessor& processor : processors_) processor.begin_phase();
    flights_.clear();
    fragments_.clear();
    leaders_.clear();
    unretired_.clear();
    unmoved_.clear();
    turns_.clear();
  }

  [[nodiscard]] Pace pace(const Access& access) const override {
    if (access.route == Route::direct) return BufferedProcessor::pace(access);
    return touches_memory(access.action) ? Pace::instant : Pace::wait;
  }

  [[nodiscard]] bool allows(Actor actor, const Access& wait) const override {
    if (wait.route == Route::direct) return processors_[number(actor)].is_drained();
    return std::ranges::all_of(unretired_, [&](Index index) {
      return flights_[index].left == 0 || !flights_[index].is_awaited_by(actor, wait);
    });
  }

  detail::Bits perform(Actor actor, const Access& access, StepId step) override {
    if (access.route == Route::direct) return processors_[number(actor)].perform(access, step);
    std::erase_if(unretired_, [&](Index index) {
      if (!flights_[index].is_awaited_by(actor, access)) return false;
      follow(flights_[index]);
      return true;
    });
    execution_.end_step(step);
    return {};
  }

  void start(Actor actor, Transfer& transfer) override {
    Flight flight{&transfer, actor, execution_.event_id(), size_of(fragments_), size_of(leaders_)};
    for (const Index earlier : unretired_) {
      const Flight& other = flights_[earlier];
      if (other.actor == actor && must_follow(transfer.access, other.transfer->access)) {
        leaders_.push_back(earlier);
      }
    }
    flight.leaders = size_of(leaders_) - flight.first_leader;
    add_fragments(actor, transfer);
    flight.left = flight.fragments = size_of(fragments_) - flight.first_fragment;
    unretired_.push_back(size_of(flights_));
    flights_.push_back(flight);
  }

  void list_helpers(std::vector<Agent>& enabled) const override {
    for (std::uint32_t actor = 0; actor < helpers_.size(); ++actor) {
      if (!processors_[actor].is_drained()) enabled.push_back(agent_of(Actor{actor}, store_buffer));
    }
    for (const Index index : unmoved_) {
      const Fragment& fragment = fragments_[index];
      const bool has_turn = !fragment.behind || fragments_[*fragment.behind].moved != no_event;
      if (has_turn && std::ranges::all_of(leaders_of(flights_[fragment.flight]), [&](Index leader) {
            return flights_[leader].left == 0;
          })) {
        enabled.push_back(fragment.helper);
      }
    }
  }

  void move(Agent helper) override {
    const Actor actor = owner_of(helper);
    if (helper == agent_of(actor, store_buffer)) return processors_[number(actor)].drain_one();
    const auto place =
        std::ranges::find(unmoved_, helper, [&](Index index) { return fragments_[index].helper; });
    Fragment& fragment = fragments_[*place];
    Flight& flight = flights_[fragment.flight];
    auto& causes = execution_.event().causes;
    causes.push_back(flight.started);
    for (const Index leader : leaders_of(flight)) follow(flights_[leader]);
    if (fragment.behind) causes.push_back(fragments_[*fragment.behind].moved);
    if (fragment.arrived != no_event) causes.push_back(fragment.arrived);

    if (!is_nic_atomic(flight.transfer->access.action)) {
      copy(flight, fragment.bytes);
    } else if (!advance_atomic(*place)) {
      return;
    }
    fragment.moved = execution_.event_id();
    unmoved_.erase(place);
    if (--flight.left == 0) execution_.end_step(flight.step(), flight.transfer->data());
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
    return std::span{leaders_}.subspan(flight.first_leader, flight.leaders);
  }

  void follow(const Flight& flight) {
    for (const Fragment& one :
         std::span{fragments_}.subspan(flight.first_fragment, flight.fragments)) {
      execution_.event().causes.push_back(one.moved);
    }
  }

  void add_fragments(Actor actor, Transfer& transfer) {
    const Access& access = transfer.access;
    const Index first = size_of(fragments_);
    const auto add = [&](Span bytes) {
      Fragment fragment{agent_of(actor, ++helpers_[number(actor)]), size_of(flights_), bytes};
      if (kind_.ascends && size_of(fragments_) > first) fragment.behind = size_of(fragments_) - 1;
      unmoved_.push_back(size_of(fragments_));
      fragments_.push_back(fragment);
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
    if (size_of(fragments_) == first) add(span_of(access));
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
    Fragment& fragment = fragments_[index];
    const Flight& flight = flights_[fragment.flight];
    const bool arrives = fragment.arrived == no_event;
    if (arrives || fragment.behind) {
      execution_.read(flight.step(), fragment.bytes.offset,
                      std::as_writable_bytes(std::span{&fragment.word, 1}));
    }
    const WordUpdate update = update_word(flight.transfer->access, fragment.word);
    if (!has_global_atomics_) {
      execution_.touch(fragment.bytes, takes_a_turn);
      if (arrives && queues(index, update.writes)) return false;
      std::erase(turns_, index);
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
    Fragment& fragment = fragments_[index];
    for (const Index other : turns_) {
      if (fragments_[other].bytes.overlaps(fragment.bytes)) fragment.behind = other;
    }
    if (!writes && !fragment.behind) return false;
    fragment.arrived = execution_.event_id();
    turns_.push_back(index);
    return true;
  }

  Execution& execution_;
  NicKind kind_;
  bool has_global_atomics_;
  Padding padding_{execution_};
  std::vector<BufferedProcessor> processors_;
  std::vector<std::uint32_t> helpers_;  // The last number that each actor has used.

  // All of this phase, oldest first.
  std::vector<Flight> flights_;
  std::vector<Fragment> fragments_;
  std::vector<Index> leaders_;

  std::vector<Index> unretired_;  // Flights that their actors have not awaited.
  std::vector<Index> unmoved_;    // Fragments.
  std::vector<Index> turns_;      // Fragments of atomics that have arrived and are not done.
};

template <std::size_t index>
MachineKind rdma_machine() {
  return {.name = std::string{nic_kinds[index].name},
          .summary = std::string{nic_kinds[index].summary},
          .routes = {Route::remote},
          .parameters = {atomics_parameter()},
          .make = [](Execution& execution, const Settings& settings) -> std::unique_ptr<Machine> {
            return std::make_unique<Rdma>(execution, nic_kinds[index], settings);
          }};
}

}  // namespace

std::vector<MachineKind> rdma_machines() {
  return {rdma_machine<0>(), rdma_machine<1>(), rdma_machine<2>()};
}

}  // namespace heddle::model
