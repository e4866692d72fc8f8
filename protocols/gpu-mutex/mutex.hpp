// What the mutexes share: each guards a plain counter, and is right if that counter is.
#pragma once

#include <cstdint>
#include <string>

#include <heddle/heddle.hpp>

namespace gpu_mutex {

using heddle::Expect;
using heddle::Order;
using heddle::Ptr;
using heddle::Scope;
using heddle::Shared;

class Counter {
 public:
  explicit Counter(heddle::Setup& setup) : total_{setup.place<std::int64_t>("counter")} {}

  // The critical section. Returns the value before.
  HEDDLE_FN std::int64_t add(Shared& memory, std::int64_t amount) const {
    const auto before = memory.read(total_);
    memory.write(total_, before + amount);
    return before;
  }

 private:
  Ptr<std::int64_t> total_;
};

// A counter, and a lock that is 1 while it is held.
struct Guarded {
  explicit Guarded(heddle::Setup& setup) : lock{setup.place<int>("lock")}, counter{setup} {}

  Ptr<int> lock;
  Counter counter;
};

struct Expected {
  Expect gpu_lockstep;
  Expect gpu;
  Expect cpu;
};

// A mutex holds on `sc`, unless it says otherwise. Hardware may or may not show a fault that its
// model has, though a race shows in the steps that `threads` records. `cuda` is expected as it is
// by default, not in lock step.
template <class Mutex>
auto variant(const std::string& name, const std::string& summary, Expected expected) {
  const auto on_hardware = [](Expect on_model) {
    return on_model == Expect::holds ? Expect::holds : Expect::either;
  };
  return heddle::protocol<Mutex>("gpu-mutex/" + name, summary,
                                 heddle::operation<&Mutex::add>("add", {heddle::range(1, 1)}))
      .spec("counter")
      .property(heddle::sometimes("overlap", heddle::operations_overlap))
      .symmetric()
      .meant_for("gpu", "cuda")
      .expect("sc", Expect::holds)
      .expect("gpu-lockstep", expected.gpu_lockstep)
      .expect("gpu", expected.gpu)
      .expect("cpu", expected.cpu)
      .expect("cuda", on_hardware(expected.gpu))
      .expect("threads", expected.cpu);
}

}  // namespace gpu_mutex
