// One block hands a value to another. BROKEN gives the flag the scope of a block.
#include <cassert>
#include <cuda/atomic>

#ifdef BROKEN
using Flag = cuda::atomic_ref<int, cuda::thread_scope_block>;
#else
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;
#endif

__device__ int ready, value;

__global__ void hand_over() {
  if (blockIdx.x == 0) {
    value = 42;
    Flag{ready}.store(1, cuda::memory_order_release);
  } else {
    while (Flag{ready}.load(cuda::memory_order_acquire) == 0) {
    }
    assert(value == 42);
  }
}

int main() {
  hand_over<<<2, 1>>>();
  return cudaDeviceSynchronize() != cudaSuccess;
}
