// kernels NAME [broken]: one small program for each thing that a kernel or its host can do.
#include <cooperative_groups.h>

#include <atomic>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

namespace groups = cooperative_groups;

bool is_broken = false;
int* words = nullptr;  // Managed, and zeros at first.

void finish() { assert(cudaDeviceSynchronize() == cudaSuccess); }

// A warp waits for all tiles before its own, and then reads their sums.
__global__ void look_back(volatile int* ready, int* sums, int* totals, bool is_broken) {
  const int tile = blockIdx.x, lane = threadIdx.x;
  if (lane == 0) {
    sums[tile] = tile + 1;
    if (!is_broken) __threadfence();
    ready[tile] = 1;
  }
  while (__any_sync(~0u, lane < tile && ready[lane] == 0)) continue;
  __threadfence();
  int sum = lane < tile ? sums[lane] : 0;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (lane == 0) totals[tile] = sum;
}

// The whole block goes round while one thread looks.
__global__ void wait_as_a_block(volatile int* flag, bool is_broken) {
  if (blockIdx.x == 1 && threadIdx.x == 0) *flag = is_broken ? 0 : 1;
  while (blockIdx.x == 0 && !__syncthreads_or(threadIdx.x == 0 && *flag != 0)) continue;
}

// Each thread fences its own part, which only the order of the fences makes right.
__global__ void last_block(int* parts, unsigned* finished, int* total, bool is_broken) {
  parts[2 * blockIdx.x + threadIdx.x] = 1;
  __threadfence();
  if (!is_broken) __syncthreads();
  if (threadIdx.x != 0 || atomicInc(finished, 1) != 1) return;
  __threadfence();
  *total = parts[0] + parts[1] + parts[2] + parts[3];
}

__global__ void hand_over_between_warps(int* out, bool is_broken) {
  __shared__ int cells[32];
  if (threadIdx.x < 32) {
    if (!is_broken) cells[threadIdx.x] = 7;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (is_broken) cells[threadIdx.x] = 7;
  } else if (threadIdx.x < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x - 32] = cells[63 - threadIdx.x];
  }
}

__global__ void skip_barrier(volatile int* out, bool is_broken) {
  if (!is_broken && threadIdx.x >= 16) return;
  if (threadIdx.x < 16) __syncthreads();  // Divergent.
  out[threadIdx.x] = 1;
}

__global__ void meet_as_a_grid(int* out, bool is_broken) {
  if (threadIdx.x == 1) out[blockIdx.x] = 1;
  if (!is_broken) groups::this_grid().sync();
  if (threadIdx.x == 0) out[2 + blockIdx.x] = out[1 - blockIdx.x];
}

__global__ void count_all(int* bins, bool is_broken) {
  atomicAdd(&bins[threadIdx.x % 4], 1);
  if (is_broken && blockIdx.x == 7 && threadIdx.x == 0) bins[5] = bins[1];
}

__global__ void take_tickets(int* next, bool is_broken) {
  is_broken ? atomicExch(next, atomicAdd(next, 0) + 1) : next[1 + atomicAdd(next, 1)] = 1;
}

// The last thread reads a word beside the one that its last atomic has touched.
__global__ void read_sum(int* words, bool is_broken) {
  atomicAdd(&words[1], 1);
  if (atomicAdd(&words[0], 1) == gridDim.x * blockDim.x - 1 && is_broken) words[2] = words[1];
}

// Many read one word, and only the last of them writes it.
__global__ void overwrite_input(int* word, bool is_broken) {
  const int seen = *word;
  __syncthreads();
  if (is_broken && blockIdx.x + 1 == gridDim.x && threadIdx.x == 0) *word = seen + 1;
  if (seen < 0) __trap();
}

// It has lanes of equal state, of which only one has written before.
__global__ void write_outside_lock(int* lock, int* total, bool is_broken) {
  if (is_broken && threadIdx.x == 0) *total = 0;
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  ++*total;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void trust_active_mask(int* out, bool is_broken) {
  const unsigned mask = __activemask();
  if (threadIdx.x == __ffs(mask) - 1) atomicAdd(out, is_broken ? 32 : __popc(mask));
}

__global__ void wait_within_warp(volatile int* flag) {
  while (threadIdx.x == 0 && flag[0] == 0) flag[1] = 0;
  if (threadIdx.x == 1) flag[0] = 1;
}

__global__ void lock_inside_loop(int* lock, int* total) {
  for (volatile bool is_done = false; !is_done;) {
    if (atomicCAS(lock, 0, 1) != 0) continue;
    __threadfence();
    ++*total;
    __threadfence();
    atomicExch(lock, 0);
    is_done = true;
  }
}

// One lane ends at a branch of its own, at which the other has been waiting.
__global__ void leave_early(int* words) {
  const int found = atomicExch(words, 1);
  asm volatile("{ .reg .pred p; setp.eq.s32 p, %0, 1; @p exit; }" ::"r"(found));
  atomicExch(words, 2);
}

__global__ void wait_for_later_block(int* flag) {
  if (blockIdx.x == 1) atomicExch(flag, 1);
  while (atomicAdd(flag, 0) == 0) continue;
}

__global__ void wait_without_volatile(int* flag) {
  while (*flag == 0) continue;
}

__global__ void overrun_shared(int* out, int index) {
  extern __shared__ int cells[];
  cells[index] = 1;
  __syncthreads();
  *out = cells[0];
}

__global__ void copy(int* to, const int* from) { *to = *from; }

__global__ void store(int* at) { *at = 1; }

struct Shape {
  __device__ virtual int corners() const = 0;
};
template <int count>
struct Polygon : Shape {
  __device__ int corners() const override { return count; }
};
__constant__ int offsets[2] = {10, 20};
__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void use_heap(int* out, bool is_broken) {
  Shape* shape = threadIdx.x == 0 ? static_cast<Shape*>(new Polygon<3>) : new Polygon<4>;
  if (is_broken) free(shape);
  out[threadIdx.x] = shape->corners() + fibonacci(offsets[0]) + offsets[1];
  free(shape);
}

__global__ void print() {
  printf("%s %3d %.1f %llx%%\n", "thread", threadIdx.x, 2.5, 1ULL << 40);
  assert(threadIdx.x == 1);
}

__global__ void answer_host(volatile int* flags, int* value, bool is_broken) {
  *value = 5;
  is_broken ? __threadfence() : __threadfence_system();
  *flags = 1;
}

__global__ void read_texture(float* out, cudaTextureObject_t texture) {
  *out = tex1Dfetch<float>(texture, 0);
}

void use_default_stream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, is_broken ? cudaStreamNonBlocking : cudaStreamDefault);
  store<<<1, 1>>>(words);
  store<<<1, 1, 0, stream>>>(words);
}

void reuse_pinned_buffer() {
  int* pinned;
  cudaMallocHost(&pinned, sizeof(int));
  cudaMemcpyAsync(words, pinned, sizeof(int), cudaMemcpyDefault);
  cudaEvent_t copied;
  cudaEventCreate(&copied);
  cudaEventRecord(copied);
  while (cudaEventQuery(copied) == cudaErrorNotReady && !is_broken) continue;
  *pinned = 1;
}

void launch_from_two_threads() {
  std::thread other{[] { store<<<1, 1, 0, cudaStreamPerThread>>>(words); }};
  store<<<1, 1, 0, cudaStreamPerThread>>>(words + (is_broken ? 0 : 1));
  other.join();
}

void free_device_memory() {
  int* data;
  cudaMalloc(&data, sizeof(int));
  if (is_broken) cudaFree(data);
  store<<<1, 1>>>(data);
}

void allocate_in_stream() {
  cudaStream_t streams[2];
  for (auto& stream : streams) cudaStreamCreate(&stream);
  int* data;
  cudaMallocAsync(&data, sizeof(int), streams[0]);
  store<<<1, 1, 0, streams[is_broken ? 1 : 0]>>>(data);
}

void read_unset_memory() {
  int* data;
  cudaMalloc(&data, sizeof(int));
  if (!is_broken) cudaMemset(data, 0, sizeof(int));
  copy<<<1, 1>>>(words, data);
}

void give_bad_configuration() {
  store<<<1, 2048>>>(words);
  assert(cudaGetErrorString(cudaGetLastError()) == std::string{"invalid configuration argument"});
  assert(cudaGetLastError() == cudaSuccess);
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  assert(properties.maxThreadsPerBlock == 1024 && properties.cooperativeLaunch == 1 &&
         properties.multiProcessorCount > 0 && properties.major >= 7);
  if (!is_broken) store<<<1, 1>>>(words);
}

template <class... Parameters, class... Arguments>
void expect(int index, int wanted, void (*kernel)(Parameters...), int blocks, int threads,
            Arguments... arguments) {
  kernel<<<blocks, threads>>>(arguments...);
  finish();
  assert(words[index] == wanted);
}

const std::map<std::string, void (*)()> programs{
    {"look-back", [] { expect(18, 3, look_back, 3, 32, words, words + 8, words + 16, is_broken); }},
    {"block-wait", [] { expect(0, 1, wait_as_a_block, 2, 64, words, is_broken); }},
    {"last-block",
     [] { expect(9, 4, last_block, 2, 2, words, (unsigned*)words + 8, words + 9, is_broken); }},
    {"named-barrier", [] { expect(3, 7, hand_over_between_warps, 1, 96, words, is_broken); }},
    {"divergent", [] { expect(0, 1, skip_barrier, 1, 32, words, is_broken); }},
    {"grid",
     [] {
       void* arguments[] = {&words, &is_broken};
       cudaLaunchCooperativeKernel((void*)meet_as_a_grid, 2, 2, arguments);
     }},
    {"histogram", [] { expect(1, 25'600, count_all, 400, 256, words, is_broken); }},
    {"tickets", [] { expect(0, 2048, take_tickets, 16, 128, words, is_broken); }},
    {"readers", [] { expect(0, 0, overwrite_input, 50, 128, words, is_broken); }},
    {"twins", [] { expect(1, 3, write_outside_lock, 1, 3, words, words + 1, is_broken); }},
    {"active-mask", [] { expect(0, 32, trust_active_mask, 1, 32, words, is_broken); }},
    {"within-warp", [] { expect(0, 1, wait_within_warp, 1, 2, words); }},
    {"in-loop", [] { expect(1, 3, lock_inside_loop, 1, 3, words, words + 1); }},
    {"exit", [] { expect(0, 2, leave_early, 1, 2, words); }},
    {"later-block", [] { expect(0, 1, wait_for_later_block, 2, 1, words); }},
    {"plain-spin", [] { wait_without_volatile<<<1, 1>>>(words); }},
    {"shared-size", [] { overrun_shared<<<1, 1, 4 * sizeof(int)>>>(words, is_broken ? 4 : 3); }},
    {"alignment", [] { store<<<1, 1>>>((int*)((char*)words + (is_broken ? 2 : 4))); }},
    {"host-pointer", [] { store<<<1, 1>>>(is_broken ? new int : words); }},
    {"heap", [] { expect(1, 79, use_heap, 1, 2, words, is_broken); }},
    {"print", [] { print<<<1, 1>>>(); }},
    {"early-read",
     [] {
       store<<<1, 1>>>(words);
       if (!is_broken) finish();
       assert(*words == 1);
     }},
    {"host-flag",
     [] {
       answer_host<<<1, 1>>>(words, words + 1, is_broken);
       while (std::atomic_ref{*words}.load(std::memory_order_acquire) == 0) continue;
       assert(words[1] == 5);
     }},
    {"default-stream", use_default_stream},
    {"pinned",
     [] {
       store<<<1, 1>>>(words);
       reuse_pinned_buffer();
     }},
    {"host-threads", launch_from_two_threads},
    {"allocation", allocate_in_stream},
    {"unset", read_unset_memory},
    {"neighbour", [] { expect(1, 2048, read_sum, 8, 256, words, is_broken); }},
    {"freed", free_device_memory},
    {"errors", give_bad_configuration},
    {"texture", [] { read_texture<<<1, 1>>>((float*)words, 0); }},
    {"graph",
     [] {
       cudaGraph_t graph;
       cudaGraphCreate(&graph, 0);
     }},
    {"huge", [] { store<<<1 << 20, 1024>>>(words); }}};

int main(int argc, char** argv) {
  is_broken = argc > 2;
  cudaMallocManaged(&words, 4096 * sizeof(int));
  cudaMemset(words, 0, 4096 * sizeof(int));
  finish();
  programs.at(argv[1])();
  finish();
}
