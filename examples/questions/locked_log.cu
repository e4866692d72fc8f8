// Each thread appends its number to a log, under a spin lock that has two bugs.
// docs/examples/gpu-mutex.md finds them. Usage: locked_log BLOCKS THREADS
#include <cassert>
#include <cstdlib>

__device__ int lock, length, entries[1024];

__global__ void append() {
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  entries[length++] = blockIdx.x * blockDim.x + threadIdx.x;
  atomicExch(&lock, 0);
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
