#include "model/machines/weak/graph.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace heddle::model {

void Graph::clear() {
  for (const Location& location : locations()) {
    granules_[location.bytes.offset / granule] = 0;
    granules_[(location.bytes.offset + location.bytes.size - 1) / granule] = 0;
  }
  in_use_ = 0;
  entries_.resize(1);
  labels_.clear();
  last_.clear();
  fences_.clear();
  backward_.clear();
}

AccessKey Graph::key_of(LabelId id) const {
  AccessKey key{labels_[id].actor, location_of(id).bytes.offset, labels_[id].action};
  while ((id = labels_[id].previous) != no_label) {
    const bool is_alike = labels_[id].action == key.action && labels_[id].location != no_location &&
                          location_of(id).bytes.offset == key.offset;
    key.ordinal += is_alike ? 1 : 0;
  }
  return key;
}

LabelId Graph::horizon_of(LabelId id) const {
  for (auto edge = backward_.rbegin(); edge != backward_.rend() && edge->later >= id; ++edge) {
    id = std::min(id, edge->earlier);
  }
  return id;
}

LocationId Graph::locate(Span bytes, std::span<const std::byte> memory) {
  if (granules_.size() * granule < memory.size()) granules_.resize(memory.size() / granule + 1);
  for (auto at = granules_[bytes.offset / granule]; at != 0; at = entries_[at].next) {
    const Location& known = locations_[entries_[at].location];
    if (known.bytes == bytes && known.is_current) return entries_[at].location;
  }
  return add_location(bytes, memory);
}

void Graph::restart(Span bytes) {
  if (bytes.offset / granule >= granules_.size()) return;
  for (auto at = granules_[bytes.offset / granule]; at != 0; at = entries_[at].next) {
    Location& known = locations_[entries_[at].location];
    if (known.bytes == bytes) known.is_current = false;
  }
}

LocationId Graph::add_location(Span bytes, std::span<const std::byte> memory) {
  if (in_use_ == locations_.size()) locations_.emplace_back();
  const LocationId id = in_use_++;
  Location& added = locations_[id];
  added.bytes = bytes;
  added.initial = {};
  std::memcpy(static_cast<void*>(&added.initial), &memory[bytes.offset], bytes.size);
  added.writes.assign(1, no_label);
  added.accesses.clear();
  added.users.clear();
  added.overlaps.clear();
  added.is_current = true;
  added.has_plain_access = false;
  added.narrowest = Scope::system;
  for (auto n = bytes.offset / granule; n <= (bytes.offset + bytes.size - 1) / granule; ++n) {
    for (auto at = granules_[n]; at != 0; at = entries_[at].next) {
      Location& other = locations_[entries_[at].location];
      const bool is_known = !other.overlaps.empty() && other.overlaps.back() == id;
      if (is_known || !other.bytes.overlaps(bytes)) continue;
      other.overlaps.push_back(id);
      added.overlaps.push_back(entries_[at].location);
    }
    entries_.push_back({id, granules_[n]});
    granules_[n] = static_cast<std::uint32_t>(entries_.size() - 1);
  }
  return id;
}

LabelId Graph::add(const Label& label) {
  const LabelId id = size();
  if (last_.size() <= number(label.actor)) last_.resize(number(label.actor) + 1, no_label);
  Label& added = labels_.emplace_back(label);
  added.previous = std::exchange(last_[number(label.actor)], id);
  if (added.previous != no_label) {
    const Label& before = labels_[added.previous];
    const bool is_same = added.is_access() && before.location == added.location;
    added.last_elsewhere = is_same ? before.last_elsewhere : added.previous;
    added.last_seq_cst = before.last_seq_cst;
    added.last_fence = before.last_fence;
  }
  if (!added.is_seq_cst()) return id;
  added.last_seq_cst = id;
  if (added.is_fence()) fences_.push_back(added.last_fence = id);
  return id;
}

LabelId Graph::gather(LabelId previous, LabelId source, EventId event, Time time) {
  labels_.push_back(
      {.actor = nobody, .event = event, .source = source, .time = time, .previous = previous});
  return size() - 1;
}

void Graph::place(LabelId id, std::uint32_t position, const Effect& effect) {
  Label& label = labels_[id];
  Location& location = locations_[label.location];
  label.source = effect.source;
  label.reads = effect.reads;
  label.writes = effect.writes;
  label.changes = effect.changes;
  label.value = effect.value;
  if (position < location.last()) {
    backward_.push_back({std::ranges::min(std::span{location.writes}.subspan(position + 1)), id});
  }

  auto user = std::ranges::find(location.users, label.actor, &Location::User::actor);
  if (user == location.users.end()) user = location.users.insert(user, {label.actor});
  label.earlier_read = user->last_read;
  label.earlier_write = user->last_write;
  if (label.reads) user->last_read = id;
  if (label.writes) user->last_write = id;
  location.accesses.push_back(id);
  location.has_plain_access = location.has_plain_access || is_plain(label.action);
  location.narrowest = std::min(location.narrowest, label.scope);
  if (label.writes) insert_write(id, position + 1);
}

// An access of other bytes races with this write unless it happens before or after it. So such a
// location can start again from what the memory holds.
void Graph::insert_write(LabelId id, std::uint32_t position) {
  Location& location = locations_[labels_[id].location];
  location.writes.insert(location.writes.begin() + position, id);
  for (; position < location.writes.size(); ++position) {
    labels_[location.writes[position]].position = position;
  }
  for (const LocationId other : location.overlaps) locations_[other].is_current = false;
}

// The read may now come before any write that was made since, and after any that was made before.
void Graph::fulfil(LabelId early_read, LabelId write) {
  labels_[early_read].source = write;
  backward_.push_back({0, write});
}

}  // namespace heddle::model
