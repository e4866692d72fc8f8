#include "frontends/threads/protocol.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/blame.hpp"

namespace heddle::threads {
namespace {

// Stands on a thread's own stack, and has the runtime pass each call on to the actor's port.
class Proxy final : public detail::Port {
 public:
  Proxy(native::Hooks& hooks, const detail::Port& port) : Port{port}, hooks_{hooks} {}

  // `work` is given the runtime and the thread.
  template <class Work>
  void ask(Work work) {
    const Runtime::Service service = [](Runtime& runtime, Thread& self, Word given) {
      runtime.before_steps(self);
      (*reinterpret_cast<Work*>(given))(runtime, self);
      return Word{0};
    };
    hooks_.ask({native::Call::run}, nullptr, reinterpret_cast<Word>(service),
               reinterpret_cast<Word>(&work), 0);
  }

  detail::Bits perform(const detail::Access& access) override {
    detail::Bits found;
    ask([&](Runtime&, Thread& self) { found = self.port->perform(access); });
    return found;
  }
  void mark(const char* name, std::int64_t value) override {
    ask([&](Runtime&, Thread& self) { self.port->mark(name, value); });
  }
  void append(std::uint32_t index, std::int64_t item) override {
    ask([&](Runtime&, Thread& self) { self.port->append(index, item); });
  }
  void fail(const char* claim, Site site) override {
    ask([&](Runtime&, Thread& self) { self.port->fail(claim, site); });
  }
  // Its spins are found as a program's are.
  void spin(detail::SpinEvent /*event*/, Site /*site*/) override {}

  // Shared memory has none of these.
  detail::Ticket start(const detail::Access& /*access*/, const void* /*source*/) override {
    std::abort();
  }
  void wait(detail::Ticket /*ticket*/, Site /*site*/) override { std::abort(); }
  const void* result(detail::Ticket /*ticket*/, Site /*site*/) override { std::abort(); }

 private:
  native::Hooks& hooks_;
};

// What all copies of the program have in common.
struct Holder {
  struct Sized {
    Locations locations;
    Instance instance;
  };

  Runtime& runtime;
  Subject subject;
  std::optional<Layout> recorded;
  std::map<const Layout*, Sized> sizes{};
  std::vector<void*> states{};  // Each actor's, in this execution.
};

struct Task {
  const Holder& holder;
  const ActorPort& port;
  std::span<const Invocation> script;
};

// It runs on the thread's own stack.
Word run_script(Word given) {
  const auto& [holder, port, script] = *reinterpret_cast<const Task*>(given);
  Proxy proxy{holder.runtime.hooks(), port};
  for (const Invocation& call : script) {
    const detail::Method& method = holder.subject.protocol().methods[call.method];
    void* state = holder.states[number(proxy.actor)];
    proxy.ask([&](Runtime&, Thread& self) { self.port->begin_operation(method, call); });
    try {
      const Reply reply = method.invoke(state, proxy, call.arguments);
      proxy.ask([&](Runtime&, Thread& self) { self.port->end_operation(reply); });
    } catch (...) {
      proxy.ask([](Runtime& runtime, Thread& self) {
        const Blame blame = blame_for_exception();
        runtime.fail(self, blame.type, blame.what.data());
      });
    }
  }
  return 0;
}

class HeldProtocol final : public Program {
 public:
  HeldProtocol(std::shared_ptr<Holder> holder, Origin origin)
      : holder_{std::move(holder)}, origin_{std::make_shared<const Origin>(std::move(origin))} {}

  [[nodiscard]] const std::shared_ptr<const Origin>& origin() const override { return origin_; }
  [[nodiscard]] std::unique_ptr<Program> with_origin(Origin origin) const override {
    return std::make_unique<HeldProtocol>(holder_, std::move(origin));
  }
  [[nodiscard]] NativeCode* native_code() const override { return &holder_->runtime; }

  const Instance& prepare(Trace& trace, const Scenario& scenario) override {
    Holder& holder = *holder_;
    const Instance& declared = holder.subject.prepare(trace, scenario);
    if (!holder.sizes.contains(declared.layout.get())) {
      Layout layout = holder.recorded.value_or(*declared.layout);
      layout.copy_image_of(*declared.layout);
      holder.sizes.emplace(declared.layout.get(), Holder::Sized{Locations{layout}, declared});
    }
    auto& [locations, instance] = holder.sizes.at(declared.layout.get());
    trace.layout = instance.layout = locations.layout();
    trace.origin = origin_;
    holder.states.resize(scenario.actors.size());
    holder.runtime.use(locations, [&holder, scenario] {
      holder.runtime.allocate_within([&] {
        const auto state = holder.subject.construct_anew(scenario);
        for (void*& own : holder.states)
          own = std::memcpy(std::malloc(state.size()), state.data(), state.size());
      });
    });
    return instance;
  }

  // No two threads are alike, since their addresses differ.
  void run(ActorPort& port, std::span<const Invocation> script) const override {
    const Task task{*holder_, port, script};
    port.has_asked_who = true;
    holder_->runtime.run(
        port, Callback{reinterpret_cast<Word>(run_script), reinterpret_cast<Word>(&task)});
  }

 private:
  std::shared_ptr<Holder> holder_;
  std::shared_ptr<const Origin> origin_;
};

}  // namespace

std::unique_ptr<Program> program_of(Runtime& runtime, const Subject& subject,
                                    const Layout* recorded) {
  auto holder = std::make_shared<Holder>(
      Holder{runtime, subject, recorded != nullptr ? std::optional{*recorded} : std::nullopt});
  return std::make_unique<HeldProtocol>(std::move(holder), *subject.origin());
}

}  // namespace heddle::threads
