// saxpy THREADS: each thread updates one element, and none synchronises. Compiled as C++, the same
// loop runs on the host.
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#ifdef __CUDACC__
__global__ void saxpy(int count, float scale, const float* x, float* y) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) y[i] += scale * x[i];
}

int run(int count) {
  float *x, *y, last = 1;
  for (float** array : {&x, &y}) {
    cudaMalloc(array, count * sizeof(float));
    cudaMemset(*array, 0, count * sizeof(float));
  }
  saxpy<<<(count + 255) / 256, 256>>>(count, 2, x, y);
  cudaMemcpy(&last, y + count - 1, sizeof last, cudaMemcpyDeviceToHost);
  return last != 0;
}
#else
[[gnu::noinline]] void saxpy(int count, float scale, const float* x, float* y) {
  for (int i = 0; i < count; ++i) y[i] += scale * x[i];
}

int run(int count) {
  const auto size = count * sizeof(float);
  auto* x = static_cast<float*>(std::memset(std::malloc(size), 0, size));
  auto* y = static_cast<float*>(std::memset(std::malloc(size), 0, size));
  saxpy(count, 2, x, y);
  return y[count - 1] != 0;
}
#endif

int main(int argc, char** argv) { return argc == 2 ? run(std::atoi(argv[1])) : 2; }
