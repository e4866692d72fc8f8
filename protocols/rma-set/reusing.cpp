// Sets that never free a node, but use it again at once. Only a tag then tells it from the old one.
#include <utility>

#include "set.hpp"

namespace rma_set {
namespace {

class Reused {
 public:
  explicit Reused(heddle::Setup& setup) : pool_{setup.pool<Node>("nodes")} {}

  Ptr<Node> make(Remote& memory) {
    return spare_ ? std::exchange(spare_, {}) : pool_.allocate(memory);
  }
  void retire(Remote& /*memory*/, Ptr<Node> node) { spare_ = node; }
  static bool protect(Remote& /*memory*/, Ptr<Node> /*node*/, std::uint32_t /*slot*/) {
    return false;
  }

 private:
  heddle::Pool<Node> pool_;
  Ptr<Node> spare_;
};

// Another actor may still swap the link of a node that is gone.
struct Unmarked : Set<Reused> {
  using Set::Set;

  bool remove(Remote& memory, Key key) {
    for (;;) {
      const Window at = find(memory, key);
      if (!at.has_key || unlink(memory, at)) return at.has_key;
    }
  }
};

using Untagged = Set<Reused, false>;

HEDDLE_REGISTER(variant<Set<Reused>>("tagged", "Mark, then unlink. Each link has a tag.",
                                     Expect::holds));
HEDDLE_REGISTER(variant<Untagged>("untagged", "Without tags, a reused node passes for the old one.",
                                  Expect::violated));
HEDDLE_REGISTER(variant<Unmarked>("unmarked", "Removes with one swap on the predecessor.",
                                  Expect::violated));

}  // namespace
}  // namespace rma_set
