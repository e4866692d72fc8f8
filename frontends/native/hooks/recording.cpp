// heddle/record.h. Under heddle the operations go into its trace, whatever folder the program
// names.
#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {

HEDDLE_HOOK(int, heddle_record_open, const char* folder, int rank) {
  return is_modelled() || hooks.round != nullptr ? 0 : open_recording(folder, rank);
}

int open_recording(const char* folder, int rank) { return next_heddle_record_open()(folder, rank); }

HEDDLE_HOOK(void, heddle_record_call, const char* op, const char* key, const char* arg) {
  if (!is_modelled()) return next_heddle_record_call()(op, key, arg);
  ask({Call::record_call}, op, key, arg);
}

HEDDLE_HOOK(void, heddle_record_return, const char* result) {
  if (!is_modelled()) return next_heddle_record_return()(result);
  ask({Call::record_return}, result);
}

}  // namespace heddle::native
