#include "model/machine.hpp"

namespace heddle::model {

std::vector<MachineKind> gpu_machines() { return {}; }

}  // namespace heddle::model
