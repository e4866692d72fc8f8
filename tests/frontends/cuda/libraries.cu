// libraries NAME: uses one part of CUB, Thrust or libcu++ as their manuals do, and checks the
// result.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cassert>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/barrier>
#include <cuda/semaphore>
#include <numeric>
#include <string_view>
#include <vector>

std::vector<int> scattered(int count) {
  std::vector<int> numbers(count);
  for (int n = 0; n < count; ++n) numbers[n] = n * 7919 % 1009 - 300;
  return numbers;
}

template <class Algorithm>
std::vector<int> computed(const std::vector<int>& numbers, Algorithm algorithm) {
  const auto size = numbers.size() * sizeof(int);
  int *in, *out;
  void* scratch = nullptr;
  std::size_t bytes = 0;
  cudaMalloc(&in, size);
  cudaMalloc(&out, size);
  cudaMemcpy(in, numbers.data(), size, cudaMemcpyHostToDevice);
  algorithm(scratch, bytes, in, out, int(numbers.size()));
  cudaMalloc(&scratch, bytes);
  algorithm(scratch, bytes, in, out, int(numbers.size()));
  std::vector<int> results(numbers.size());
  cudaMemcpy(results.data(), out, size, cudaMemcpyDeviceToHost);
  return results;
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore{1};
__managed__ int total;

__global__ void count() {
  semaphore.acquire();
  ++total;
  semaphore.release();
}

__global__ void rotate() {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int cells[3];
  if (threadIdx.x == 0) init(&barrier, 3);
  __syncthreads();
  cells[threadIdx.x] = threadIdx.x;
  barrier.arrive_and_wait();
  atomicAdd(&total, cells[(threadIdx.x + 1) % 3]);
}

int main(int, char** argv) {
  const std::string_view name = argv[1];
  if (name == "scan") {
    auto numbers = scattered(4000);  // Three tiles.
    const auto sums =
        computed(numbers, [](auto&&... all) { cub::DeviceScan::InclusiveSum(all...); });
    std::partial_sum(numbers.begin(), numbers.end(), numbers.begin());
    assert(sums == numbers);
  } else if (name == "reduce") {
    const auto numbers = scattered(20'000);
    const auto sums = computed(numbers, [](auto&&... all) { cub::DeviceReduce::Sum(all...); });
    assert(sums[0] == std::accumulate(numbers.begin(), numbers.end(), 0));
  } else if (name == "sort") {
    auto numbers = scattered(1000), sorted = numbers;
    thrust::device_vector<int> keys = numbers;
    thrust::sort(keys.begin(), keys.end());
    thrust::copy(keys.begin(), keys.end(), sorted.begin());
    std::sort(numbers.begin(), numbers.end());
    assert(sorted == numbers);
  } else {
    name == "semaphore" ? count<<<3, 1>>>() : rotate<<<1, 3>>>();
    cudaDeviceSynchronize();
    assert(total == 3);
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
