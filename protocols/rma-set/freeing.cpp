// Sets that free their nodes.
#include "set.hpp"

namespace rma_set {
namespace {

class FreedAtOnce {
 public:
  explicit FreedAtOnce(heddle::Setup& setup) : pool_{setup.pool<Node>("nodes")} {}

  Ptr<Node> make(Remote& memory) { return pool_.allocate(memory); }
  void retire(Remote& memory, Ptr<Node> node) { pool_.free(memory, node); }
  static bool protect(Remote& /*memory*/, Ptr<Node> /*node*/, std::uint32_t /*slot*/) {
    return false;
  }

 private:
  heddle::Pool<Node> pool_;
};

// Hazard pointers (Michael, 2004). Each actor names the node that it is at and the one before. A
// node that is named when it is retired is kept for the rest of the round.
class Hazards : public FreedAtOnce {
 public:
  explicit Hazards(heddle::Setup& setup)
      : FreedAtOnce{setup}, named_{setup.per_actor<Ptr<Node>>("hazards", slots)} {}

  void retire(Remote& memory, Ptr<Node> node) {
    for (std::uint32_t n = 0; n < slots * memory.actors(); ++n) {
      const heddle::Actor other{n / slots};
      if (other != memory.actor() && memory.wait(memory.fetch(named_[other][n % slots])) == node)
        return;
    }
    FreedAtOnce::retire(memory, node);
  }

  // The caller must then see that the node is still linked.
  bool protect(Remote& memory, Ptr<Node> node, std::uint32_t slot) {
    memory.wait(memory.exchange(named_[memory.actor()][slot], node));
    return true;
  }

 private:
  static constexpr std::uint32_t slots = 2;

  heddle::PerActor<Ptr<Node>> named_;
};

HEDDLE_REGISTER(variant<Set<FreedAtOnce>>("freed", "Frees a node as soon as it is unlinked.",
                                          Expect::violated));
HEDDLE_REGISTER(variant<Set<Hazards>>("hazard", "Frees a node once no hazard pointer names it.",
                                      Expect::holds));

}  // namespace
}  // namespace rma_set
