// A protocol as a run-time value: its operations, spec, properties, parameters and expectations.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "heddle/detail/invocation.hpp"
#include "heddle/detail/launch.hpp"
#include "heddle/property.hpp"
#include "heddle/remote.hpp"
#include "heddle/setup.hpp"
#include "heddle/shared.hpp"
#include "heddle/spec.hpp"
#include "heddle/verdict.hpp"

namespace heddle {

// The values that an argument may take. Generated and enumerated scenarios both derive from this.
struct Domain {
  enum class Type : std::uint8_t { range, fresh_id, known_id };

  Type type{};
  std::int64_t low = 0;
  std::int64_t high = 0;
};

// From `low` to `high`, both included.
constexpr Domain range(std::int64_t low, std::int64_t high) {
  return {Domain::Type::range, low, high};
}
// A positive number that no other argument of the scenario introduces.
constexpr Domain fresh_id() { return {Domain::Type::fresh_id}; }
// 0, or the fresh id of any other operation of the scenario, which need not have run yet.
constexpr Domain known_id() { return {Domain::Type::known_id}; }

enum class Callers : std::uint8_t { all, first, others };

struct Usage {
  Phase phases = Phase::during;
  Callers callers = Callers::all;
  std::uint32_t weight = 1;  // How often it is drawn, against the others.
  bool keyed = false;        // The first argument is the key: each key is an object of its own.
  std::uint32_t calls = 0;   // Unless it is 0, each of its callers makes it just so often.
  // The operation that it waits for, as a receive does for a send. No scenario lets it wait in
  // vain.
  const char* needs = nullptr;
};

namespace detail {

struct Method {
  std::string name;
  std::vector<Domain> domains;
  Usage usage;
  Reply (*invoke)(void* state, Port& port, const Arguments& arguments) = nullptr;
};

template <class Function>
struct MethodTraits;

template <class Result, class Owner, class Mem, class... Args, bool no_throw>
struct MethodTraits<Result (Owner::*)(Mem&, Args...) noexcept(no_throw)> {
  using MemoryType = Mem;
  static constexpr std::size_t arity = sizeof...(Args);

  // The lanes of a group begin and end together, so that any one's call and return span them all.
  template <auto function, std::size_t... index>
  HEDDLE_FN static Reply call(Owner& state, Port& port, [[maybe_unused]] const std::int64_t* words,
                              std::index_sequence<index...> /*indices*/) {
    Mem memory{port};
    Reply reply;
    port.has_failed_spuriously = false;
    if (port.works_in_a_group) port.perform({.action = Action::converge});
    if constexpr (std::is_void_v<Result>) {
      (state.*function)(memory, static_cast<Args>(words[index])...);
    } else {
      reply = (state.*function)(memory, static_cast<Args>(words[index])...);
    }
    if (port.works_in_a_group) port.perform({.action = Action::converge});
    return reply;
  }
};

template <class Result, class Owner, class Mem, class... Args, bool no_throw>
struct MethodTraits<Result (Owner::*)(Mem&, Args...) const noexcept(no_throw)>
    : MethodTraits<Result (Owner::*)(Mem&, Args...)> {};

// One that cannot be copied as bytes is shared by all actors, and each has only a pointer to it.
template <class State, class Mem>
constexpr bool is_shared_state =
    Mem::route == Route::direct &&
    !(std::is_trivially_copyable_v<State> && std::is_move_constructible_v<State>);

template <auto function>
struct Declared {
  using Traits = MethodTraits<decltype(function)>;

  template <class State>
  [[nodiscard]] Method bound_to() const {
    Method bound = method;
    bound.invoke = [](void* state, Port& port, const Arguments& arguments) {
      if constexpr (is_shared_state<State, typename Traits::MemoryType>)
        state = *static_cast<State**>(state);
      return Traits::template call<function>(*static_cast<State*>(state), port, arguments.data(),
                                             std::make_index_sequence<Traits::arity>{});
    };
    return bound;
  }

  Method method;
};

// All that a Protocol holds.
struct Definition {
  std::string name;
  std::string summary;
  Route route{};
  std::vector<Method> methods{};
  // Declares the locations, and returns the bytes of the state that each actor starts with.
  std::function<std::vector<std::byte>(Setup&)> construct{};
  void (*destroy)(const std::byte* state) = nullptr;  // Only for a state that is shared.
  std::string spec_name{};
  std::optional<Spec> own_spec{};
  std::vector<Property> properties{};
  std::vector<Parameter> parameters{};
  Settings presets{};
  std::map<std::string, Expect> expected{};
  std::string machine{};
  std::string backend{};
  std::uint32_t min_actors = 1;
  std::uint32_t max_actors = 4096;
  bool symmetric = false;
  bool collective = false;
  std::uint32_t group = 1;  // How many lanes make one operation.
  Kernel kernel{};
};

}  // namespace detail

// Declares the member `function` as an operation, with a domain for each argument after the memory.
template <auto function>
detail::Declared<function> operation(
    std::string name,
    const std::array<Domain, detail::Declared<function>::Traits::arity>& domains = {},
    Usage usage = {}) {
  static_assert(detail::Declared<function>::Traits::arity <= Arguments{}.size());
  return {{std::move(name), {domains.begin(), domains.end()}, usage}};
}

class Protocol {
 public:
  explicit Protocol(detail::Definition definition);

  // One of heddle's specs by name, or your own. Without either, only properties are checked.
  Protocol& spec(std::string name);
  Protocol& spec(Spec own);
  Protocol& property(Property property);
  Protocol& parameter(Parameter parameter);
  // Changes the default of a parameter of the spec, a machine or a backend.
  Protocol& preset(std::string name, std::string text);
  // The verdict that the protocol should get on a machine or backend. It never sways the verdict.
  Protocol& expect(std::string runner, Expect verdict);
  // The default machine and backend. Results from any other backend say `emulated`.
  Protocol& meant_for(std::string machine, std::string backend);
  Protocol& actors(std::uint32_t least, std::uint32_t most);
  // Promises that it does not matter which actor is which, beyond each operation's `callers`, so
  // that `explore` can skip scenarios that differ only in that.
  Protocol& symmetric();
  // All actors make the same operations with the same arguments, as MPI's collective calls need.
  Protocol& collective();
  // The lanes of each warp make each operation together, and the spec sees that of the first. The
  // placement must have this many lanes in a warp.
  Protocol& in_groups_of(std::uint32_t lanes);

  [[nodiscard]] const detail::Definition& definition() const { return definition_; }

 private:
  detail::Definition definition_;
};

namespace detail {

template <class State, bool is_shared>
constexpr decltype(Definition::destroy) destroyer_of() {
  if constexpr (is_shared) {
    return [](const std::byte* state) { delete from_bytes<State*>(state); };
  } else {
    return nullptr;
  }
}

// What `protocol` returns. A kernel needs a type that names its code.
#ifdef HEDDLE_DEVICE
template <class State, auto... functions>
struct Built;
#else
template <class State, auto... functions>
using Built = Protocol;
#endif

}  // namespace detail

// `State` is constructed from a Setup for each scenario. Every actor gets a copy for the round, so
// its members are that actor's own and last between operations. But one that cannot be copied as
// bytes, since it holds a library's queue or a std::atomic, is made anew for each round and shared.
template <class State, auto first, auto... rest>
detail::Built<State, first, rest...> protocol(const std::string& name, const std::string& summary,
                                              const detail::Declared<first>& one,
                                              const detail::Declared<rest>&... more) {
  using Mem = typename detail::Declared<first>::Traits::MemoryType;
  static_assert((std::is_same_v<Mem, typename detail::Declared<rest>::Traits::MemoryType> && ...),
                "all operations of a protocol use one memory");
  constexpr bool is_shared = detail::is_shared_state<State, Mem>;
  static_assert(is_shared || (std::is_trivially_copyable_v<State> &&
                              alignof(State) <= alignof(std::max_align_t)),
                "a protocol in remote memory is copied to each actor byte for byte");
  using Kept = std::conditional_t<is_shared, State*, State>;
  return detail::Built<State, first, rest...>{{
      .name = name,
      .summary = summary,
      .route = Mem::route,
      .methods = {one.template bound_to<State>(), more.template bound_to<State>()...},
      .construct =
          [](Setup& setup) {
            std::vector<std::byte> bytes(sizeof(Kept));
            if constexpr (std::is_pointer_v<Kept>) {
              new (bytes.data()) State*(new State(setup));
            } else {
              detail::without_padding(new (bytes.data()) State(setup));
            }
            return bytes;
          },
      .destroy = detail::destroyer_of<State, is_shared>(),
  }};
}

// Makes a protocol known to the command line. Call it before main starts: workers are this binary,
// started again.
bool register_protocol(const Protocol& protocol, detail::Kernel kernel = {});

// Adds a property to a protocol that another file registers. Call it before main starts too.
bool add_property(std::string protocol, Property property);

}  // namespace heddle

#define HEDDLE_DETAIL_JOIN2(a, b) a##b
#define HEDDLE_DETAIL_JOIN(a, b) HEDDLE_DETAIL_JOIN2(a, b)
#define HEDDLE_DETAIL_QUOTE2(a) #a
#define HEDDLE_DETAIL_QUOTE(a) HEDDLE_DETAIL_QUOTE2(a)
// Files that are compiled as one each give this another value.
#ifndef HEDDLE_DETAIL_PREFIX
#define HEDDLE_DETAIL_PREFIX heddle_kernel_
#endif
#define HEDDLE_DETAIL_KERNEL HEDDLE_DETAIL_JOIN(HEDDLE_DETAIL_PREFIX, __LINE__)

// heddle_add_protocols defines this for a file that it also compiles into kernels.
#ifdef HEDDLE_IMAGES
extern "C" unsigned long long HEDDLE_DETAIL_JOIN(HEDDLE_IMAGES, _independent)[];
extern "C" unsigned long long HEDDLE_DETAIL_JOIN(HEDDLE_IMAGES, _lockstep)[];
#define HEDDLE_DETAIL_IMAGES                                                                  \
  HEDDLE_DETAIL_QUOTE(HEDDLE_DETAIL_KERNEL), HEDDLE_DETAIL_JOIN(HEDDLE_IMAGES, _independent), \
      HEDDLE_DETAIL_JOIN(HEDDLE_IMAGES, _lockstep)
#else
#define HEDDLE_DETAIL_IMAGES
#endif

// At namespace scope: HEDDLE_ADD_PROPERTY("gpu-mutex/ticket", heddle::always(...));
#define HEDDLE_ADD_PROPERTY(...)                                                        \
  [[maybe_unused]] static const bool HEDDLE_DETAIL_JOIN(HEDDLE_DETAIL_KERNEL, _added) = \
      ::heddle::add_property(__VA_ARGS__)

#ifdef HEDDLE_DEVICE
#include "heddle/detail/kernel.hpp"
#else
// At namespace scope: HEDDLE_REGISTER(heddle::protocol<MyLock>(...).spec("counter"));
#define HEDDLE_REGISTER(...)                                                                 \
  [[maybe_unused]] static const bool HEDDLE_DETAIL_JOIN(HEDDLE_DETAIL_KERNEL, _registered) = \
      ::heddle::register_protocol(__VA_ARGS__, {HEDDLE_DETAIL_IMAGES})
#endif
