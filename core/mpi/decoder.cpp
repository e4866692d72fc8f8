#include "core/mpi/decoder.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>
#include <utility>

#include "base/error.hpp"

namespace heddle::mpi {
namespace {

[[noreturn]] void reject() { throw Error{"a journal of MPI calls is damaged"}; }

template <class Map, class Key>
const auto& entry_of(const Map& map, Key key) {
  const auto found = map.find(key);
  if (found == map.end()) reject();
  return found->second;
}

}  // namespace

// Each function takes what it gives off the front.
class Decoder::Bytes {
 public:
  explicit Bytes(std::span<const std::byte> bytes) : rest_{bytes} {}

  template <class T>
  T one() {
    T item;
    if (rest_.size() < sizeof item) reject();
    std::memcpy(&item, rest_.data(), sizeof item);
    rest_ = rest_.subspan(sizeof item);
    return item;
  }
  template <class T>
  std::vector<T> several(std::size_t most = SIZE_MAX) {
    std::vector<T> items(std::min(most, rest_.size() / sizeof(T)));
    for (T& item : items) item = one<T>();
    return items;
  }
  [[nodiscard]] std::string_view text() const {
    return {reinterpret_cast<const char*>(rest_.data()), rest_.size()};
  }

 private:
  std::span<const std::byte> rest_;
};

bool Decoder::read(std::uint32_t type, std::span<const std::byte> bytes, Event& event) {
  Bytes rest{bytes};
  switch (type) {
    case record::called: event = call_of(rest.one<record::Called>()); break;
    case record::touched: event = call_of(rest.one<record::Touched>()); break;
    case record::returned: event = rest.one<record::Returned>(); break;
    case record::completed: event = rest.one<record::Completed>(); break;
    case record::alias: event = rest.one<record::Alias>(); break;
    case record::ordered: event = rest.one<record::Ordered>(); break;
    case record::changed: event = rest.one<record::Changed>(); break;
    case record::unfollowed: {
      const auto loss = rest.one<record::Unfollowed>().loss;
      event = Unfollowed{rest.text(), loss};
      break;
    }
    default: describe(type, rest); return false;
  }
  return true;
}

void Decoder::describe(std::uint32_t type, Bytes bytes) {
  if (type == record::shape) {
    add_shape(bytes);
  } else if (type == record::datatype) {
    add_datatype(bytes);
  } else if (type == record::text) {
    const auto id = bytes.one<record::Text>().id;
    texts_[id] = bytes.text();
  } else if (type == record::module) {
    const auto module = bytes.one<record::Module>();
    const std::string path{bytes.text()};
    if (program_.empty()) program_ = path;
    modules_.push_back({module, &places_.try_emplace(path, path).first->second});
  } else if (type == record::communicator) {
    const auto given = bytes.one<record::Communicator>();
    Group group{given.id, bytes.several<int>(static_cast<std::size_t>(given.members))};
    group.remote = bytes.several<int>();
    if (given.member < 0 || given.member >= std::ssize(group.ranks)) reject();
    groups_[given.id] = {std::make_shared<const Group>(std::move(group)), given.member};
  } else if (type == record::damage) {
    const auto damage = bytes.one<record::Damage>();
    overrun_ =
        Counted<const Overrun>::make(Overrun{damage.size, damage.bytes, line_at(damage.allocated)});
  }
}

void Decoder::add_datatype(Bytes& bytes) {
  const auto given = bytes.one<record::Datatype>();
  TypeMap type{given.size, given.extent, given.hull, {}, given.repeats};
  for (record::Run run : bytes.several<record::Run>(given.runs)) {
    run.name.back() = '\0';
    type.runs.emplace_back(run.name.data(), run.size, run.count);
  }
  type.covers = bytes.several<Stretch>();
  type.has_addresses = given.has_addresses != 0;
  types_[given.id] = std::make_shared<const TypeMap>(std::move(type));
}

void Decoder::add_shape(Bytes& bytes) {
  const auto shape = bytes.one<record::Shape>();
  if (shape.slot >= forms_.size()) reject();
  Form form{.name = entry_of(texts_, shape.name),
            .place = line_at(shape.site),
            .reduction = shape.reduction == 0 ? "" : entry_of(texts_, shape.reduction),
            .role = shape.role,
            .pattern = shape.pattern,
            .traits = shape.traits,
            .peer = shape.peer,
            .source = shape.source,
            .window = shape.window,
            .unit = shape.unit,
            .compared = shape.compared};
  if (shape.communicator != 0) {
    std::tie(form.group, form.member) = entry_of(groups_, shape.communicator);
    form.members = static_cast<std::int32_t>(form.group->ranks.size());
  }
  form.send = side_of(shape.send, form.members, bytes);
  form.receive = side_of(shape.receive, form.members, bytes);
  form.target = side_of(shape.target, form.members, bytes);
  form.partners = bytes.several<int>();
  forms_[shape.slot] = Counted<const Form>::make(std::move(form));
}

Side Decoder::side_of(const record::Side& given, std::int64_t members, Bytes& tail) {
  if (given.spread == Spread::absent) return {};
  Side side{.spread = given.spread,
            .type = entry_of(types_, given.datatype),
            .count = given.count,
            .members = members,
            .is_in_place = given.is_in_place};
  std::istringstream words{entry_of(texts_, given.names)};
  for (std::string word; words >> word;) side.names.push_back(word);
  if (side.varies()) {
    side.counts = tail.several<int>(static_cast<std::size_t>(members));
    side.displs = tail.several<int>(static_cast<std::size_t>(members));
  }
  if (given.storage == record::Side::heap) side.block = given.block;
  if (const Loaded* loaded =
          given.storage == record::Side::global ? module_at(given.block.start) : nullptr) {
    side.block = loaded->places->variable_at(given.block.start - loaded->module.bias);
    if (side.block) side.block->start += loaded->module.bias;
  }
  side.find_portions();
  return side;
}

Call Decoder::call_of(const record::Called& called) {
  if (called.slot >= forms_.size() || !forms_[called.slot]) reject();
  last_time_ = called.time;
  return {called, forms_[called.slot], std::exchange(overrun_, {}), calls_++, rank_};
}

Call Decoder::call_of(const record::Touched& touched) {
  if (touched.role < Role::load || touched.role > Role::free) reject();
  auto& form = instructions_[touched.site * 4 + static_cast<int>(touched.role) % 4];
  if (!form) {
    form = Counted<const Form>::make(Form{.name = touched.role == Role::load    ? "load"
                                                  : touched.role == Role::store ? "store"
                                                                                : "free",
                                          .place = line_at(touched.site),
                                          .role = touched.role});
  }
  return {{.time = last_time_,
           .returned = last_time_,
           .send = touched.bytes.start,
           .operand = touched.bytes.size,
           .thread = static_cast<std::uint16_t>(touched.thread)},
          form,
          {},
          calls_,
          rank_};
}

const Decoder::Loaded* Decoder::module_at(std::int64_t address) const {
  const auto found = std::ranges::find_if(modules_, [&](const Loaded& one) {
    return one.module.whole.overlaps({address, 1});
  });
  return found == modules_.end() ? nullptr : &*found;
}

std::string Decoder::line_at(std::int64_t address) {
  const Loaded* loaded = module_at(address);
  return loaded == nullptr ? "" : loaded->places->line_at(address - loaded->module.bias);
}

}  // namespace heddle::mpi
