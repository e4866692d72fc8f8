// Collective calls. Each member leaves what it sends when it makes the call, and takes what it
// receives when that ends.
#include <algorithm>

#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {
namespace {

std::shared_ptr<Collective> enter(Communicator& communicator, int member) {
  const auto number = communicator[member].collectives++;
  auto& open = communicator.open[number];
  if (!open)
    open = std::make_shared<Collective>(
        Collective{std::vector<Collective::Member>(communicator.ranks.size())});
  auto collective = open;
  collective->members[static_cast<std::size_t>(member)] = {self().state.call,
                                                           simulation().turn().number()};
  if (++collective->made == collective->members.size()) communicator.open.erase(number);
  self().spins.note_effect();
  return collective;
}

class Share final : public Operation {
 public:
  Share(const calls::Intercepted& given, const OwnCommunicator& own)
      : collective_{enter(*own.shared, own.member)}, data_{given.receive}, op_{given.op} {
    const Side& side = call_->send;
    auto& sent = collective_->members[static_cast<std::size_t>(own.member)].sent;
    const int portions = !side.exists() ? 0 : side.spread == Spread::one ? 1 : call_->members;
    for (int peer = 0; peer < portions; ++peer) {
      const Portion portion = side.portion_for(peer);
      const auto address =
          call_.send + static_cast<std::int64_t>(portion.first) * side.type->extent;
      sent.push_back(pack(reinterpret_cast<const void*>(address),
                          static_cast<std::int64_t>(portion.count), given.send));
    }
  }

  // Members that disagree are left to the judge, which needs them all.
  [[nodiscard]] bool is_ready() const override {
    if (collective_->made == collective_->members.size()) return true;
    for (int n = 0; n < call_->members; ++n) {
      const Call& other = member(n).call;
      if (waits_for(n) && (!other.form || other->name != call_->name || other->peer != call_->peer))
        return false;
    }
    return true;
  }

  void finish(MPI_Status& /*status*/) override {
    std::optional<std::string> total;
    for (int n = 0; n < call_->members; ++n) {
      if (waits_for(n)) simulation().turn().follow(member(n).move);
      const auto& sent = member(n).sent;
      if (!call_->hears_from(n) || sent.empty()) continue;
      const Portion room = call_->receive.portion_for(n);
      auto bytes = sent[sent.size() == 1 ? 0 : static_cast<std::size_t>(call_->member)].substr(
          0, static_cast<std::size_t>(room.count * call_->receive.type->size));
      if (op_ == MPI_OP_NULL) {
        deliver(bytes, call_, data_, room.first);
        continue;
      }
      if (total) combine(*total, bytes, data_, op_);
      total = std::move(bytes);
    }
    if (total) deliver(*total, call_, data_, 0);
  }

 private:
  [[nodiscard]] const Collective::Member& member(int n) const {
    return collective_->members[static_cast<std::size_t>(n)];
  }
  [[nodiscard]] bool waits_for(int n) const {
    return (!simulation().buffers() && call_->may_synchronise()) || call_->hears_from(n);
  }

  Call call_ = self().state.call;
  std::shared_ptr<Collective> collective_;
  calls::Data data_;
  MPI_Op op_;
};

}  // namespace

void make_collective_call(calls::Intercepted& call) {
  const OwnCommunicator& own = communicator_of(call.comm);
  if (call.shape.pattern == Pattern::unknown) simulation().lack(call.name());
  if (call.shape.pattern == Pattern::root || call.shape.peer != unknown)
    require_member(*own.shared, call.shape.peer, "root");
  conclude(call, std::make_shared<Share>(call, own));
}

std::shared_ptr<Collective> meet(Communicator& communicator, int member,
                                 std::array<std::int64_t, 3> words) {
  auto collective = enter(communicator, member);
  collective->members[static_cast<std::size_t>(member)].words = words;
  simulation().await({[&] { return collective->made == collective->members.size(); }});
  for (const auto& other : collective->members) simulation().turn().follow(other.move);
  return collective;
}

}  // namespace heddle::mpi::standin
