// The part of heddle that runs inside a program's own process, in place of its main.
#pragma once

#include <algorithm>
#include <span>

#include "campaign/programs/task.hpp"
#include "checker/criteria.hpp"
#include "frontends/native/image.hpp"
#include "model/model.hpp"
#include "model/search/strategy.hpp"

namespace heddle::programs {

struct Work {
  native::Hooks& hooks;
  native::Image image;
  native::Main main;
  std::span<char*> arguments;
  Task task;
  Criteria criteria;
  std::filesystem::path folder;
  Stopwatch since_progress{};

  [[nodiscard]] model::StrategyKind strategy() const {
    const auto all = model::strategies();
    return *std::ranges::find(all, task.request.strategy.value_or("auto"),
                              &model::StrategyKind::name);
  }

  void report(std::uint64_t runs) {
    if (since_progress.elapsed() < Seconds{0.2}) return;
    save_progress(runs, folder);
    since_progress = {};
  }
};

// Of the time. If that does not exhaust a program, the rest is for samples.
constexpr double share_of_the_search = 0.7;

constexpr const char* no_recorded_call =
    "The program recorded no call with heddle/record.h, so the spec checked nothing.";

// Each worker has its own. It replays the task's trace, if that has a schedule.
Result do_work(Work& work);
Result stress(Work& work);

}  // namespace heddle::programs
