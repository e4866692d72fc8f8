// The twin of the protocol `stack`, as ordinary code. Each of three threads pushes and pops in
// turn. SPARE is how many bytes of globals and of heap it has, and barely touches.
#include <heddle/record.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#ifndef SPARE
#define SPARE 1
#endif

char spare_globals[SPARE];

namespace {

struct Node {
  int value = 0;
  std::atomic<Node*> next;
};

std::atomic<Node*> top;

void push(int value) {
  auto* node = new Node{value};
  for (Node* first = top.load();;) {
    node->next = first;
    if (top.compare_exchange_strong(first, node)) return;
  }
}

int pop() {
  for (Node* first = top.load(); first != nullptr;) {
    if (top.compare_exchange_strong(first, first->next.load())) return first->value;
  }
  return 0;
}

void work(int self) {
  constexpr const char* json[] = {"null", "1", "2", "3", "4", "5", "6"};
  for (int call = 0; call < 2; ++call) {
    const int fresh = 1 + 2 * self + call;
    if ((self + call) % 2 == 0) {
      heddle_record_call("push", nullptr, json[fresh]);
      push(fresh);
      heddle_record_return(nullptr);
    } else {
      heddle_record_call("pop", nullptr, nullptr);
      heddle_record_return(json[pop()]);
    }
  }
}

}  // namespace

int main() {
  static char* volatile spare_heap = static_cast<char*>(std::malloc(SPARE));
  spare_globals[SPARE / 2] = spare_heap[SPARE / 2] = 1;
  std::thread second{work, 1};
  std::thread third{work, 2};
  work(0);
  second.join();
  third.join();
}
