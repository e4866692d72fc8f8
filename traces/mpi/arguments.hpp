// A recorded call as the argument of an operation. docs/watching.md has its fields.
#pragma once

#include <optional>

#include "core/value_pool.hpp"
#include "traces/mpi/job.hpp"

namespace heddle::mpi {

// Which collective call of the job it is a part of.
struct Meeting {
  std::int64_t number = 0;
  std::int64_t skipped_by = 0;  // Members that finished without making it.
};

Value argument_of(const Job& job, std::int32_t rank, const Call& call,
                  std::optional<Meeting> meeting, ValuePool& pool);

}  // namespace heddle::mpi
