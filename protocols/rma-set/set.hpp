// Michael's ordered list ("High performance dynamic lock-free hash tables and list-based sets",
// 2002). A node is removed by marking its own link and then unlinking it. Whoever finds a marked
// node helps.
#pragma once

#include <cstdint>
#include <string>

#include <heddle/heddle.hpp>

namespace rma_set {

using heddle::Expect;
using heddle::Ptr;
using heddle::Remote;
using Key = std::int64_t;

struct Node;
using Link = heddle::Tagged<Node>;

struct Node {
  Key key = 0;
  Link next;
  HEDDLE_FIELDS(key, next);
};

// `Nodes` says where nodes come from, and what becomes of one that has been unlinked.
template <class Nodes, bool has_tags = true>
class Set {
 public:
  explicit Set(heddle::Setup& setup) : head_{setup.place<Link>("head")}, nodes_{setup} {}

  bool add(Remote& memory, Key key) {
    Ptr<Node> node;
    for (;;) {
      const Window at = find(memory, key);
      if (at.has_key) {
        if (node) nodes_.retire(memory, node);
        return false;
      }
      if (!node) node = nodes_.make(memory);
      const auto next = node.field(&Node::next);
      memory.replace(node.field(&Node::key), key);
      memory.replace(next, after(memory.wait(memory.fetch(next)), at.link.pointer()));
      memory.flush(node.rank());
      if (swap(memory, at.previous, at.link, after(at.link, node))) return true;
    }
  }

  bool remove(Remote& memory, Key key) {
    for (;;) {
      const Window at = find(memory, key);
      if (!at.has_key) return false;
      const auto next = at.link.pointer().field(&Node::next);
      if (!swap(memory, next, at.next, after(at.next, at.next.pointer(), true))) continue;
      if (!unlink(memory, at)) find(memory, key);
      return true;
    }
  }

  bool contains(Remote& memory, Key key) { return find(memory, key).has_key; }

 protected:
  // The first node whose key is not lower, or null: the link to it, where that is, and its own
  // link.
  struct Window {
    Ptr<Link> previous;
    Link link;
    Link next{};
    bool has_key = false;
  };

  Window find(Remote& memory, Key key) {
    Window at;
    memory.spin_until([&] { return walk(memory, key, at); });
    return at;
  }

  bool unlink(Remote& memory, const Window& at) {
    if (!swap(memory, at.previous, at.link, after(at.link, at.next.pointer()))) return false;
    nodes_.retire(memory, at.link.pointer());
    return true;
  }

 private:
  // What replaces a link.
  static Link after(Link old, Ptr<Node> node, bool is_marked = false) {
    return Link{node, is_marked, has_tags ? old.tag() + 1 : 0};
  }

  static bool swap(Remote& memory, Ptr<Link> link, Link old, Link replacement,
                   heddle::Site site = heddle::Site::here()) {
    return memory.wait(memory.compare_swap(link, old, replacement, site), site) == old;
  }

  // Returns false if the list changed under it.
  bool walk(Remote& memory, Key key, Window& found) {
    Window at{head_, memory.wait(memory.fetch(head_))};
    const auto is_linked = [&] { return memory.wait(memory.fetch(at.previous)) == at.link; };
    for (std::uint32_t slot = 0; const auto node = at.link.pointer();) {
      if (nodes_.protect(memory, node, slot) && !is_linked()) return false;
      at.next = memory.wait(memory.fetch(node.field(&Node::next)));
      const Key own = memory.wait(memory.fetch(node.field(&Node::key)));
      if (!is_linked()) return false;
      if (at.next.is_marked()) {
        if (!unlink(memory, at)) return false;
        at.link = after(at.link, at.next.pointer());
      } else if (own < key) {
        at = {node.field(&Node::next), at.next};
        slot = 1 - slot;
      } else {
        at.has_key = own == key;
        break;
      }
    }
    found = at;
    return true;
  }

  Ptr<Link> head_;
  Nodes nodes_;
};

template <class Variant>
heddle::Protocol variant(const std::string& name, const std::string& summary, Expect verdict) {
  using heddle::operation, heddle::Phase;
  constexpr auto keys = heddle::range(1, 2);
  const Expect on_hardware = verdict == Expect::holds ? verdict : Expect::either;
  return heddle::protocol<Variant>(
             "rma-set/" + name, summary,
             operation<&Variant::add>("add", {keys}, {.phases = Phase::before | Phase::during}),
             operation<&Variant::remove>("remove", {keys}),
             operation<&Variant::contains>("contains", {keys}, {.phases = Phase::after}))
      .spec("set")
      .symmetric()
      .property(heddle::sometimes("operations-overlap", heddle::operations_overlap))
      .preset("prefill", "2")
      .expect("rma", verdict)
      .expect("mpi", on_hardware)
      .expect("verbs", on_hardware)
      .expect("threads", on_hardware);
}

}  // namespace rma_set
