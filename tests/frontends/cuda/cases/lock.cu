// Nine lanes of one warp add to a counter under a spin lock. BROKEN has no fences.
#include <cassert>

__device__ void fence() {
#ifndef BROKEN
  __threadfence();
#endif
}

__global__ void add(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  fence();
  *total += 1;
  fence();
  atomicExch(lock, 0);
}

int main() {
  int* words;
  cudaMalloc(&words, 2 * sizeof(int));
  cudaMemset(words, 0, 2 * sizeof(int));
  add<<<1, 9>>>(words, words + 1);
  int total = 0;
  cudaMemcpy(&total, words + 1, sizeof total, cudaMemcpyDeviceToHost);
  assert(total == 9);
}
