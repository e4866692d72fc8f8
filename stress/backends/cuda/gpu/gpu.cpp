// A GPU, through the static runtime. Its memory is plain device memory: managed memory would page.
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "stress/backends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

using detail::Launch;

constexpr std::uint32_t most_rounds = 8192;
constexpr int usual_block_threads = 256;

void check(cudaError_t code, const char* what) {
  if (code == cudaSuccess) return;
  const auto message =
      fmt::format("cannot {}: {} ({})", what, cudaGetErrorString(code), cudaGetErrorName(code));
  constexpr std::array crashes{cudaErrorIllegalAddress,
                               cudaErrorMisalignedAddress,
                               cudaErrorIllegalInstruction,
                               cudaErrorInvalidAddressSpace,
                               cudaErrorInvalidPc,
                               cudaErrorHardwareStackError,
                               cudaErrorAssert,
                               cudaErrorLaunchFailure};
  if (std::ranges::count(crashes, code) > 0) throw KernelCrash{message};
  // No GPU, no driver, or none that can run this build's kernels.
  constexpr std::array lacks{cudaErrorNoDevice,
                             cudaErrorInsufficientDriver,
                             cudaErrorStubLibrary,
                             cudaErrorCallRequiresNewerDriver,
                             cudaErrorCompatNotSupportedOnDevice,
                             cudaErrorNoKernelImageForDevice,
                             cudaErrorUnsupportedPtxVersion,
                             cudaErrorJitCompilerNotFound};
  if (std::ranges::count(lacks, code) > 0) throw Unavailable{message};
  throw Error{message};
}

std::string version_of(cudaError_t (*ask)(int*)) {
  int version = 0;
  check(ask(&version), "ask for CUDA's version");
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

class Gpu final : public Device {
 public:
  Gpu(int index, const detail::Definition& protocol, bool in_lockstep) {
    int count = 0;
    check(cudaGetDeviceCount(&count), "find a GPU");
    if (index >= count) {
      throw Unavailable{fmt::format("there is no device {}: this host has {}", index,
                                    counted(static_cast<std::uint64_t>(count), "GPU"))};
    }
    check(cudaSetDevice(index), "open the GPU");
    check(cudaGetDeviceProperties(&properties_, index), "ask about the GPU");
    const detail::Kernel& kernel = protocol.kernel;
    if (kernel.name == nullptr) {
      throw Unavailable{protocol.name + " has no kernel: list its file under GPU_SOURCES"};
    }
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, in_lockstep ? kernel.lockstep : kernel.independent, nullptr,
                              nullptr, 0, nullptr, nullptr, 0),
          "load the kernels");
    library_.reset(library);
    check(cudaLibraryGetKernel(&kernel_, library, kernel.name), "find the kernel");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident_blocks_, kernel_,
                                                        usual_block_threads, 0),
          "fit the kernel to the GPU");
  }

  [[nodiscard]] Capacity capacity() const override {
    return {static_cast<std::uint32_t>(properties_.multiProcessorCount),
            static_cast<std::uint32_t>(resident_blocks_ * usual_block_threads) / lanes_of_a_warp,
            most_rounds, static_cast<std::uint32_t>(properties_.maxBlocksPerMultiProcessor)};
  }

  [[nodiscard]] Facts facts() const override {
    return {{"device",
             fmt::format("{} (sm_{}{})", properties_.name, properties_.major, properties_.minor)},
            {"cuda-driver", version_of(cudaDriverGetVersion)},
            {"cuda-runtime", version_of(cudaRuntimeGetVersion)}};
  }

  void run(Launch launch, std::span<const detail::Stage> stages) override {
    std::byte* on_host = launch.block;
    launch.block = reserve(launch.size);
    check(cudaMemcpy(launch.block, on_host, launch.logs.offset, cudaMemcpyHostToDevice),
          "copy to the GPU");
    for (const auto stage : stages) {
      launch.stage = stage;
      void* argument = &launch;
      check(
          cudaLaunchKernel(kernel_, {launch.blocks}, {launch.block_threads}, &argument, 0, nullptr),
          "launch the kernel");
    }
    check(cudaDeviceSynchronize(), "finish the kernel");
    const auto first = launch.status.offset;
    check(cudaMemcpy(on_host + first, launch.block + first, launch.size - first,
                     cudaMemcpyDeviceToHost),
          "copy from the GPU");
  }

 private:
  std::byte* reserve(std::size_t size) {
    if (size > size_) {
      memory_.reset();
      size_ = 0;
      void* memory = nullptr;
      check(cudaMalloc(&memory, size), "allocate on the GPU");
      memory_.reset(memory);
      size_ = size;
    }
    return static_cast<std::byte*>(memory_.get());
  }

  cudaDeviceProp properties_{};
  std::unique_ptr<CUlib_st, cudaError_t (*)(cudaLibrary_t)> library_{nullptr, cudaLibraryUnload};
  cudaKernel_t kernel_ = nullptr;
  int resident_blocks_ = 0;
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFree};
  std::size_t size_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_gpu(int index, const detail::Definition& protocol, bool in_lockstep) {
  return std::make_unique<Gpu>(index, protocol, in_lockstep);
}

}  // namespace heddle::cuda
