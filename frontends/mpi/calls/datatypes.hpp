// Describes MPI's datatypes. The caller holds the recorder's mutex.
#pragma once

#include <mpi.h>

#include <memory>
#include <string>
#include <vector>

#include "core/mpi/records.hpp"

namespace heddle::mpi::calls {

struct DescribedType {
  record::Datatype record;
  std::string tail{};
  std::vector<Stretch> covers{};
  bool is_predefined = false;

  [[nodiscard]] bool is_solid() const {
    return record.size == record.extent && record.size == record.hull.size;
  }
};

const std::shared_ptr<const DescribedType>& describe(MPI_Datatype type);

// Its handle may come back as another type's.
void forget(MPI_Datatype type);

}  // namespace heddle::mpi::calls
