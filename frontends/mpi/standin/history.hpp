// What has happened in an execution that is to be shown: each call, what each one-sided call found
// and left, and whose writes each has read.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/mpi/breach.hpp"

namespace heddle::mpi::standin {

class History {
 public:
  // Unless it `is_kept`, nothing is.
  void begin_execution(bool is_kept);
  [[nodiscard]] bool is_kept() const { return is_kept_; }

  // Gives its position.
  std::size_t add(const Call& call);
  void set_returned(std::size_t position, std::int64_t time);
  // A call has taken effect on these bytes of its target. They were `found`, and are `left`.
  void add_effect(const Call& call, std::int32_t owner, std::int64_t address,
                  std::string_view found, std::string_view left);
  void add_match(const Call& receive, const Call& send);

  [[nodiscard]] const std::vector<Call>& calls() const { return calls_; }
  [[nodiscard]] std::string remark_on(const Call& call) const;
  // If the breach is an access through a pointer that two calls had written, it says so.
  void explain(Breach& breach) const;

 private:
  struct Read {
    Call call;
    std::int32_t owner;
    std::int64_t address;
    std::string bytes;
    std::vector<const Call*> writers;  // Of each byte. Null for its first value.
  };
  struct Field {
    const Read* read = nullptr;
    std::size_t offset = 0;
  };

  template <class Number, class Test>
  [[nodiscard]] Field last_read(std::int32_t rank, Test test) const;

  bool is_kept_ = false;
  std::vector<Call> calls_;
  std::map<std::pair<std::int32_t, std::uint64_t>, std::string> remarks_;
  std::map<std::pair<std::int32_t, std::uint64_t>, Call> writes_;
  std::map<std::pair<std::int32_t, std::int64_t>, const Call*> writers_;  // By owner and address.
  std::vector<Read> reads_;
};

}  // namespace heddle::mpi::standin
