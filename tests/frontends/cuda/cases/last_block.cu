// The block that finishes last adds up the others' parts. BROKEN publishes a part without a fence.
#include <cassert>

constexpr int blocks = 3;
__device__ int parts[blocks], finished, total;

__global__ void reduce() {
  int mine = blockIdx.x * 32 + threadIdx.x;
  for (int distance = 16; distance > 0; distance /= 2)
    mine += __shfl_down_sync(~0u, mine, distance);
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = mine;
#ifndef BROKEN
  __threadfence();
#endif
  if (atomicAdd(&finished, 1) != blocks - 1) return;
  __threadfence();
  for (int part : parts) total += part;
}

int main() {
  reduce<<<blocks, 32>>>();
  int sum = 0;
  cudaMemcpyFromSymbol(&sum, total, sizeof sum);
  assert(sum == 95 * 96 / 2);
}
