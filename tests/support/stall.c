/* Preloaded, it makes one call on a file last long, as a file server that has stalled does.
 *   STALL_MS    how long
 *   STALL_CALL  the function, or any of those below
 *   STALL_NTH   which of a process's calls of it, from 1
 *   STALL_IN    a word of the command line of the processes that may stall
 *   STALL_MARK  a folder. Only the process that gets to make it stalls. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

static int may_stall;
static atomic_long calls;

__attribute__((constructor)) static void look_at_words(int count, char** words) {
  const char* wanted = getenv("STALL_IN");
  may_stall = wanted == NULL;
  for (int n = 0; n < count && !may_stall; ++n) may_stall = strcmp(words[n], wanted) == 0;
}

static long number_in(const char* variable) {
  const char* text = getenv(variable);
  return text == NULL ? 0 : strtol(text, NULL, 10);
}

static void stall(const char* call) {
  const char* wanted = getenv("STALL_CALL");
  const char* mark = getenv("STALL_MARK");
  if (!may_stall || mark == NULL || (wanted != NULL && strcmp(wanted, call) != 0)) return;
  const int before = errno;
  if (++calls == number_in("STALL_NTH") && mkdir(mark, 0777) == 0) {
    const long milliseconds = number_in("STALL_MS");
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0) continue;
  }
  errno = before;
}

#define STALLED(name, ...) \
  stall(#name);            \
  return ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))(__VA_ARGS__)

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int posix_fallocate(int file, off_t at, off_t size) { STALLED(posix_fallocate, file, at, size); }
int msync(void* start, size_t size, int flags) { STALLED(msync, start, size, flags); }
int rename(const char* from, const char* to) { STALLED(rename, from, to); }
FILE* fopen(const char* path, const char* mode) { STALLED(fopen, path, mode); }
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
