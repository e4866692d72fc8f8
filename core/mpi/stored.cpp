#include "core/mpi/stored.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace heddle::mpi {
namespace {

class Fields {
 public:
  explicit Fields(ValuePool& pool) : pool_{pool} {}

  Fields& add(std::string_view name, Value value) {
    fields_.emplace_back(pool_.text(name), value);
    return *this;
  }
  Fields& add(std::string_view name, std::int64_t number) {
    return add(name, pool_.integer(number));
  }
  Fields& add(std::string_view name, std::string_view text) { return add(name, pool_.text(text)); }
  Value value() { return pool_.object(std::move(fields_)); }

 private:
  ValuePool& pool_;
  std::vector<std::pair<Value, Value>> fields_;
};

std::string summary_of(const Call& call) {
  if (call->role >= Role::load) return counted(static_cast<std::uint64_t>(call.operand), "byte");
  if (call->is_collective() && call->members > 0) {
    return (call->peer < 0 ? "" : fmt::format("root {} of ", call->peer)) +
           counted(static_cast<std::uint64_t>(call->members), "rank");
  }
  if (call->source == any_rank) return "any rank";
  const auto peer = call->source >= 0 ? call->source : call->peer;
  return peer < 0 ? "" : fmt::format("rank {}", peer);
}

class Speller {
 public:
  explicit Speller(ValuePool& pool) : pool_{pool} {}

  // `breach` is null unless the call is one of its own.
  Value argument_of(const Call& call, const std::string& remark, const Breach* breach,
                    bool is_at_fault) {
    Fields fields{pool_};
    fields.add("at", call->place).add("text", summary_of(call) + remark);
    if (call->has(from_fortran)) fields.add("fortran", Value::of(true));
    if (call->is_collective() && call->members > 0) {
      fields.add("member", call->member).add("members", call->members);
      if (call->peer != unknown) fields.add("root", call->peer);
    }
    if (breach != nullptr && breach->skipped_by)
      fields.add("meeting", std::int64_t{0}).add("skipped_by", *breach->skipped_by);
    if (!call->reduction.empty()) fields.add("op", call->reduction);
    if (call->role == Role::access) {
      if (call->target.exists()) fields.add("receive", side(call->target, 0));
    } else {
      if (call->send.exists()) fields.add("send", side(call->send, call.send));
      if (call->receive.exists()) fields.add("receive", side(call->receive, call.receive));
    }
    if (is_at_fault && !breach->argument.empty()) fields.add("argument", breach->argument);
    if (is_at_fault && breach->target) fields.add("target", target(call, *breach->target));
    if (const auto& overrun = call.overrun) {
      fields.add("overrun", Fields{pool_}
                                .add("size", overrun->size)
                                .add("bytes", overrun->bytes)
                                .add("allocated", overrun->allocated)
                                .add("before", Value::of(overrun->is_before))
                                .value());
    }
    return fields.value();
  }

 private:
  Value pair(Stretch stretch) { return pool_.array(std::array{stretch.start, stretch.size}); }

  template <class Items, class Spell>
  Value list(const Items& items, Spell spell) {
    std::vector<Value> values(items.size());
    std::ranges::transform(items, values.begin(), spell);
    return pool_.array(values);
  }

  Value datatype(const TypeMap& type) {
    const auto run = [&](const TypeMap::Run& one) {
      return pool_.array(
          std::array{pool_.text(one.name), pool_.integer(one.size), pool_.integer(one.count)});
    };
    Fields fields{pool_};
    fields.add("size", type.size).add("extent", type.extent).add("hull", pair(type.hull));
    fields.add("runs", list(type.runs, run)).add("repeats", type.repeats);
    fields.add("covers", list(type.covers, [&](Stretch one) { return pair(one); }));
    return fields.add("addresses", Value::of(type.has_addresses)).value();
  }

  Value side(const Side& side, std::int64_t buffer) {
    Fields fields{pool_};
    fields.add("names", list(side.names, [&](const auto& name) { return pool_.text(name); }));
    fields.add("type", datatype(*side.type));
    if (side.block) fields.add("block", pair({side.block->start - buffer, side.block->size}));
    if (!side.varies())
      return fields.add(side.spread == Spread::one ? "count" : "each", side.count).value();
    const auto number = [&](int one) { return pool_.integer(one); };
    return fields.add("counts", list(side.counts, number))
        .add("displs", list(side.displs, number))
        .value();
  }

  Value target(const Call& call, const Exposure& exposure) {
    Fields fields{pool_};
    fields.add("rank", exposure.rank).add("disp", call.operand).add("unit", exposure.unit);
    if (exposure.size != unknown) return fields.add("size", exposure.size).value();
    const auto region = [&](const auto& one) { return pair({one.first, one.second - one.first}); };
    return fields.add("regions", list(exposure.regions, region)).value();
  }

  ValuePool& pool_;
};

// A load or a store comes before the call whose number it has.
auto identity_of(const Call& call) {
  return std::tuple{call.rank,
                    call.number,
                    call->role < Role::load,
                    call.thread,
                    call.send,
                    std::string_view{call->name},
                    std::string_view{call->place}};
}

Fault::Type type_of(Kind kind) {
  switch (kind) {
    case Kind::data_race: return Fault::Type::data_race;
    case Kind::mismatch: return Fault::Type::mismatch;
    case Kind::no_progress: return Fault::Type::blocked;
    case Kind::crash: return Fault::Type::crash;
    default: return Fault::Type::invalid_access;
  }
}

Stretch stretch_in(Value pair) { return {pair[0].integer(), pair[1].integer()}; }

Side side_in(Value stored, std::int64_t members) {
  if (stored.is_absent()) return {};
  const Value given = stored.field("type");
  TypeMap type{.size = given.field("size").integer(),
               .extent = given.field("extent").integer(),
               .hull = stretch_in(given.field("hull")),
               .repeats = given.field("repeats").integer(),
               .has_addresses = given.field("addresses").is_true()};
  for (const Value run : given.field("runs").items())
    type.runs.emplace_back(std::string{run[0].text()}, run[1].integer(), run[2].integer());
  for (const Value cover : given.field("covers").items()) type.covers.push_back(stretch_in(cover));
  Side side{.spread = !stored.field("counts").is_absent() ? Spread::varying
                      : !stored.field("each").is_absent() ? Spread::each
                                                          : Spread::one,
            .type = std::make_shared<const TypeMap>(std::move(type)),
            .count = stored.field("count").integer() | stored.field("each").integer(),
            .members = members};
  for (const Value name : stored.field("names").items()) side.names.emplace_back(name.text());
  for (const Value count : stored.field("counts").items())
    side.counts.push_back(static_cast<int>(count.integer()));
  for (const Value displacement : stored.field("displs").items())
    side.displs.push_back(static_cast<int>(displacement.integer()));
  if (!stored.field("block").is_absent()) side.block = stretch_in(stored.field("block"));
  side.find_portions();
  return side;
}

}  // namespace

void store(Trace& trace, std::vector<Call> calls, const std::optional<Breach>& breach,
           const Remark& remark) {
  const std::vector<Call> witness = breach ? breach->calls : std::vector<Call>{};
  calls.insert(calls.begin(), witness.begin(), witness.end());
  std::ranges::stable_sort(calls, {}, identity_of);
  const auto are_one = [](const Call& a, const Call& b) {
    return identity_of(a) == identity_of(b);
  };
  calls.erase(std::unique(calls.begin(), calls.end(), are_one), calls.end());
  // A rank's calls follow one another, even where they have one time.
  for (std::size_t n = 0; n < calls.size(); ++n) {
    const Call& before = calls[std::max<std::size_t>(n, 1) - 1];
    Call& call = calls[n];
    if (n > 0 && before.rank == call.rank)
      call.time = std::max({call.time, before.time + 1, before.returned + 1});
    if (call.has_returned()) call.returned = std::max(call.returned, call.time);
  }
  std::ranges::stable_sort(calls, {}, &Call::time);

  trace.layout = std::make_shared<const Layout>();
  trace.scenario.actors.resize(trace.ranks.size());
  std::vector<std::uint32_t> blamed(witness.size());
  for (const Call& call : calls) {
    const auto index = static_cast<std::uint32_t>(trace.operations.size());
    bool is_witness = false;
    for (std::size_t n = 0; n < witness.size(); ++n) {
      if (!are_one(witness[n], call)) continue;
      blamed[n] = index;
      is_witness = true;
    }
    const auto name = std::ranges::find(trace.names, call->name) - trace.names.begin();
    if (name == std::ssize(trace.names)) trace.names.push_back(call->name);
    trace.operations.push_back({
        .called = Time{call.time},
        .returned = call.has_returned() ? Time{call.returned} : Time::never,
        .arg = Speller{*trace.values}.argument_of(call, remark ? remark(call) : "",
                                                  is_witness ? &*breach : nullptr,
                                                  is_witness && are_one(witness.front(), call)),
        .id = trace.values->integer(index),
        .actor = static_cast<Actor>(call.rank),
        .name = static_cast<std::uint32_t>(name),
    });
  }
  if (!breach) return;
  const auto time = trace.operations[blamed.front()].called;
  trace.faults.insert(trace.faults.begin(), {.type = type_of(breach->kind),
                                             .message = breach->what,
                                             .time = time,
                                             .operations = std::move(blamed)});
}

StoredCall stored_call(const Trace& trace, std::uint32_t operation) {
  const Operation& stored = trace.operations[operation];
  const auto small = [&](const char* name, std::int32_t otherwise) {
    const Value field = stored.arg.field(name);
    return field.is_absent() ? otherwise : static_cast<std::int32_t>(field.integer());
  };
  Form form{.name = trace.names[stored.name],
            .place = std::string{stored.arg.field("at").text()},
            .reduction = std::string{stored.arg.field("op").text()},
            .traits = stored.arg.field("fortran").is_true() ? from_fortran : 0U,
            .member = small("member", 0),
            .members = small("members", 0),
            .peer = small("root", unknown)};
  StoredCall result{{{.time = number(stored.called)},
                     {},
                     {},
                     operation,
                     static_cast<std::int32_t>(number(stored.actor))},
                    {}};
  if (form.members > 0) {
    form.role = Role::collective;
    form.send = side_in(stored.arg.field("send"), form.members);
    form.receive = side_in(stored.arg.field("receive"), form.members);
  } else if (const Value target = stored.arg.field("target"); !target.is_absent()) {
    form.role = Role::access;
    form.target = side_in(stored.arg.field("receive"), 0);
    result.call.operand = target.field("disp").integer();
    const Value size = target.field("size");
    result.target = {static_cast<std::int32_t>(target.field("rank").integer()),
                     size.is_absent() ? unknown : size.integer(), target.field("unit").integer()};
    for (const Value region : target.field("regions").items())
      result.target->regions[region[0].integer()] = stretch_in(region).end();
  }
  if (const Value overrun = stored.arg.field("overrun"); !overrun.is_absent()) {
    result.call.overrun = Counted<const Overrun>::make(
        Overrun{overrun.field("size").integer(), overrun.field("bytes").integer(),
                std::string{overrun.field("allocated").text()}, overrun.field("before").is_true()});
  }
  if (form.name == "load" || form.name == "store" || form.name == "free") form.role = Role::load;
  result.call.form = Counted<const Form>::make(std::move(form));
  return result;
}

}  // namespace heddle::mpi
