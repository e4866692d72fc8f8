/* Each thread raises its flag and looks at the other's. BROKEN has too weak a fence between the
 * two. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_int flags[2];
static int saw[2];

static void* run(void* argument) {
  const long me = (long)argument;
  atomic_store_explicit(&flags[me], 1, memory_order_relaxed);
#ifdef BROKEN
  atomic_thread_fence(memory_order_acq_rel);
#else
  atomic_thread_fence(memory_order_seq_cst);
#endif
  saw[me] = atomic_load_explicit(&flags[1 - me], memory_order_relaxed);
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  for (long i = 0; i < 2; ++i) pthread_create(&threads[i], NULL, run, (void*)i);
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
  assert(saw[0] || saw[1]);
}
