// Puts, gets and atomics, by the rules of machine `rma`.
//
// An atomic takes effect at any moment before the call that completes it, and need never do so
// without one. Those of one origin on one location keep their order. Without a race it cannot be
// told when a put or a get takes effect, so that is as late as it can be.
#include <algorithm>

#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {

// Some of a transfer's elements.
class Landing final : public Helper {
 public:
  Landing(Transfer& transfer, std::int64_t first, std::int64_t count)
      : transfer{transfer}, first{first}, count{count} {}

  [[nodiscard]] bool is_enabled() const override {
    return std::ranges::all_of(after, [](const auto& one) { return one->moved.has_value(); });
  }
  [[nodiscard]] bool is_owed() const override { return is_demanded; }
  void move() override;
  void demand() {
    if (std::exchange(is_demanded, true)) return;
    for (const auto& earlier : after) earlier->demand();
  }

  Transfer& transfer;  // It lasts until this has moved.
  std::int64_t first;
  std::int64_t count;
  Stretch hull{};
  std::vector<std::shared_ptr<Landing>> after;
  bool is_demanded = false;
};

class Transfer final : public Operation {
 public:
  Transfer(const calls::Intercepted& given, const OwnWindow& window)
      : target_{given.target}, result_{given.receive}, op_{given.op} {
    const Window::Part& part = (*window.shared)[call->peer];
    address_ = part.base + call.operand * part.unit;
    is_in_shared_memory_ = window.shared->flavour == MPI_WIN_FLAVOR_SHARED;
    operand_ = pack(given.send.buffer, call->send.count, given.send);
    if (call->compared != 0)
      expected_ = pack(reinterpret_cast<const void*>(call->compared), 1, given.send);
    if (fetches())
      fetched_.resize(static_cast<std::size_t>(call->target.count * call->target.type->size));
  }

  [[nodiscard]] bool fetches() const { return call->receive.exists(); }
  [[nodiscard]] Stretch hull_of(std::int64_t first, std::int64_t count) const {
    const auto [start, end] = call->target.reach_of({0, first, count});
    return {address_ + static_cast<std::int64_t>(start), static_cast<std::int64_t>(end - start)};
  }

  // As an operation it is complete at its origin.
  void demand() override {
    if (fetches()) demand_all();
  }
  [[nodiscard]] bool is_ready() const override { return !fetches() || has_landed(); }
  [[nodiscard]] bool has_a_result() const override { return fetches() && !is_finished_; }
  void finish(MPI_Status& /*status*/) override {
    if (!has_a_result()) return;
    complete_at_target();
    is_finished_ = true;
    --self().state.in_flight;
    const Side& side = call->receive;
    deliver(std::string_view{fetched_}.substr(
                0, static_cast<std::size_t>(side.count * side.type->size)),
            call, result_, 0);
  }

  void demand_all() {
    for (const auto& landing : landings) landing->demand();
  }
  [[nodiscard]] bool has_landed() const {
    return std::ranges::all_of(landings, [](const auto& one) { return one->moved.has_value(); });
  }
  void complete_at_target() {
    for (const auto& landing : landings) simulation().turn().follow(*landing->moved);
    if (landings.empty() && !std::exchange(is_applied_, true)) apply(0, call->target.count);
  }

  // Returns whether it has changed anything.
  bool apply(std::int64_t first, std::int64_t count) {
    const TypeMap& type = *call->target.type;
    const Stretch hull = hull_of(first, count);
    const auto owner = call->group->rank_of(call->peer);
    const auto address = address_ + first * type.extent;
    std::byte* place = simulation().globals.place_of(owner, hull.start) - (hull.start - address);
    const auto offset = static_cast<std::size_t>(first * type.size);
    const std::string found = pack(place, count, target_);
    std::string left = found;
    const auto operand =
        std::string_view{operand_}.substr(std::min(offset, operand_.size()), found.size());
    if (call->compared != 0 ? found == expected_ : op_ == MPI_REPLACE || !call->has(atomic)) {
      left.replace(0, operand.size(), operand);
    } else if (call->compared == 0 && op_ != MPI_NO_OP) {
      combine_elements(operand, left, target_, op_);
    }
    Rank& origin = simulation().rank(call.rank);
    if (left != found) {
      unpack(left, place, target_);
      origin.spins.note_effect();
    }
    simulation().look_at(origin, owner, hull);
    if (fetches()) fetched_.replace(offset, found.size(), found);
    simulation().history.add_effect(call, owner, address, found, left);
    if (!landings.empty())
      simulation().touch(is_in_shared_memory_ ? space_of_shared_memory : owner, hull,
                         left != found);
    return left != found || (call->has(writes_target) && call->compared == 0);
  }

  const Call call = self().state.call;
  std::vector<std::shared_ptr<Landing>> landings;

 private:
  calls::Data target_;
  calls::Data result_;
  MPI_Op op_;
  std::int64_t address_ = 0;
  std::string operand_;
  std::string expected_;
  std::string fetched_;
  bool is_in_shared_memory_ = false;
  bool is_applied_ = false;
  bool is_finished_ = false;
};

namespace {

class Done final : public Operation {
  [[nodiscard]] bool is_ready() const override { return true; }
};

// MPI makes only each element atomic.
void add_landings(Transfer& transfer, const OwnWindow& window, bool is_predefined) {
  constexpr std::int64_t most_apart = 4;
  const Form& form = *transfer.call.form;
  const auto count = form.target.count;
  const bool is_by_element = is_predefined && count <= most_apart;
  if (!is_by_element) {
    simulation().leave_out(
        "An atomic of more than 4 elements, or of a derived type, took effect all at once. MPI "
        "makes only each element atomic.");
  }
  for (std::int64_t first = 0; first < count; first += is_by_element ? 1 : count) {
    const auto landing = std::make_shared<Landing>(transfer, first, is_by_element ? 1 : count);
    landing->hull = transfer.hull_of(first, landing->count);
    for (auto other = window.transfers.rbegin();
         window.orders_atomics && other != window.transfers.rend(); ++other) {
      if ((*other)->call->peer != form.peer || !(*other)->call->has(atomic) || !form.has(atomic))
        continue;
      for (const auto& earlier : (*other)->landings) {
        if (earlier->hull.overlaps(landing->hull)) landing->after.push_back(earlier);
      }
      const Stretch* last = landing->after.empty() ? nullptr : &landing->after.back()->hull;
      if (last != nullptr && last->start <= landing->hull.start &&
          last->end() >= landing->hull.end())
        break;
    }
    transfer.landings.push_back(landing);
    simulation().start(landing);
  }
}

}  // namespace

void Landing::move() {
  for (const auto& earlier : std::exchange(after, {})) simulation().turn().follow(*earlier->moved);
  simulation().take(call.rank, Landed{call.number, transfer.apply(first, count)});
}

void start_transfer(calls::Intercepted& given) {
  OwnWindow& window = window_of(given.win);
  const Form& form = *self().state.call.form;
  std::shared_ptr<Operation> operation;
  if (given.given_peer != MPI_PROC_NULL) {
    require_member(window.shared->group, given.given_peer, "target_rank");
    if (!form.target.exists()) simulation().refuse("the datatype is null");
  }
  if (!form.target.portions.empty()) {
    const auto transfer = std::make_shared<Transfer>(given, window);
    if (simulation().ignores_races()) {
      simulation().leave_out(
          "Puts and gets whose races were passed over took effect at any time, but loads and "
          "stores only as early as they could.");
    }
    if (form.has(atomic) || simulation().ignores_races())
      add_landings(*transfer, window, given.target.described->is_predefined);
    window.transfers.push_back(transfer);
    ++self().state.in_flight;
    operation = transfer;
  }
  if (given.request != nullptr) conclude(given, operation ? operation : std::make_shared<Done>());
}

void complete_transfers(OwnWindow& window, int target, bool is_remote_too) {
  const auto is_due = [&](const auto& one) {
    return (target < 0 || one->call->peer == target) && (is_remote_too || one->fetches());
  };
  for (const auto& one : window.transfers) {
    if (is_due(one)) one->demand_all();
  }
  std::size_t landed = 0;
  const auto have_landed = [&] {
    const auto& all = window.transfers;
    while (landed < all.size() && (!is_due(all[landed]) || all[landed]->has_landed())) ++landed;
    return landed == all.size();
  };
  simulation().await({std::cref(have_landed)});
  for (const auto& one : window.transfers) {
    MPI_Status ignored{};
    if (!is_due(one)) continue;
    one->complete_at_target();
    one->finish(ignored);
    if (!one->fetches()) --self().state.in_flight;
  }
  std::erase_if(window.transfers, is_due);
}

}  // namespace heddle::mpi::standin
