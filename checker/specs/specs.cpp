#include "checker/specs/specs.hpp"

namespace heddle {

std::vector<KnownSpec> standard_specs() {
  return {
      register_spec(), multi_register_spec(), kv_spec(),    map_spec(),   counter_spec(),
      mutex_spec(),    rwlock_spec(),         queue_spec(), stack_spec(), set_spec(),
      list_spec(),
  };
}

}  // namespace heddle
