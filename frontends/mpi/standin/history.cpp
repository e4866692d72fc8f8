#include "frontends/mpi/standin/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace heddle::mpi::standin {
namespace {

constexpr std::size_t largest_followed = 256;  // In bytes.

template <class Number>
Number number_at(std::string_view bytes, std::size_t offset = 0) {
  Number number{};
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

// Empty unless it is one number.
std::string text_of(std::string_view bytes, const TypeMap& type) {
  constexpr std::int64_t smallest_address = 1 << 22;
  if (type.runs.size() != 1 || std::ssize(bytes) != type.runs.front().size) return "";
  const bool is_real = type.runs.front().family % 8 == 2;
  if (bytes.size() == 4) {
    return is_real ? fmt::format("{}", number_at<float>(bytes))
                   : fmt::format("{}", number_at<std::int32_t>(bytes));
  }
  if (bytes.size() != 8) return "";
  if (is_real) return fmt::format("{}", number_at<double>(bytes));
  const auto number = number_at<std::int64_t>(bytes);
  return number < smallest_address ? fmt::format("{}", number) : fmt::format("{:#x}", number);
}

}  // namespace

void History::begin_execution(bool is_kept) {
  if (is_kept_) *this = {};
  is_kept_ = is_kept;
}

std::size_t History::add(const Call& call) {
  if (!is_kept_ || call->role >= Role::load) return 0;
  calls_.push_back(call);
  return calls_.size() - 1;
}

void History::set_returned(std::size_t position, std::int64_t time) {
  if (is_kept_) calls_[position].returned = time;
}

void History::add_effect(const Call& call, std::int32_t owner, std::int64_t address,
                         std::string_view found, std::string_view left) {
  if (!is_kept_ || found.size() > largest_followed) return;
  const auto before = text_of(found, *call->target.type);
  const auto after = text_of(left, *call->target.type);
  auto& remark = remarks_[{call.rank, call.number}];
  if (!before.empty()) {
    remark += remark.empty() ? ": " : ", ";
    remark += found == left ? before : fmt::format("{} -> {}", before, after);
  }
  if (!call->target.type->is_solid()) return;
  Read read{call, owner, address, std::string{found}, {}};
  const bool writes = call->has(writes_target) && (call->compared == 0 || found != left);
  for (std::int64_t at = address; at < address + std::ssize(found); ++at) {
    auto& writer = writers_[{owner, at}];
    read.writers.push_back(writer);
    if (writes) writer = &writes_.try_emplace({call.rank, call.number}, call).first->second;
  }
  if (call->receive.exists()) reads_.push_back(std::move(read));
}

void History::add_match(const Call& receive, const Call& send) {
  if (is_kept_ && receive->source == any_rank)
    remarks_[{receive.rank, receive.number}] = fmt::format(": rank {}", send.rank);
}

std::string History::remark_on(const Call& call) const {
  const auto found = remarks_.find({call.rank, call.number});
  return found == remarks_.end() || call->role >= Role::load ? "" : found->second;
}

template <class Number, class Test>
History::Field History::last_read(std::int32_t rank, Test test) const {
  for (auto read = reads_.rbegin(); read != reads_.rend(); ++read) {
    for (std::size_t at = 0; read->call.rank == rank && at + sizeof(Number) <= read->bytes.size();
         at += sizeof(Number)) {
      if (test(*read, read->address + static_cast<std::int64_t>(at),
               number_at<Number>(read->bytes, at)))
        return {&*read, at};
    }
  }
  return {};
}

// The halves may have been copied since they were torn, so each is followed back for as long as one
// rank has read both and written both.
void History::explain(Breach& breach) const {
  constexpr std::int64_t largest_node = 4096;
  constexpr std::int64_t widest_pointer = 8;
  const Call stray = breach.calls.front();
  if (!breach.target || breach.target->size != unknown) return;
  std::int32_t reader = stray.rank;
  std::int64_t before = stray.time;
  std::vector<Call> chain;
  for (;;) {
    const Field address = last_read<std::int64_t>(reader, [&](const Read& read, auto, auto value) {
      return read.call.time < before && value != 0 && value <= stray.operand &&
             stray.operand - value < largest_node;
    });
    if (address.read == nullptr) break;
    const auto place = address.read->address + static_cast<std::int64_t>(address.offset);
    const Field rank = last_read<std::int32_t>(reader, [&](const Read& read, auto at, auto value) {
      return read.call.time < before && read.owner == address.read->owner && value == stray->peer &&
             (at == place - widest_pointer || at == place + widest_pointer);
    });
    if (rank.read == nullptr) break;
    const Call* of_address = address.read->writers[address.offset];
    const Call* of_rank = rank.read->writers[rank.offset];
    if (of_address == nullptr || of_rank == nullptr || of_address == of_rank) break;
    chain = {*of_rank, *of_address, address.read->call};
    if (of_address->rank != of_rank->rank) break;
    reader = of_rank->rank;
    before = std::min(of_rank->time, of_address->time);
  }
  if (chain.empty()) return;
  breach.what += fmt::format(
      ". The pointer was half written: its rank came from {} and its address from {}, and {} read "
      "the two together",
      describe(chain[0]), describe(chain[1]), describe(chain[2]));
  breach.calls.insert(breach.calls.end(), chain.begin(), chain.end());
}

}  // namespace heddle::mpi::standin
