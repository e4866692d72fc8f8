// Each block reverses two tiles through shared memory. BROKEN refills it while others still read.
#include <cassert>
#include <numeric>
#include <vector>

constexpr int width = 128, tiles = 2, blocks = 8;

__global__ void reverse(float* data) {
  __shared__ float tile[width];
  for (int turn = 0; turn < tiles; ++turn) {
    float* mine = data + (blockIdx.x * tiles + turn) * width + threadIdx.x;
    tile[threadIdx.x] = *mine;
    __syncthreads();
    *mine = tile[width - 1 - threadIdx.x];
#ifndef BROKEN
    __syncthreads();
#endif
  }
}

int main() {
  std::vector<float> host(width * tiles * blocks);
  std::iota(host.begin(), host.end(), 0.0f);
  const auto bytes = host.size() * sizeof(float);
  float* data;
  cudaMalloc(&data, bytes);
  cudaMemcpy(data, host.data(), bytes, cudaMemcpyHostToDevice);
  reverse<<<blocks, width>>>(data);
  cudaMemcpy(host.data(), data, bytes, cudaMemcpyDeviceToHost);
  for (int i = 0; i < int(host.size()); ++i)
    assert(host[i] == i / width * width + width - 1 - i % width);
}
