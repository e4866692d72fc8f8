// Makes a kernel of a protocol's declaration. Only nvcc reads this, and never evaluates the
// declaration: its type alone names the state and the operations.
#pragma once

namespace heddle::detail {

template <class State, auto... functions>
struct Built : Protocol {
  using Protocol::Protocol;

  // These hide Protocol's, so that a chain of them keeps the type.
  Built& spec(std::string) { return *this; }
  Built& spec(Spec) { return *this; }
  Built& property(Property) { return *this; }
  Built& parameter(Parameter) { return *this; }
  Built& preset(std::string, std::string) { return *this; }
  Built& expect(std::string, Expect) { return *this; }
  Built& meant_for(std::string, std::string) { return *this; }
  Built& actors(std::uint32_t, std::uint32_t) { return *this; }
  Built& symmetric() { return *this; }
  Built& collective() { return *this; }
  Built& in_groups_of(std::uint32_t) { return *this; }

  // The state is worked on in registers, and kept in memory between stages.
  __device__ __forceinline__ static void act(const Launch& launch, ThreadRole role, Slice script) {
    alignas(State) std::byte bytes[sizeof(State)];
    memcpy(bytes, launch.state_of(role), sizeof(State));
    Port port{launch, role};
    port.run(script, [&](const KernelCall& call) {
      Reply reply;
      std::uint32_t method = 0;
      ((method++ == call.method
            ? void(reply = invoke<functions>(*reinterpret_cast<State*>(bytes), port, call))
            : void()),
       ...);
      return reply;
    });
    memcpy(launch.state_of(role), bytes, sizeof(State));
  }

  template <auto function>
  __device__ __forceinline__ static Reply invoke(State& state, Port& port, const KernelCall& call) {
    using Traits = MethodTraits<decltype(function)>;
    static_assert(std::is_same_v<typename Traits::MemoryType, Shared>,
                  "a GPU has only shared memory");
    return Traits::template call<function>(state, port, call.arguments,
                                           std::make_index_sequence<Traits::arity>{});
  }
};

template <class Declaration>
__device__ __forceinline__ void run_kernel(const Launch& launch) {
  static_assert(!std::is_same_v<Declaration, Protocol>,
                "for a GPU, a function that declares a protocol must return auto, not Protocol");
  run_thread<Gpu>(launch, blockIdx.x * blockDim.x + threadIdx.x,
                  [&](ThreadRole role, Slice script) { Declaration::act(launch, role, script); });
}

}  // namespace heddle::detail

#define HEDDLE_REGISTER(...)                                                                   \
  using HEDDLE_DETAIL_JOIN(HEDDLE_DETAIL_KERNEL, _declared) =                                  \
      std::remove_cvref_t<decltype(__VA_ARGS__)>;                                              \
  extern "C" __global__ __launch_bounds__(1024) void HEDDLE_DETAIL_KERNEL(                     \
      const ::heddle::detail::Launch launch) {                                                 \
    ::heddle::detail::run_kernel<HEDDLE_DETAIL_JOIN(HEDDLE_DETAIL_KERNEL, _declared)>(launch); \
  }                                                                                            \
  static_assert(true)
