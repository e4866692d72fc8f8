#include "link.hpp"

namespace rma_list {
namespace {

struct LockedNode {
  Id id = 0;
  Link next;
  HEDDLE_FIELDS(id, next);

  [[nodiscard]] Ptr<LockedNode> successor() const { return next.target<LockedNode>(); }

  static LockedNode fetch(Remote& memory, Ptr<LockedNode> node) {
    return memory.wait(memory.get(node));
  }
};

class Locked : public List<LockedNode> {
 public:
  explicit Locked(heddle::Setup& setup) : List{setup}, lock_{setup.place<heddle::Word>("lock")} {}

  bool insert_after(Remote& memory, Id key, Id id) {
    lock(memory);
    const auto [anchor, seen] = find(memory, key);
    if (anchor) {
      const auto node = make_node(memory, id);
      memory.put(node.field(&LockedNode::next), seen.next);
      memory.put(anchor.field(&LockedNode::next), Link::to(node));
      memory.flush_all();
    }
    unlock(memory);
    return static_cast<bool>(anchor);
  }

  bool contains(Remote& memory, Id id) const {
    lock(memory);
    const bool found = List::contains(memory, id);
    unlock(memory);
    return found;
  }

  Sequence read(Remote& memory) const {
    lock(memory);
    const auto ids = List::read(memory);
    unlock(memory);
    return ids;
  }

 private:
  void lock(Remote& memory) const {
    memory.spin_until([&] { return memory.wait(memory.compare_swap(lock_, 0, 1)) == 0; });
  }

  // A swap, not a replace: MPI promises atomicity only between accesses of one kind.
  void unlock(Remote& memory) const {
    memory.compare_swap(lock_, 1, 0);
    memory.flush(lock_.rank());
  }

  Ptr<heddle::Word> lock_;
};

HEDDLE_REGISTER(variant<Locked>("locked", "Two-word pointers under a lock of remote atomics.",
                                Expect::holds, Expect::holds));

}  // namespace
}  // namespace rma_list
