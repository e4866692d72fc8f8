// What the compiled part of libstdc++ does to memory that threads share: the links of its lists and
// trees, and the count of references to an exception.
#include <unwind.h>

#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {
namespace {

struct ListNode {
  ListNode* next;
  ListNode* previous;
};

template <class... Links>
[[gnu::always_inline]] inline void relinks(Links*... links) {
  if (is_modelled()) (ask({Call::write}, links, sizeof *links), ...);
}

// The library drops a reference with an acq_rel atomic that no hook sees. The padding after the
// count stands in for it. The sizes are those of the Itanium ABI on x86-64.
constexpr Word size_of_an_exceptions_header = 128;
constexpr Word size_of_a_dependent_exception = 112;

[[gnu::always_inline]] inline void drops_reference_to(Word object) {
  if (object == 0 || !is_modelled()) return;
  ask({Call::atomic, sizeof(int), Action::add, Order::acq_rel},
      object - size_of_an_exceptions_header + sizeof(int));
}

}  // namespace

#define HEDDLE_MEMBER(name, links, arguments, ...) \
  HEDDLE_HOOK(Word, name, __VA_ARGS__) {           \
    relinks links;                                 \
    return next_##name() arguments;                \
  }
HEDDLE_MEMBER(_ZNSt8__detail15_List_node_base7_M_hookEPS0_, (&at->previous, &at->previous->next),
              (node, at), ListNode* node, ListNode* at)
HEDDLE_MEMBER(_ZNSt8__detail15_List_node_base9_M_unhookEv,
              (&node->previous->next, &node->next->previous), (node), ListNode* node)
HEDDLE_MEMBER(_ZNSt8__detail15_List_node_base10_M_reverseEv, (head), (head), ListNode* head)
HEDDLE_MEMBER(_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_,
              (&at->previous, &at->previous->next, &first->previous->next, &last->previous),
              (at, first, last), ListNode* at, ListNode* first, ListNode* last)

// Any change of a tree may move its root, which its header's second word points to.
HEDDLE_MEMBER(_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_, (header + 1),
              (is_left, node, parent, header), bool is_left, void* node, void* parent, Word* header)
HEDDLE_MEMBER(_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_, (header + 1),
              (node, header), void* node, Word* header)

HEDDLE_HOOK(void, _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv, Word* pointer) {
  drops_reference_to(*pointer);
  next__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv()(pointer);
}

// The end of a handler calls it. An exception that was rethrown from a pointer is a dependent one.
HEDDLE_HOOK(void, _Unwind_DeleteException, _Unwind_Exception* exception) {
  constexpr Word primary = 0x474E'5543'432B'2B00;  // "GNUCC++", and 0.
  const Word end = word_of(exception + 1);
  if (exception->exception_class == primary) drops_reference_to(end);
  if (exception->exception_class == primary + 1)
    drops_reference_to(*reinterpret_cast<const Word*>(end - size_of_a_dependent_exception));
  next__Unwind_DeleteException()(exception);
}

}  // namespace heddle::native
