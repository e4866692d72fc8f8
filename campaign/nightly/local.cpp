#include "campaign/nightly/local.hpp"

#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>

#include "campaign/nightly/cell.hpp"

namespace heddle::nightly {

void run_locally(NightlyRun& run, std::span<const std::size_t> cells, std::size_t jobs,
                 StopToken stop, const std::function<void(std::size_t)>& on_end) {
  for (const auto& [name, text] : run.environment) setenv(name.c_str(), text.c_str(), 1);
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  const auto work = [&] {
    for (auto n = next++; n < cells.size() && !stop.requested(); n = next++) {
      std::optional<std::string> unsaved;
      try {
        run_cell(run, cells[n], stop, unsaved);
        const std::lock_guard lock{mutex};
        on_end(cells[n]);
      } catch (const std::exception&) {
        next = cells.size();
        const std::lock_guard lock{mutex};
        failure = std::current_exception();
        if (unsaved) run.unsaved[cells[n]] = *std::move(unsaved);
      }
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() + 1 < std::min(jobs, cells.size())) threads.emplace_back(work);
  work();
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace heddle::nightly
