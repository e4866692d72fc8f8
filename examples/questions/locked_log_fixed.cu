// locked_log.cu, with both of its bugs fixed. Usage: locked_log_fixed BLOCKS THREADS
#include <cassert>
#include <cstdlib>

__device__ int lock, length, entries[1024];

__global__ void append() {
  for (bool is_done = false; !is_done;) {
    if (atomicCAS(&lock, 0, 1) == 0) {
      __threadfence();
      entries[length++] = blockIdx.x * blockDim.x + threadIdx.x;
      __threadfence();
      atomicExch(&lock, 0);
      is_done = true;
    }
  }
}

int main(int argc, char** argv) {
  assert(argc == 3);
  const int blocks = std::atoi(argv[1]);
  const int threads = std::atoi(argv[2]);
  append<<<blocks, threads>>>();
  int appended = 0;
  cudaMemcpyFromSymbol(&appended, length, sizeof appended);
  assert(appended == blocks * threads);
}
