// The calls that ask about the GPU and its kernels. There is one GPU, and it is small, so that a
// program which fills it stays small too.
#include <dlfcn.h>

#include "frontends/cuda/api/call.hpp"

namespace heddle::cuda {
namespace {

constexpr Word memory_size = Word{8} << 30U;
constexpr int blocks_of_a_processor = 2;

// With its cudaDeviceAttr, and where it lies in the cudaDeviceProp of CUDA 12 and of CUDA 13.
struct Property {
  int attribute;
  std::array<std::size_t, 2> offsets;
  Word value;
};

// Any other is 0. A field of eight bytes is set by its lower half.
std::vector<Property> properties(const Call& call) {
  const Word target = call.session.target != 0 ? call.session.target : 75;
  return {{1, {320, 320}, 1024},  // The sizes of a block,
          {2, {324, 324}, 1024},
          {3, {328, 328}, 1024},
          {4, {332, 332}, 64},
          {5, {336, 336}, 0x7FFF'FFFF},  // and of a grid.
          {6, {340, 340}, 65'535},
          {7, {344, 344}, 65'535},
          {8, {296, 296}, Session::usual_shared_size},
          {9, {352, 352}, 65'536},  // Constant memory.
          {10, {308, 308}, lanes_of_a_warp},
          {11, {312, 312}, 0x7FFF'FFFF},  // The largest pitch.
          {12, {304, 304}, 65'536},       // The registers of a block.
          {13, {348, 0}, 1'000'000},      // The clock, in kHz.
          {16, {388, 384}, Device::processors},
          {19, {400, 392}, 1},        // It maps the host's memory,
          {31, {576, 560}, 1},        // and runs kernels side by side.
          {36, {608, 0}, 1'000'000},  // The clock and the width of its memory, and its cache.
          {37, {612, 592}, 256},
          {38, {616, 596}, 1U << 22U},
          {39, {624, 604}, 2048},  // The threads of a multiprocessor.
          {40, {600, 584}, 2},     // Engines that copy.
          {41, {604, 588}, 1},     // Addresses are unified.
          {75, {360, 360}, target / 10},
          {76, {364, 364}, target % 10},
          {81, {640, 624}, Session::largest_shared_size + 1024},
          {82, {648, 632}, 65'536},  // The registers of a multiprocessor.
          {83, {652, 636}, 1},       // It has managed memory,
          {86, {664, 648}, 1},       // atomics with the host,
          {89, {676, 656}, 1},       // managed memory that both use at once,
          {95, {688, 668}, 1},       // and cooperative launches.
          {97, {696, 672}, Session::largest_shared_size},
          {99, {728, 704}, 1},  // The host's memory can be registered.
          {106, {712, 688}, blocks_of_a_processor},
          {115, {744, 720}, 1}};  // It has cudaMallocAsync.
}

Status get_attribute(const Call& call, Word answer, int attribute, int device) {
  if (device != 0) return Status::invalid_device;
  const auto all = properties(call);
  const auto found = std::ranges::find(all, attribute, &Property::attribute);
  return call.give(answer, found == all.end() ? 0 : static_cast<int>(found->value));
}

Status get_properties(const Call& call, Word answer, int device) {
  constexpr std::size_t offset_of_memory_size = 288;
  constexpr std::string_view name = "heddle's model of a GPU";
  if (device != 0) return Status::invalid_device;
  if (answer == 0) return Status::invalid_value;
  std::vector<std::byte> bytes(call.is_of_cuda_12 ? 1032 : 1008);
  std::memcpy(bytes.data(), name.data(), name.size());
  std::memcpy(&bytes[offset_of_memory_size], &memory_size, sizeof memory_size);
  for (const auto& [attribute, offsets, value] : properties(call)) {
    if (const auto offset = offsets.at(call.is_of_cuda_12 ? 0 : 1); offset != 0)
      std::memcpy(&bytes[offset], &value, sizeof(std::uint32_t));
  }
  call.write(answer, bytes);
  return Status::success;
}

template <int value>
Status get(const Call& call, Word answer) {
  return call.give(answer, value);
}

Status set_device(const Call& /*call*/, int device) {
  return device == 0 ? Status::success : Status::invalid_device;
}

Status get_memory_sizes(const Call& call, Word free, Word total) {
  call.give(free, memory_size);
  return call.give(total, memory_size);
}

Status get_priorities(const Call& call, Word least, Word greatest) {
  call.give(least, 0);
  call.give(greatest, 0);
  return Status::success;
}

Status get_limit(const Call& call, Word answer) { return call.give(answer, Word{8} << 20U); }

// These need no GPU, so the real runtime answers them.
template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

Status get_version(const Call& call, Word answer) {
  int version = 0;
  real<int(int*)>("cudaRuntimeGetVersion")(&version);
  return call.give(answer, version);
}

Word get_error_text(const Call& call, int error) {
  return real<Word(int)>(std::string{call.name}.c_str())(error);
}

Word get_last_error(const Call& call) {
  Status& last = call.own().last_error;
  return static_cast<Word>(call.name == "cudaGetLastError" ? std::exchange(last, {}) : last);
}

Status describe_kernel(const Call& call, Word answer, Word symbol) {
  struct Attributes {
    Word shared_size, constant_size, local_size;
    int most_threads, registers, ptx_target, binary_target, caches, most_shared_size;
    std::array<int, 24> others{};
  };
  const Kernel& kernel = kernel_named_by(call, symbol);
  const auto target = static_cast<int>(kernel.entry.module.source().target);
  const Word added = std::max(call.session.symbols[symbol].most_shared_size,
                              Session::usual_shared_size - kernel.shared_size);
  return call.give(answer, Attributes{kernel.shared_size, 0, kernel.entry.local_size,
                                      static_cast<int>(kernel.entry.definition.most_threads), 32,
                                      target, target, 0, static_cast<int>(added)});
}

Status set_kernel_attribute(const Call& call, Word symbol, int attribute, std::uint32_t value) {
  constexpr int most_dynamic_shared_size = 8;
  if (attribute != most_dynamic_shared_size) return Status::success;
  if (value + kernel_named_by(call, symbol).shared_size > Session::largest_shared_size)
    return Status::invalid_value;
  call.session.symbols[symbol].most_shared_size = value;
  return Status::success;
}

Status get_occupancy(const Call& call, Word answer, Word symbol, std::uint32_t threads,
                     Word shared_size) {
  const Kernel& kernel = kernel_named_by(call, symbol);
  const Word each = std::max<Word>(kernel.shared_size + shared_size, 1);
  const Word blocks = std::min<Word>(Session::largest_shared_size / each, blocks_of_a_processor);
  return call.give(answer,
                   threads > kernel.entry.definition.most_threads ? 0 : static_cast<int>(blocks));
}

}  // namespace

const char* name_of(Status status) {
  return real<const char*(int)>("cudaGetErrorName")(static_cast<int>(status));
}

Functions query_functions() {
  return {{"cudaGetDeviceCount", served_by<get<1>>},
          {"cudaGetDevice", served_by<get<0>>},
          {"cudaGetDeviceFlags", served_by<get<0>>},
          {"cudaDeviceCanAccessPeer", served_by<get<0>>},
          {"cudaSetDevice", served_by<set_device>},
          {"cudaInitDevice", served_by<set_device>},
          {"cudaDeviceGetAttribute", served_by<get_attribute>},
          {"cudaGetDeviceProperties", served_by<get_properties>},
          {"cudaMemGetInfo", served_by<get_memory_sizes>},
          {"cudaDeviceGetStreamPriorityRange", served_by<get_priorities>},
          {"cudaDeviceGetLimit", served_by<get_limit>},
          {"cudaDriverGetVersion", served_by<get_version>},
          {"cudaRuntimeGetVersion", served_by<get_version>},
          {"cudaGetErrorName", served_by<get_error_text>},
          {"cudaGetErrorString", served_by<get_error_text>},
          {"cudaGetLastError", served_by<get_last_error>},
          {"cudaPeekAtLastError", served_by<get_last_error>},
          {"cudaFuncGetAttributes", served_by<describe_kernel>},
          {"cudaFuncSetAttribute", served_by<set_kernel_attribute>},
          {"cudaOccupancyMaxActiveBlocksPerMultiprocessor", served_by<get_occupancy>},
          {"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", served_by<get_occupancy>},
          {"cudaSetDeviceFlags", ignored},
          {"cudaDeviceSetLimit", ignored},
          {"cudaDeviceSetCacheConfig", ignored},
          {"cudaDeviceSetSharedMemConfig", ignored},
          {"cudaFuncSetCacheConfig", ignored},
          {"cudaFuncSetSharedMemConfig", ignored},
          {"cudaProfilerStart", ignored},
          {"cudaProfilerStop", ignored}};
}

}  // namespace heddle::cuda
