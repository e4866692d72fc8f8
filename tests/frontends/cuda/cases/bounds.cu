// A grid-stride loop over 1,000 numbers. BROKEN goes one too far.
__global__ void halve(double* data, int count) {
#ifdef BROKEN
  ++count;
#endif
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    data[i] /= 2;
}

int main() {
  double* data;
  cudaMalloc(&data, 1000 * sizeof(double));
  cudaMemset(data, 0, 1000 * sizeof(double));
  halve<<<4, 64>>>(data, 1000);
  return cudaDeviceSynchronize() != cudaSuccess;
}
