# Run on every build. OUT changes, and is compiled again, only when the commit does.
execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12
  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(CONFIGURE OUTPUT ${OUT} CONTENT [[
#include "base/build.hpp"
const char* heddle::build_version() { return "@VERSION@"; }
const char* heddle::build_commit() { return "@commit@"; }
]] @ONLY)
