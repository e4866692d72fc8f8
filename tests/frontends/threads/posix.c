/* What a C program does with threads. The first argument names a case, and a second breaks it. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

static int broken;
static int data;
static atomic_int flag, other_flag;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

typedef void (*Body)(int me);
static Body body;
static void* start(void* me) {
  body((int)(long)me);
  return NULL;
}
static void together(int count, Body each) {
  pthread_t threads[4];
  body = each;
  for (long n = 0; n < count; ++n) pthread_create(&threads[n], NULL, start, (void*)n);
  for (int n = 0; n < count; ++n) pthread_join(threads[n], NULL);
}

static void read_or_write(int me) {
  static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
  me == 0 && !broken ? pthread_rwlock_wrlock(&lock) : pthread_rwlock_rdlock(&lock);
  if (me == 0) data = 1;
  atomic_store_explicit(&flag, data, memory_order_relaxed);
  pthread_rwlock_unlock(&lock);
}
static void rwlock(void) { together(3, read_or_write); }

static sem_t tickets;
static void take_a_ticket(int me) {
  sem_wait(&tickets);
  data += me;
  sem_post(&tickets);
}
static void semaphore(void) {
  sem_init(&tickets, 0, 1 + (unsigned)broken);
  together(2, take_a_ticket);
}

static pthread_barrier_t meeting;
static void meet_twice(int me) {
  static int slots[2];
  for (int round = 1; round <= 2; ++round) {
    slots[me] = round;
    pthread_barrier_wait(&meeting);
    assert(slots[1 - me] == round);
    if (!broken) pthread_barrier_wait(&meeting);
  }
}
static void barrier(void) {
  pthread_barrier_init(&meeting, NULL, 2);
  together(2, meet_twice);
}

static void wait_or_tell(int me) {
  pthread_mutex_lock(&mutex);
  if (me == 0) data = 1;
  while (!data) {
    pthread_cond_wait(&changed, &mutex);
    if (broken) break;
  }
  assert(data);
  if (me == 0) pthread_cond_signal(&changed);
  pthread_mutex_unlock(&mutex);
}
static void spurious_wake_up(void) { together(2, wait_or_tell); }

static void wait_or_tell_all(int me) {
  pthread_mutex_lock(&mutex);
  if (me == 0) data = 1;
  while (!data) pthread_cond_wait(&changed, &mutex);
  if (me == 0) broken ? pthread_cond_signal(&changed) : pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&mutex);
}
static void broadcast(void) { together(3, wait_or_tell_all); }

static void lock_by_futex(int me) {
  int state = 0;
  if (!atomic_compare_exchange_strong(&flag, &state, 1)) {
    while (atomic_exchange(&flag, broken ? 1 : 2) != 0) {
      syscall(SYS_futex, &flag, FUTEX_WAIT_PRIVATE, broken ? 1 : 2, NULL);
    }
  }
  data += me;
  if (atomic_exchange(&flag, 0) == 2) syscall(SYS_futex, &flag, FUTEX_WAKE_PRIVATE, 1);
}
static void futex(void) { together(2, lock_by_futex); }

static void poll_under_a_lock(int me) {
  for (int seen = 0; !seen; usleep(1000)) {
    pthread_mutex_lock(&mutex);
    if (me == 1 && !broken) data = 1;
    seen = data || me == 1;
    pthread_mutex_unlock(&mutex);
  }
}
static void polling(void) { together(2, poll_under_a_lock); }

static void spin_on_plain(int me) {
  if (me == 1) broken ? (void)(*(volatile int*)& data = 1) : atomic_store(&flag, 1);
  while (!(broken ? *(volatile int*)&data : atomic_load(&flag))) continue;
}
static void plain_spin(void) { together(2, spin_on_plain); }

static void swap_weakly(int me) {
  int expected = 0;
  if (me == 1) return;
  while (!atomic_compare_exchange_weak(&flag, &expected, 1) && !broken) continue;
  assert(atomic_load(&flag) == 1);
}
static void weak_swap(void) { together(2, swap_weakly); }

static void read_after_losing(int me) {
  int expected = 0;
  if (me == 0) {
    data = 1;
    atomic_store_explicit(&flag, 1, memory_order_release);
  } else if (broken ? !atomic_compare_exchange_strong_explicit(
                          &flag, &expected, 2, memory_order_acquire, memory_order_relaxed)
                    : !atomic_compare_exchange_strong_explicit(
                          &flag, &expected, 2, memory_order_acquire, memory_order_acquire)) {
    assert(data == 1);
  }
}
static void order_if_lost(void) { together(2, read_after_losing); }

static int seen[2];
static void load_then_store(int me) {
  seen[me] = atomic_load_explicit(me ? &flag : &other_flag,
                                  broken ? memory_order_relaxed : memory_order_acquire);
  atomic_store_explicit(me ? &other_flag : &flag, 1,
                        broken ? memory_order_relaxed : memory_order_release);
}
static void load_buffering(void) {
  together(2, load_then_store);
  assert(!(seen[0] && seen[1]));
}

static void count_in_each_width(int me) {
  static _Atomic unsigned char narrow;
  static _Atomic short half;
  static _Atomic unsigned __int128 wide;
  (void)me;
  narrow += 200;
  half -= 1;
  broken ? (void)(wide = wide + ((unsigned __int128)1 << 100))
         : (void)(wide += (unsigned __int128)1 << 100);
  if (atomic_fetch_add(&flag, 1) == 1) assert(narrow == 144 && half == -2 && wide >> 100 == 2);
}
static void widths(void) { together(2, count_in_each_width); }

static char text[2][24];
static void copy_text(int me) {
  memcpy(text[broken ? 0 : me], "twenty-four bytes, all.", sizeof text[0]);
}
static void copies(void) { together(2, copy_text); }

static pthread_key_t key;
static void count_destruction(void* value) {
  atomic_fetch_add(&flag, *(int*)value);
  free(value);
}
static void make_key(void) { pthread_key_create(&key, count_destruction); }
static void keep_own(int me) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static _Thread_local int own = 3;
  int* value = malloc(sizeof *value);
  pthread_once(&once, make_key);
  *value = own += me;
  pthread_setspecific(key, value);
  if (broken) free(value);
  pthread_exit(NULL);
}
static void specifics(void) {
  together(2, keep_own);
  assert(flag == 7);
}

static mtx_t c11_mutex;
static int add_in_c11(void* amount) {
  if (!broken) mtx_lock(&c11_mutex);
  data += *(int*)amount;
  if (!broken) mtx_unlock(&c11_mutex);
  return 5;
}
static void c11(void) {
  thrd_t thread;
  int amount = 2, result = 0;
  mtx_init(&c11_mutex, mtx_plain);
  thrd_create(&thread, add_in_c11, &amount);
  add_in_c11(&amount);
  thrd_join(thread, &result);
  assert(data == 4 && result == 5);
}

static void* wait_for_ever(void* unused) {
  while (!atomic_load(&flag)) continue;
  return unused;
}
static void left_running(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, wait_for_ever, NULL);
  broken ? pthread_join(thread, NULL) : pthread_detach(thread);
}

static void swap_twice(int me) {
  for (int from = 0; from < 2 && me == 0; ++from) {
    int expected = from;
    while (!atomic_compare_exchange_weak(&flag, &expected, from + 1) && !broken) continue;
  }
}
static void other_swap(void) {
  together(2, swap_twice);
  assert(atomic_load(&flag) == 2);
}

static void* set_to_one(void* number) {
  *(int*)number = 1;
  return NULL;
}
__attribute__((noinline)) static pthread_t lend_a_local(void) {
  int numbers[256];
  pthread_t thread;
  pthread_create(&thread, NULL, set_to_one, numbers);
  if (!broken) pthread_join(thread, NULL);
  return thread;
}
static void returned(void) {
  const pthread_t thread = lend_a_local();
  if (broken) pthread_join(thread, NULL);
}

static char name[8] = "abc";
static void search_or_append(int me) {
  if (!broken) pthread_mutex_lock(&mutex);
  me == 0 ? (void)(data = strchr(name, 'x') != NULL) : (void)strncat(name, "def", 4);
  if (!broken) pthread_mutex_unlock(&mutex);
}
static void strings(void) { together(2, search_or_append); }

/* It has more executions than a process may have descriptors. */
static void count_and_fail(int me) {
  assert(errno == 0);
  for (int n = 0; n < 3; ++n) atomic_exchange(&flag, me);
  errno = EIO;
}
static void leaves_files(void) {
  assert(fopen("/dev/null", "w") != NULL && open("/dev/null", O_RDONLY) < 64);
  together(3, count_and_fail);
}

static void nothing(int me) { (void)me; }
static void count_plainly(int me) { *(volatile int*)&data += me + 1; /* RACY */ }
static void lost_update(void) {
  together(2, count_plainly);
  assert(!broken || data == 3);
}

/* Each of these goes wrong in one way, in any case. */
static char* volatile block;
static void double_free(void) { free(block = malloc(8)), free(block); }
static void overflow(void) { (block = malloc(8))[8] = 0; }
static void null_pointer(void) { block[1] = 0; }
static void wild_pointer(void) { (block = (char*)0x7000000000)[1] = 0; }
static void status(void) { puts("giving up"), exit(3); }
static void not_held(void) { pthread_mutex_unlock(&mutex); }
static void forks(void) { data = fork(); }
static void opens_a_socket(void) { data = socket(AF_UNIX, SOCK_STREAM, 0); }
static void handles_a_signal(void) { signal(SIGUSR1, nothing); }
static void assembly(void) { __asm__ volatile("lock incl %0" : "+m"(data)); }
static void locks_a_stream(void) { flockfile(stdout); }
static void no_thread(void) {}
static void strays(void) {
  together(2, nothing);
  FILE* file = fopen("count", "a+");
  fputc('x', file);
  atomic_store(&flag, (int)ftell(file));
  fclose(file);
}
/* The C library writes over heddle's own heap, where no hook sees it. */
static void corrupts(void) {
  char* line = NULL;
  together(2, nothing);
  if (asprintf(&line, "x") > 0) explicit_bzero((char*)sbrk(0) - (1 << 20), 1 << 20);
}

int main(int count, char** words) {
#define CASE(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {CASE(rwlock),           CASE(semaphore),        CASE(barrier),
               CASE(spurious_wake_up), CASE(broadcast),        CASE(futex),
               CASE(polling),          CASE(plain_spin),       CASE(weak_swap),
               CASE(order_if_lost),    CASE(load_buffering),   CASE(widths),
               CASE(copies),           CASE(specifics),        CASE(c11),
               CASE(left_running),     CASE(lost_update),      CASE(double_free),
               CASE(overflow),         CASE(null_pointer),     CASE(wild_pointer),
               CASE(status),           CASE(not_held),         CASE(forks),
               CASE(opens_a_socket),   CASE(handles_a_signal), CASE(assembly),
               CASE(no_thread),        CASE(strays),           CASE(corrupts),
               CASE(other_swap),       CASE(returned),         CASE(strings),
               CASE(leaves_files),     CASE(locks_a_stream)};
  broken = count > 2;
  for (size_t n = 0; n < sizeof cases / sizeof *cases; ++n) {
    if (strcmp(words[1], cases[n].name) == 0) return cases[n].run(), 0;
  }
  return 2;
}
