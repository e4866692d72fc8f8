// What heddle adds to the shortest operation there is, one fetch-add, with steps and delays off.
// The baseline is the same access written by hand, so the figure includes the address check.
//   OMPI_MCA_osc=sm,pt2pt mpirun -n 2 bench-recording FOLDER
#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/deadline.hpp"
#include "core/settings.hpp"
#include "heddle/heddle.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/mpi/fabric/window_fabric.hpp"
#include "stress/backends/threads/thread_fabric.hpp"

namespace heddle {
namespace {

constexpr std::size_t pairs = 15;
constexpr std::size_t rounds = 200;
constexpr std::size_t operations = 100;  // Of a round.

struct Adder {
  explicit Adder(Setup& setup) : total{setup.place<Word>("total", 0, Rank{1})} {}
  Word add_here(Shared& memory) const { return memory.fetch_add(total, 1, Order::seq_cst); }
  Word add_there(Remote& memory) const { return memory.wait(memory.fetch_add(total, 1)); }
  Ptr<Word> total;
};

template <class Work>
double nanoseconds_each(Work work) {
  const Stopwatch watch;
  for (std::size_t round = 0; round < rounds; ++round) work();
  return watch.elapsed().count() * 1e9 / (rounds * operations);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <auto add, class Bare>
void compare(const char* title, common::Fabric& fabric, std::byte* memory, const Settings& settings,
             const std::filesystem::path& journal, Bare bare) {
  const auto definition = protocol<Adder>("adder", "", operation<add>("add")).definition();
  Subject subject{definition, {.settings = settings}};
  const common::BatchRequest request{.numbers = {.steps = false, .delays = false},
                                     .scenarios = {{.actors = {Script(operations)}}}};
  const Scenario& scenario = request.scenarios.front();
  common::Recorder recorder;
  common::HostActor actor{definition, settings, fabric, recorder};
  std::vector<double> plain;
  std::vector<double> added;
  std::vector<double> ratios;
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    recorder.restart(journal);
    const double recorded = nanoseconds_each([&] {
      actor.begin_round(request, 0, subject.instance(scenario), memory);
      actor.run(scenario.actors.front(), Phase::during);
    });
    plain.push_back(nanoseconds_each([&] {
      for (std::size_t n = 0; n < operations; ++n) bare();
    }));
    added.push_back(recorded - plain.back());
    ratios.push_back(recorded / plain.back());
  }
  fmt::print("{}: {:.0f} ns bare, {:.0f} ns more when recorded, {:.3f} times\n", title,
             median(plain), median(added), median(ratios));
}

void run(const std::filesystem::path& folder) {
  constexpr std::uint32_t size = 4096;
  Settings settings = resolve(common::actor_parameters(), {}, {});
  settings.set("window", "dynamic");
  mpi::WindowFabric ranks;
  std::byte* memory = ranks.attach(size, {.settings = settings});
  const mpi::Window window{mpi::Window::Flavor::dynamic, size, ranks.workers()};
  if (ranks.self() == 0) {
    compare<&Adder::add_there>("dynamic window", ranks, memory, settings, folder / "mpi", [&] {
      const Word one = 1;
      Word before = 0;
      MPI_Fetch_and_op(&one, &before, MPI_UINT64_T, 1, window.displacement(1, 0), MPI_SUM,
                       window.handle());
      MPI_Win_flush_local(1, window.handle());
    });
    ThreadFabric::SharedState shared{1};
    ThreadFabric thread{shared, 0};
    std::atomic<Word> total{0};
    compare<&Adder::add_here>("threads", thread, thread.attach(size, {.settings = settings}),
                              settings, folder / "threads", [&] { ++total; });
  }
  ranks.meet(0);
}

}  // namespace
}  // namespace heddle

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  heddle::run(argv[1]);
}
