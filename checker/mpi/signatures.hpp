// The type signatures of what calls send and receive: how they compare, and how they are worded.
#pragma once

#include <cstdint>
#include <string>

#include "core/mpi/call.hpp"

namespace heddle::mpi {

std::string spelled(Wide number);

// "displs(3)" in Fortran, or "displs[2]" in C. A single count stays as it is.
std::string entry_of(const Form& form, const Side& side, const std::string& array,
                     std::int64_t peer);
// What a portion ends at: "displs[2] + sendcounts[2]" or "3 x sendcount".
std::string end_of(const Form& form, const Side& side, const Portion& portion);
// "2,288 reals", or of a derived type, "30 x {1 int, 77 floats}".
std::string amount_of(const TypeMap& type, Wide count);
// Whether it is a predefined type, or as good as one.
bool is_plain(const TypeMap& type);

enum class Agreement : std::uint8_t { agree, sends_less, sends_more, types_differ };

// Of so many items of each. What cannot be known agrees.
Agreement compare(const TypeMap& sent, Wide count_sent, const TypeMap& received,
                  Wide count_received);

}  // namespace heddle::mpi
