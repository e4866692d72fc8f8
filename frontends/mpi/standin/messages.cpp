// Point-to-point messages. A receive takes the first that has arrived and fits. They arrive at
// once, unless their receiver uses MPI_ANY_SOURCE: then the search chooses the order.
#include <algorithm>

#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {

using Lesson = Simulation::Lesson;

class Send final : public Helper, public std::enable_shared_from_this<Send> {
 public:
  Send(Communicator& communicator, std::string bytes)
      : communicator{communicator}, bytes{std::move(bytes)} {}

  // Two that one receive could take do not overtake each other.
  [[nodiscard]] bool is_enabled() const override { return !after || after->moved; }
  void move() override;

  [[nodiscard]] bool fits(int source, std::int64_t tag) const {
    return (source == any_rank || source == call->member) && (tag == any_tag || tag == call.tag);
  }
  void describe_in(MPI_Status& status) const {
    simulation().turn().follow(*moved);
    set_status(status, call->member, call.tag, std::ssize(bytes));
  }

  Communicator& communicator;
  std::string bytes;
  std::shared_ptr<Send> after;
  std::optional<MoveId> posted;  // Its receive, once it has one.
};

class Receive {
 public:
  void take(std::shared_ptr<Send> message) {
    send = std::move(message);
    send->posted = started;
    simulation().history.add_match(call, send->call);
    simulation().take(
        call.rank,
        Resolved{call.number, {send->call->member, send->call.tag, std::ssize(send->bytes)}});
  }

  Call call;
  calls::Data data;
  MoveId started = 0;
  std::shared_ptr<Send> send{};
};

namespace {

template <class Items, class Test>
typename Items::value_type take_first(Items& items, Test test) {
  const auto found = std::ranges::find_if(items, test);
  if (found == items.end()) return nullptr;
  auto item = std::move(*found);
  items.erase(found);
  return item;
}

void arrive(const std::shared_ptr<Send>& send) {
  auto& queues = send->communicator[send->call->peer];
  const auto receive = take_first(queues.posted, [&](const auto& one) {
    return send->fits(one->call->source, one->call.operand);
  });
  receive ? receive->take(send) : queues.arrived.push_back(send);
}

void note_wildcards(int source, std::int64_t tag) {
  if (source == any_rank) simulation().learn(Lesson::any_source, self().number);
  if (tag == any_tag) simulation().learn(Lesson::any_tag, self().number);
}

class Exchange final : public Operation {
 public:
  Exchange(calls::Intercepted& given, const OwnCommunicator& own)
      : communicator_{own.shared}, member_{own.member} {
    const Call& call = self().state.call;
    if (given.given_source != MPI_PROC_NULL) note_wildcards(call->source, call.operand);
    if (given.given_peer != MPI_PROC_NULL) send(call, given);
    if (given.given_source == MPI_PROC_NULL) return;
    if (call->source != any_rank) require_member(*communicator_, given.given_source, "source");
    if (!call->receive.exists()) simulation().refuse("the datatype is null");
    receive_ =
        std::make_shared<Receive>(Receive{call, given.receive, simulation().turn().number()});
    auto& queues = (*communicator_)[member_];
    auto message = take_first(
        queues.arrived, [&](const auto& one) { return one->fits(call->source, call.operand); });
    message ? receive_->take(std::move(message)) : queues.posted.push_back(receive_);
  }

  [[nodiscard]] bool is_ready() const override {
    return (!waits_for_receive_ || send_->posted) && (!receive_ || receive_->send);
  }
  [[nodiscard]] bool has_a_result() const override { return receive_ != nullptr; }

  void finish(MPI_Status& status) override {
    set_status(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    PMPI_Status_set_cancelled(&status, is_cancelled_ ? 1 : 0);
    if (waits_for_receive_) {
      simulation().turn().follow(*send_->posted);
      simulation().turn().follow(*send_->moved);
    }
    if (!receive_) return;
    const Side& side = receive_->call->receive;
    receive_->send->describe_in(status);
    if (std::ssize(receive_->send->bytes) > side.count * side.type->size)
      simulation().refuse("the message is longer than the buffer");
    deliver(receive_->send->bytes, receive_->call, receive_->data, 0);
  }

  void cancel() override {
    if (!receive_ || receive_->send) return;
    std::erase((*communicator_)[member_].posted, receive_);
    simulation().take(self().number, Resolved{receive_->call.number, {record::Outcome::undone}});
    receive_.reset();
    is_cancelled_ = true;
  }

 private:
  void send(const Call& call, const calls::Intercepted& given) {
    require_member(*communicator_, given.given_peer, "dest");
    if (call.tag < 0) simulation().refuse("the tag is negative");
    if (!call->send.exists()) simulation().refuse("the datatype is null");
    send_ = std::make_shared<Send>(*communicator_,
                                   pack(given.send.buffer, call->send.count, given.send));
    waits_for_receive_ =
        call->has(synchronous) || (!call->has(buffered) && !simulation().buffers());
    const auto receiver = call->group->rank_of(call->peer);
    if (!simulation().knows(Lesson::any_source, receiver)) {
      send_->call = call;
      send_->moved = simulation().turn().number();
      return arrive(send_);
    }
    auto& latest = (*communicator_)[call->peer].latest;
    const auto tag = simulation().knows(Lesson::any_tag, receiver) ? any_tag : call.tag;
    send_->after = std::exchange(latest[{member_, tag}], send_);
    simulation().start(send_);
  }

  std::shared_ptr<Communicator> communicator_;
  int member_;
  std::shared_ptr<Send> send_;
  std::shared_ptr<Receive> receive_;
  bool waits_for_receive_ = false;
  bool is_cancelled_ = false;
};

// Gives the message that a receive would take now, or null.
std::function<const Send*()> finder_of(int source, int tag, MPI_Comm comm) {
  const OwnCommunicator& own = communicator_of(comm);
  if (source != MPI_ANY_SOURCE) require_member(*own.shared, source, "source");
  source = source == MPI_ANY_SOURCE ? any_rank : source;
  tag = tag == MPI_ANY_TAG ? any_tag : tag;
  note_wildcards(source, tag);
  return [source, tag, shared = own.shared, member = own.member]() -> const Send* {
    const auto& arrived = (*shared)[member].arrived;
    const auto found =
        std::ranges::find_if(arrived, [&](const auto& one) { return one->fits(source, tag); });
    return found == arrived.end() ? nullptr : found->get();
  };
}

}  // namespace

void Send::move() {
  if (after) simulation().turn().follow(*std::exchange(after, nullptr)->moved);
  simulation().touch(space_of_messages - call->group->rank_of(call->peer),
                     {static_cast<std::int64_t>(call->group->id >> 44U), 1}, true);
  arrive(shared_from_this());
}

void exchange_messages(calls::Intercepted& call) {
  self().spins.note_effect();
  conclude(call, std::make_shared<Exchange>(call, communicator_of(call.comm)));
}

HEDDLE_STANDS_IN(Probe)(int source, int tag, MPI_Comm comm, MPI_Status* status)->int {
  const auto number = described_call().number();
  set_status(*status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
  if (source == MPI_PROC_NULL) return MPI_SUCCESS;
  const auto find = finder_of(source, tag, comm);
  simulation().await({[&] { return find() != nullptr; }});
  find()->describe_in(*status);
  simulation().take(self().number, Resolved{number, {status->MPI_SOURCE, status->MPI_TAG}});
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Iprobe)(int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status)->int {
  *flag = 1;
  set_status(*status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
  if (source == MPI_PROC_NULL) return MPI_SUCCESS;
  const auto find = finder_of(source, tag, comm);
  *flag = simulation().test(1, [find](std::uint32_t) { return find() != nullptr; }) ? 1 : 0;
  if (*flag != 0) find()->describe_in(*status);
  return MPI_SUCCESS;
}

}  // namespace heddle::mpi::standin
