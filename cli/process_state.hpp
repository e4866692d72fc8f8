// What heddle needs of its own process, however cron, a daemon or a scheduler has started it.
#pragma once

namespace heddle::cli {

// Gives each standard stream that is closed /dev/null, so that no file takes its number. Makes
// children waitable, and a write past `ulimit -f` an error in place of a signal.
void prepare_process();

// Only where `main` is heddle's own. Unblocks all signals, and makes a shortage that nothing can
// catch an inconclusive result in place of an abort.
void own_process(bool prints_json);

}  // namespace heddle::cli
