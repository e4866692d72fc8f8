#include "model/machine.hpp"

namespace heddle::model {

std::vector<MachineKind> rdma_machines() { return {}; }

}  // namespace heddle::model
