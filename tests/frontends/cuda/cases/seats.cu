// Three blocks want two seats. BROKEN looks and then takes: no data race, and wrong in few
// schedules.
#include <cassert>

constexpr int seats = 2;
__device__ int taken;

__global__ void take() {
#ifdef BROKEN
  if (atomicAdd(&taken, 0) < seats) atomicAdd(&taken, 1);
#else
  for (int seen = 0; seen < seats;) {
    const int before = atomicCAS(&taken, seen, seen + 1);
    if (before == seen) return;
    seen = before;
  }
#endif
}

int main() {
  take<<<3, 1>>>();
  int count = 0;
  cudaMemcpyFromSymbol(&count, taken, sizeof count);
  assert(count == seats);
}
