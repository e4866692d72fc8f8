#include "base/process.hpp"
#include "cli/command.hpp"
#include "frontends/native/compiler.hpp"

namespace heddle::cli {
namespace {

// The compiler has said what is wrong.
void run_build(const Arguments& arguments, Output& output) {
  Process compiler{native::instrumented(arguments.operands), {}};
  compiler.await({});
  if (!compiler.stop().succeeded()) output.count(Verdict::error);
}

}  // namespace

Command build_command() {
  return {"build",         "Run a compiler's command, with what heddle needs to run the result",
          "-- COMMAND...", {},
          run_build,       false};
}

}  // namespace heddle::cli
