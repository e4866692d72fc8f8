#include "packed.hpp"

namespace rma_list {

HEDDLE_REGISTER(variant<Packed>("packed", "One-word pointers: link, flush, then compare-and-swap.",
                                Expect::holds, Expect::holds));

}  // namespace rma_list
