#include "frontends/mpi/calls/intercepted.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace heddle::mpi::calls {
namespace {

bool is_truncation(int code) {
  int error_class = MPI_ERR_UNKNOWN;
  PMPI_Error_class(code, &error_class);
  return error_class == MPI_ERR_TRUNCATE;
}

record::Outcome outcome_of(const MPI_Status& status) {
  MPI_Count bytes = 0;
  PMPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  return {status.MPI_SOURCE < 0 ? unknown : status.MPI_SOURCE, status.MPI_TAG, bytes};
}

// MPI may give one handle for all requests that are complete from the start. This gives one of its
// own in place of that, so that a wait says which it is for.
void make_distinct(MPI_Request& handle) {
  int is_complete = 0;
  MPI_Status status{};
  HEDDLE_LIBRARY(Request_get_status)(handle, &is_complete, &status);
  if (is_complete == 0) return;
  HEDDLE_LIBRARY(Wait)(&handle, MPI_STATUS_IGNORE);
  PMPI_Grequest_start(
      [](void* kept, MPI_Status* asked) {
        *asked = *static_cast<MPI_Status*>(kept);
        return asked->MPI_ERROR = MPI_SUCCESS;
      },
      [](void* kept) {
        delete static_cast<MPI_Status*>(kept);
        return MPI_SUCCESS;
      },
      [](void* /*kept*/, int /*is_complete*/) { return MPI_SUCCESS; }, new MPI_Status{status},
      &handle);
  PMPI_Grequest_complete(handle);
}

}  // namespace

Intercepted::Intercepted(const char* name, Role role, const void* return_address)
    : outer_{std::exchange(thread_.call, this)}, return_address_{return_address} {
  ++thread_.depth;
  shape.name = static_cast<std::uint64_t>(address_of(name));
  shape.role = role;
  shape.peer = shape.source = unknown;
}

Intercepted::~Intercepted() {
  if (lock_) lock_.unlock();
  thread_.call = outer_;
  --thread_.depth;
}

bool Intercepted::is_recorded() {
  if (state_ != State::undecided) return state_ != State::ignored;
  state_ = State::ignored;
  if (!recorder_.is_open()) return false;
  lock_.lock();
  const auto caller = recorder_.caller_at(return_address_);
  if (caller.is_mpi_itself) {
    lock_.unlock();
    return false;
  }
  shape.site = caller.address;
  set(from_fortran, caller.is_fortran);
  state_ = State::described;
  return true;
}

bool Intercepted::on(MPI_Comm communicator) {
  comm = communicator;
  if (!is_recorded()) return false;
  if (const auto known = recorder_.communicators.find(comm); known != recorder_.communicators.end())
    group_ = known->second;
  shape.communicator = group_.id;
  return true;
}

bool Intercepted::among(MPI_Comm communicator, Pattern pattern, int root) {
  if (!on(communicator) || group_.id == 0) return false;
  if (pattern != Pattern::barrier && (pattern == Pattern::unknown || group_.is_between_groups)) {
    recorder_.note_unfollowed(
        record::Unfollowed::arguments,
        std::string{name()} + (group_.is_between_groups ? " between two groups" : ""));
  }
  if (group_.is_between_groups) return false;
  shape.pattern = pattern;
  shape.peer = root;
  return true;
}

bool Intercepted::on_window(MPI_Win window) {
  win = window;
  if (!is_recorded()) return false;
  const auto known = recorder_.windows.find(win);
  if (known == recorder_.windows.end()) return false;
  group_ = known->second.communicator;
  shape.communicator = group_.id;
  shape.window = known->second.id;
  return true;
}

void Intercepted::gives(MPI_Request* handle) {
  request = handle;
  set(gives_request);
}

void Intercepted::name_peer(int peer) {
  given_peer = peer;
  shape.peer = peer < 0 ? no_rank : peer;
}

void Intercepted::name_source(int source, int tag) {
  given_source = source;
  shape.source = source == MPI_ANY_SOURCE ? any_rank : source < 0 ? no_rank : source;
  called.operand = tag == MPI_ANY_TAG ? any_tag : tag;
  if (source >= 0 && tag != MPI_ANY_TAG) called.outcome = {source, tag};
}

void Intercepted::name_op(MPI_Op handle) {
#define HEDDLE_NAMED(op) \
  std::pair { op, #op }
  static const std::array known{
      HEDDLE_NAMED(MPI_SUM),   HEDDLE_NAMED(MPI_MAX),    HEDDLE_NAMED(MPI_MIN),
      HEDDLE_NAMED(MPI_PROD),  HEDDLE_NAMED(MPI_LAND),   HEDDLE_NAMED(MPI_BAND),
      HEDDLE_NAMED(MPI_LOR),   HEDDLE_NAMED(MPI_BOR),    HEDDLE_NAMED(MPI_LXOR),
      HEDDLE_NAMED(MPI_BXOR),  HEDDLE_NAMED(MPI_MAXLOC), HEDDLE_NAMED(MPI_MINLOC),
      HEDDLE_NAMED(MPI_NO_OP), HEDDLE_NAMED(MPI_REPLACE)};
  op = handle;
  const auto* found = std::ranges::find_if(known, [&](const auto& one) { return one.first == op; });
  shape.reduction =
      static_cast<std::uint64_t>(address_of(found == known.end() ? "its own op" : found->second));
}

bool Intercepted::describe_side(record::Side& side, Spread spread, const Data& data,
                                std::int64_t first_item) {
  if (data.buffer == MPI_IN_PLACE || data.type == MPI_DATATYPE_NULL || data.type == MPI_Datatype{})
    return false;
  Data& kept = (&side == &shape.send ? send : &side == &shape.receive ? receive : target) = data;
  kept.described = describe(data.type);
  const DescribedType& type = *kept.described;
  side.names = static_cast<std::uint64_t>(address_of(data.names));
  side.spread = spread;
  side.datatype = type.record.id;
  if (data.buffer == nullptr) return true;
  (&side == &shape.send ? called.send : called.receive) = address_of(data.buffer);
  const auto memory =
      recorder_.memory_at(data.buffer, first_item * type.record.extent + type.record.hull.start);
  side.storage = memory.storage;
  side.block = memory.block;
  if (&side == &shape.send) can_be_compared = memory.can_be_compared;
  return true;
}

void Intercepted::add(record::Side& side, Spread spread, const Data& data, std::int64_t count) {
  if (describe_side(side, spread, data, 0)) side.count = count;
}

void Intercepted::add(record::Side& side, const Data& data, const int* counts,
                      const int* displacements) {
  constexpr int none = std::numeric_limits<int>::max();
  if (counts == nullptr || displacements == nullptr) return;
  const auto peers = static_cast<std::size_t>(members());
  int first = none;
  for (std::size_t peer = 0; peer < peers; ++peer) {
    if (counts[peer] > 0) first = std::min(first, displacements[peer]);
  }
  if (describe_side(side, Spread::varying, data, first == none ? 0 : first))
    tail.append(bytes_of(counts, peers)).append(bytes_of(displacements, peers));
}

void Intercepted::send_in_place(std::int64_t first) {
  if (shape.send.spread == Spread::absent) return;
  shape.send.is_in_place = true;
  called.send += first * send.described->record.extent;
  if (first != 0) shape.send.storage = record::Side::elsewhere;
}

void Intercepted::begin() {
  if (!is_recorded()) return;
  if (!lock_) lock_.lock();
  recorder_.flush(thread_);
  called.time = recorder_.before_record();
  called.thread = recorder_.number_of(thread_);
  if (thread_.followed_scopes == 0 && recorder_.is_instrumented) {
    recorder_.note_unfollowed(
        record::Unfollowed::order_of_threads,
        "calls from threads that neither pthread_create nor GCC's OpenMP set to work");
  }
  std::tie(number_, position_) = recorder_.add_call(*this);
  const bool moves_data = shape.role == Role::message || shape.role == Role::collective;
  if (request != nullptr || shape.role == Role::access || (moves_data && recorder_.has_threads))
    lend_buffers();
  state_ = State::begun;
  lock_.unlock();
}

void Intercepted::lend_buffers() {
  constexpr std::int64_t most_pieces_compared = 1 << 16;
  const auto* numbers = reinterpret_cast<const int*>(tail.data());
  const auto lend = [&](const record::Side& side, const Data& data, std::int64_t address) {
    if (side.spread == Spread::absent) return;
    std::int64_t first = 0;
    std::int64_t end = side.count * (side.spread == Spread::each ? members() : 1);
    for (std::int32_t peer = 0; side.spread == Spread::varying && peer < members(); ++peer) {
      first = std::min<std::int64_t>(first, numbers[members() + peer]);
      end = std::max(end, std::int64_t{numbers[members() + peer]} + numbers[peer]);
    }
    if (side.spread == Spread::varying) numbers += std::ptrdiff_t{2} * members();
    const auto& type = data.described;
    const auto [lead, span] = type->record.hull;
    const auto [low, high] =
        std::minmax({first * type->record.extent, (end - 1) * type->record.extent});
    if (end <= first || span == 0) return;
    LentBuffer buffer{number_, {address + low + lead, high - low + span}, {}, address, end};
    const bool fits =
        side.storage != record::Side::heap ||
        (buffer.hull.start >= side.block.start && buffer.hull.end() <= side.block.end());
    if (&side == &shape.send && address == called.send && can_be_compared && fits &&
        is_instant(shape.role, shape.traits) && !side.is_in_place &&
        side.spread != Spread::varying &&
        (type->is_solid() || end * std::ssize(type->covers) <= most_pieces_compared)) {
      buffer.type = type;
    }
    recorder_.lend(lent_.emplace_back(std::move(buffer)));
  };
  if (shape.send.spread != Spread::absent && shape.receive.spread != Spread::absent)
    lent_.reserve(3);
  lend(shape.send, send, called.send);
  lend(shape.receive, receive, called.receive);
  if (shape.compared != 0) lend(shape.send, send, shape.compared);
}

void Intercepted::end(int code) {
  if (state_ != State::begun) return;
  lock_.lock();
  const bool is_undone = code != MPI_SUCCESS && shape.role == Role::message && !is_truncation(code);
  if (is_undone) recorder_.set_outcome(position_, {record::Outcome::undone});
  if (status != nullptr && !is_undone) report(*status);
  if (request != nullptr && code == MPI_SUCCESS) keep_request();
  take_back_buffers();
  if (!is_instant(shape.role, shape.traits)) {
    const auto time = recorder_.now();
    recorder_.set_returned(position_, time);
    if (!is_undone) recorder_.add(record::Returned{time, called.thread});
  }
  lock_.unlock();
}

void Intercepted::keep_request() {
  if (!is_persistent && recorder_.requests.contains(*request)) make_distinct(*request);
  recorder_.requests[*request] = {number_,
                                  position_,
                                  shape.role == Role::message && shape.peer == unknown,
                                  false,
                                  shape.window,
                                  shape.peer,
                                  std::exchange(lent_, {})};
}

// An access leaves its buffers with its window, and a call that completes accesses takes them.
void Intercepted::take_back_buffers() {
  const auto window = recorder_.windows.find(win);
  if (shape.role == Role::access && window != recorder_.windows.end()) {
    for (auto& buffer : lent_) window->second.lent.emplace(shape.peer, std::move(buffer));
    return;
  }
  for (const auto& buffer : lent_) recorder_.take_back(buffer);
  constexpr std::array completing{Role::fence, Role::unlock, Role::flush, Role::flush_local,
                                  Role::complete};
  if (window == recorder_.windows.end() || std::ranges::count(completing, shape.role) == 0) return;
  auto& lent = window->second.lent;
  const auto [first, last] =
      shape.peer >= 0 ? lent.equal_range(shape.peer) : std::pair{lent.begin(), lent.end()};
  for (auto one = first; one != last; ++one) recorder_.take_back(one->second);
  lent.erase(first, last);
  for (auto one = recorder_.requests.begin();
       window->second.has_requests && one != recorder_.requests.end(); ++one) {
    auto& other = one->second;
    if (other.window != shape.window || (shape.peer >= 0 && other.target != shape.peer)) continue;
    for (const auto& buffer : std::exchange(other.lent, {})) recorder_.take_back(buffer);
  }
}

void Intercepted::set_outcome(record::Outcome outcome) {
  called.outcome = outcome;
  if (state_ != State::begun) return;
  const std::lock_guard lock{recorder_.mutex};
  recorder_.set_outcome(position_, outcome);
}

void Intercepted::report(const MPI_Status& met) { set_outcome(outcome_of(met)); }

void Intercepted::complete(MPI_Request handle, const MPI_Status& met) {
  if (state_ != State::begun) return;
  const std::lock_guard lock{recorder_.mutex};
  const auto found = recorder_.requests.extract(handle);
  if (!found) return;
  const Recorder::Request& done = found.mapped();
  int was_cancelled = 0;
  if (done.is_cancelled) PMPI_Test_cancelled(&met, &was_cancelled);
  if (was_cancelled != 0) {
    recorder_.set_outcome(done.position, {record::Outcome::undone});
  } else if (done.receives) {
    recorder_.set_outcome(done.position, outcome_of(met));
  }
  for (const auto& buffer : done.lent) recorder_.take_back(buffer);
  recorder_.add(record::Completed{recorder_.now(), done.call, called.thread});
}

}  // namespace heddle::mpi::calls
