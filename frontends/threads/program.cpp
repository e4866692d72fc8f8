#include "frontends/threads/program.hpp"

#include <unistd.h>

#include <algorithm>

namespace heddle::threads {
namespace {

// What all copies of the program have in common.
struct Start {
  Runtime& runtime;
  native::Main main;
  std::vector<native::Main> constructors;
  std::vector<std::string> given;
  Locations locations;
  Instance instance{.layout = locations.layout(), .ranks = 1};
  // A program may change its arguments, as getopt and strtok do.
  std::vector<std::string> words = given;
  std::vector<char*> arguments{};

  void restore_arguments() {
    arguments.clear();
    for (std::size_t n = 0; n < words.size(); ++n) {
      std::ranges::copy(given[n], words[n].begin());
      arguments.push_back(words[n].data());
    }
    arguments.push_back(nullptr);
    optind = 1;
  }
};

// It runs on the first thread's own stack.
Word run_main(Word given) {
  Start& start = *reinterpret_cast<Start*>(given);
  const auto count = static_cast<int>(start.words.size());
  for (const native::Main constructor : start.constructors)
    constructor(count, start.arguments.data(), environ);
  start.runtime.hooks().exit(start.main(count, start.arguments.data(), environ));
  return 0;
}

class MainProgram final : public Program {
 public:
  MainProgram(std::shared_ptr<Start> start, Origin origin)
      : start_{std::move(start)}, origin_{std::make_shared<const Origin>(std::move(origin))} {}

  [[nodiscard]] const std::shared_ptr<const Origin>& origin() const override { return origin_; }
  [[nodiscard]] std::unique_ptr<Program> with_origin(Origin origin) const override {
    return std::make_unique<MainProgram>(start_, std::move(origin));
  }
  [[nodiscard]] NativeCode* native_code() const override { return &start_->runtime; }

  const Instance& prepare(Trace& trace, const Scenario& scenario) override {
    trace.restart();
    if (trace.names.empty()) trace.names.assign(thread_bodies.begin(), thread_bodies.end());
    trace.origin = origin_;
    trace.layout = start_->instance.layout;
    trace.scenario = scenario;
    start_->runtime.use(start_->locations);
    return start_->instance;
  }

  void run(ActorPort& port, std::span<const Invocation> /*script*/) const override {
    start_->restore_arguments();
    start_->runtime.run(
        port, Callback{reinterpret_cast<Word>(run_main), reinterpret_cast<Word>(start_.get())});
  }
  void run_spawned(ActorPort& port, Word argument) const override {
    start_->runtime.run_spawned(port, argument);
  }

 private:
  std::shared_ptr<Start> start_;
  std::shared_ptr<const Origin> origin_;
};

}  // namespace

std::unique_ptr<Program> program_of(Runtime& runtime, native::Main main, std::span<char*> arguments,
                                    Origin origin, const Layout& layout) {
  auto start = std::make_shared<Start>(Start{runtime,
                                             main,
                                             runtime.image().constructors(),
                                             {arguments.begin(), arguments.end()},
                                             Locations{layout}});
  return std::make_unique<MainProgram>(std::move(start), std::move(origin));
}

}  // namespace heddle::threads
