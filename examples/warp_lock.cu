#include <cassert>

__device__ int lock, total;

__global__ void count() {
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  total += 1;
  atomicExch(&lock, 0);
}

int main() {
  count<<<1, 3>>>();
  int sum = 0;
  cudaMemcpyFromSymbol(&sum, total, sizeof sum);
  assert(sum == 3);
}
