// Two threads pop a Treiber stack. BROKEN deletes a node while the other may still look at it.
#include <atomic>
#include <cassert>
#include <thread>

struct Node {
  int value;
  Node* next;
};
std::atomic<Node*> top;

int pop(Node*& retired) {
  Node* node = top.load();
  while (!top.compare_exchange_strong(node, node->next)) {
  }
  const int value = node->value;
#ifdef BROKEN
  delete node;
#else
  retired = node;
#endif
  return value;
}

int main() {
  top = new Node{1, new Node{2, nullptr}};
  Node* retired[2] = {};
  int got[2];
  std::thread other([&] { got[1] = pop(retired[1]); });
  got[0] = pop(retired[0]);
  other.join();
  assert(got[0] + got[1] == 3);
  for (Node* node : retired) delete node;
}
