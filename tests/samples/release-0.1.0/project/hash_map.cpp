// A hash map spread over the ranks, after that of the Berkeley Container Library (Brock, Buluç and
// Yelick, 2019): reserve a slot with an atomic, put the entry, mark the slot ready. Entries here
// are never overwritten, so readers need take no slot. It has a spec of its own.
#include <cstdint>
#include <map>
#include <optional>

#include <heddle/heddle.hpp>

namespace {

using heddle::Expect, heddle::Ptr, heddle::Remote, heddle::Shape;

// Unlike heddle's `map`, it can be full, so its keys are not objects of their own.
struct BoundedMap {
  explicit BoundedMap(const heddle::Settings& settings) : room{settings.integer("slots")} {}

  bool step(heddle::Call& call) {
    if (call.op() == 0) {
      const bool is_added = std::ssize(entries) < room &&
                            entries.emplace(call.arg()[0].integer(), call.arg()[1]).second;
      return call.returns(is_added);
    }
    const auto found = entries.find(call.arg().integer());
    return call.returns(found == entries.end() ? heddle::Value::null() : found->second);
  }

  std::int64_t room;
  std::map<std::int64_t, heddle::Value> entries;
  HEDDLE_FIELDS(entries);
};

struct Entry {
  std::int64_t key = 0;
  std::int64_t value = 0;
  HEDDLE_FIELDS(key, value);
};

struct Slot {
  enum State : std::int64_t { vacant, reserved, ready };

  State state = vacant;
  Entry entry;
  HEDDLE_FIELDS(state, entry);
};

template <bool flushes_entry>
class HashMap {
 public:
  explicit HashMap(heddle::Setup& setup)
      : size_{static_cast<std::uint32_t>(setup.settings().integer("slots"))},
        slots_{setup.per_actor<Slot>("slots", (size_ + setup.actors() - 1) / setup.actors())} {}

  bool insert(Remote& memory, std::int64_t key, std::int64_t value) const {
    for (std::uint32_t probe = 0; probe < size_; ++probe) {
      const auto slot = slot_for(memory, key + probe);
      const auto state = slot.field(&Slot::state);
      if (memory.wait(memory.compare_swap(state, Slot::vacant, Slot::reserved)) == Slot::vacant) {
        memory.put(slot.field(&Slot::entry), {key, value});
        if constexpr (flushes_entry) memory.flush(slot.rank());
        memory.replace(state, Slot::ready);
        memory.flush(slot.rank());
        return true;
      }
      if (entry_in(memory, slot)->key == key) return false;
    }
    return false;
  }

  std::optional<std::int64_t> find(Remote& memory, std::int64_t key) const {
    for (std::uint32_t probe = 0; probe < size_; ++probe) {
      const auto entry = entry_in(memory, slot_for(memory, key + probe));
      if (!entry) break;
      if (entry->key == key) return entry->value;
    }
    return std::nullopt;
  }

 private:
  Ptr<Slot> slot_for(Remote& memory, std::int64_t hash) const {
    const auto index = static_cast<std::uint32_t>(hash % size_);
    return slots_[heddle::Actor{index % memory.actors()}][index / memory.actors()];
  }

  static std::optional<Entry> entry_in(Remote& memory, Ptr<Slot> slot) {
    Slot::State state{};
    memory.spin_until([&] {
      state = memory.wait(memory.fetch(slot.field(&Slot::state)));
      return state != Slot::reserved;
    });
    if (state == Slot::vacant) return std::nullopt;
    return memory.wait(memory.get(slot.field(&Slot::entry)));
  }

  std::uint32_t size_;
  heddle::PerActor<Slot> slots_;
};

template <bool flushes_entry>
heddle::Protocol map(const char* name, const char* summary) {
  using State = HashMap<flushes_entry>;
  constexpr auto keys = heddle::range(1, 3);
  return heddle::protocol<State>(
             name, summary, heddle::operation<&State::insert>("insert", {keys, heddle::fresh_id()}),
             heddle::operation<&State::find>("find", {keys}))
      .spec(heddle::spec<BoundedMap>(
          "bounded-map",
          {{"insert", Shape::pair, Shape::boolean}, {"find", Shape::integer, Shape::any}},
          {{"slots", "2", "How many entries fit."}}));
}

HEDDLE_REGISTER(map<true>("hash-map/flushed", "A remote hash map.").expect("rma", Expect::holds));
HEDDLE_REGISTER(map<false>("hash-map/early-ready",
                           "Marks a slot ready while its entry is on its way.")
                    .expect("rma", Expect::violated)
                    .expect("mpi", Expect::either));

}  // namespace
