/* Records a program's own operations, across threads and ranks, for `heddle check FOLDER --spec S`.
 * It needs only libc: link with heddle::record, or -lheddle_record. record.f90 is the same for
 * Fortran.
 *
 * Each thread is an actor, and writes to a mapped file of its own. So recording orders nothing
 * between threads, and what was recorded survives a crash. If a file cannot grow, the process
 * aborts, since a history with a hole can look like a violation. */
#ifndef HEDDLE_RECORD_H
#define HEDDLE_RECORD_H

#ifdef __cplusplus
extern "C" {
#endif

/* Once in each process, a forked one too, before the other calls, which do nothing until then.
 * `rank` differs between the processes of a run. Returns 0 or an errno: EEXIST if the folder has
 * that rank's records already. */
int heddle_record_open(const char* folder, int rank);

/* Just before an operation, and just after it. `key`, `arg` and `result` are JSON, such as "7",
 * "true" or "[1, 2]", or NULL or blank for none. An operation without a return is pending. */
void heddle_record_call(const char* op, const char* key, const char* arg);
void heddle_record_return(const char* result);

/* Needed only across hosts, whose clocks differ. One thread of every process makes these two calls
 * around the same barrier, at least once. Timestamps are widened to cover what that leaves unknown,
 * and more the further they are from a barrier. */
void heddle_record_before_barrier(void);
void heddle_record_after_barrier(void);

#ifdef __cplusplus
}
#endif

#endif
