// What one rank sends or receives in an MPI call, as a watched trace has it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "heddle/value.hpp"

namespace heddle::mpi {

// A count times an extent may not fit in 64 bits.
__extension__ using Wide = __int128;

std::string spelled(Wide number);

// Items of the side's type, from the start of its buffer.
struct Portion {
  std::int64_t peer = 0;
  Wide first = 0;
  Wide count = 0;
};

// In bytes, from the start of the buffer.
struct Reach {
  Wide start = 0;
  Wide end = 0;
};

class Side {
 public:
  // `call` is an operation's argument, and `which` is "send" or "receive".
  Side(Value call, const char* which)
      : call_{call}, side_{call.field(which)}, type_{side_.field("type")} {}

  [[nodiscard]] bool exists() const { return !side_.is_absent(); }
  [[nodiscard]] bool varies() const { return !side_.field("counts").is_absent(); }
  [[nodiscard]] Value type(const char* field) const { return type_.field(field); }
  [[nodiscard]] Value block() const { return side_.field("block"); }

  // The standard's names of its arguments.
  [[nodiscard]] std::string buffer_name() const { return name(0); }
  [[nodiscard]] std::string count_name() const { return name(1); }
  [[nodiscard]] std::string type_name() const { return name(2); }
  [[nodiscard]] std::string displs_name() const { return name(3); }
  // "displs(3)" in Fortran, or "displs[2]" in C. A single count stays as it is.
  [[nodiscard]] std::string entry(const std::string& array, std::int64_t peer) const;
  // What a portion ends at: "displs[2] + sendcounts[2]" or "3 x sendcount".
  [[nodiscard]] std::string end_of(const Portion& portion) const;

  [[nodiscard]] Wide count_for(std::int64_t peer) const;
  // Those that are not empty.
  [[nodiscard]] std::vector<Portion> portions() const;
  [[nodiscard]] Reach reach_of(const Portion& portion) const;

  // "2,288 reals", or of a derived type, "30 items of 77 floats".
  [[nodiscard]] std::string amount(Wide count) const;
  // Whether it is a predefined type, or as good as one.
  [[nodiscard]] bool is_plain() const;

 private:
  [[nodiscard]] std::string name(std::size_t n) const {
    return std::string{side_.field("names")[n].text()};
  }

  Value call_, side_, type_;
};

enum class Agreement : std::uint8_t { agree, counts_differ, types_differ };

// Compares the type signatures of so many items of each. What cannot be known agrees.
Agreement compare(const Side& a, Wide count_of_a, const Side& b, Wide count_of_b);

}  // namespace heddle::mpi
