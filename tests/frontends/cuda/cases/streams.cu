// One stream fills an array and another doubles it. BROKEN does not wait for the event between
// them.
__global__ void fill(int* data) { data[threadIdx.x] = threadIdx.x; }
__global__ void twice(int* data) { data[threadIdx.x] *= 2; }

int main() {
  int* data;
  cudaMalloc(&data, 64 * sizeof(int));
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEvent_t filled;
  cudaEventCreate(&filled);
  fill<<<1, 64, 0, first>>>(data);
  cudaEventRecord(filled, first);
#ifndef BROKEN
  cudaStreamWaitEvent(second, filled);
#endif
  twice<<<1, 64, 0, second>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
