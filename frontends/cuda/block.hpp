// A block of a running kernel, with its warps and their lanes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "frontends/cuda/memory.hpp"
#include "frontends/cuda/ptx/collectives.hpp"
#include "frontends/cuda/task.hpp"

namespace heddle::cuda {

class Device;
class Lane;
struct Block;
using ptx::Lanes;

// A thread that has taken a step, and so is an actor of the machine. A thread of the host has one
// too.
struct Agent final : OwnState {
  ActorPort* port = nullptr;
  Lane* lane = nullptr;  // Until it has finished.
  bool is_unparked = false;
  std::vector<std::pair<Point, View>> views{};  // Each holds from that point of its own on.

  [[nodiscard]] std::size_t depth() const override { return 0; }
  [[nodiscard]] std::uint64_t hash() const override;
};

// A try of a spin that several lanes have made together, and that changed nothing.
struct FailedTry {
  TryStart start;
  std::vector<Actor> actors;
};

// A meeting, at which such a try may begin.
struct Visit {
  Lanes lanes;
  Word steps;  // That they had taken.
  Hash state;
  TryStart start;
};

// Lanes that run together in lock step. Where they diverge, each side is a path of its own, and
// those run one after another.
struct Path {
  Lanes all = 0;  // With those that have finished.
  Lanes lanes = 0;
  ptx::Position end{};
  Path* parent = nullptr;
  Lanes stopped = 0;  // At a branch, or at the end.
  std::vector<Path*> unstarted{};
  std::uint32_t sides = 0;  // That have not ended.
  // The last branch, and where its sides would meet again.
  const ptx::Instruction* branch = nullptr;
  const ptx::Function* function = nullptr;
  ptx::Position return_to{};
};

// All of a lane that begins anew with each thread.
struct LaneLife {
  enum class State : std::uint8_t {
    running,
    at_step,
    asking_for_mask,
    at_barrier,
    in_warp,
    on_path,  // It waits for others in lock step.
    stopped,  // For good.
    finished
  };

  State state = State::running;
  bool has_result = false;  // Of its step.
  std::uint8_t polls = 0;   // That were answered as the last step was.
  std::uint32_t steps = 0;
  std::uint32_t meetings = 0;
  std::uint32_t stores = 0;
  std::uint32_t pauses = 0;
  std::uint32_t allocations = 0;
  Word origin = 1;    // Names its last meeting, or is 0 if it has taken a step since.
  Word accessed = 0;  // A hash of its accesses since its block last met,
  Word written = 0;   // and of what it has changed.
  Word clock = 0;
  Word state_in_loop = 0;
  native::Range last_atomic{};
  Word last_reduction = 0;                        // The address of one whose result it has dropped.
  const ptx::Instruction* last_access = nullptr;  // In the kernel itself, since its block last met.
  const ptx::Instruction* last_poll = nullptr;
  Agent* agent = nullptr;
  Path* path = nullptr;
  const FailedTry* failed_try = nullptr;
};

class Lane final : public ptx::Thread, public LaneLife {
 public:
  // One that matters only if the lane later takes a step.
  struct Fence {
    detail::Access access;
    Point point;
    View view;
  };

  Lane(Device& device, Block& block) : device{device}, block{block} {}

  [[nodiscard]] std::uint32_t warp() const { return view.thread / lanes_of_a_warp; }
  [[nodiscard]] Lanes bit() const { return 1U << view.thread % lanes_of_a_warp; }

  bool access(const ptx::Instruction& instruction, ptx::Request& request) override;
  bool fence(const ptx::Instruction& instruction) override;
  bool meet(const ptx::Instruction& instruction) override;
  bool read(const ptx::Instruction& instruction, ptx::Special special) override;
  bool call_outside(const ptx::Instruction& instruction, const ptx::Call& call) override;
  bool pause_in_loop() override;
  bool exit() override;
  bool fail(const ptx::Instruction& instruction, Trouble trouble) override;

  Device& device;
  Block& block;
  View view;
  Past past;
  ptx::Request pending;  // Of its next step, or its last.
  std::vector<Fence> fences;
};

struct Warp {
  std::span<Lane*> lanes;
  Lanes live = 0;
  Lanes meeting = 0;  // At an instruction of a warp.
  std::vector<Visit> visits{};
  std::list<Path> paths{};
};

struct Barrier {
  std::vector<Lane*> waiting;
  std::uint32_t threads = 0;  // That it waits for, or 0 for all.
  Lanes warps = 0;            // If not all: those that have come, and what they knew.
  Knowledge knowledge;
  Gathering gathering;
};

struct Block {
  static constexpr std::size_t most_barriers = 16;

  struct Shared {
    std::vector<std::byte> bytes;
    Buffer buffer;
  };

  Task* task = nullptr;
  std::uint32_t number = 0;
  std::uint32_t period = 0;
  std::uint32_t live = 0;
  std::uint32_t moving = 0;  // Lanes that wait for no other.
  std::uint32_t at_barriers = 0;
  std::uint32_t atomic_reads = 0;
  std::size_t bytes = 0;  // Of its registers and its shared memory.
  std::size_t bytes_of_shadows = 0;
  std::vector<Lane*> lanes;
  std::vector<Warp> warps;
  std::array<Barrier, most_barriers> barriers;
  std::vector<Visit> visits;
  std::vector<std::unique_ptr<Shared>> shared;  // By their numbers, once they are used.
  std::vector<bool> is_shared_fresh;
  absl::flat_hash_map<Word, std::uint32_t> repeated_reads;
  std::deque<Lane> storage;  // They are reused, so that their registers are allocated once.
};

}  // namespace heddle::cuda
