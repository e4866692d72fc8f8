// What a program calls the memory at an address, as far as its debug information tells. A block of
// the heap has no type of its own, so it gets that of a pointer to it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontends/native/call_stacks.hpp"
#include "heddle/detail/region.hpp"

namespace heddle::native {

struct Name {
  std::string text;  // Such as "queue.tail", or "Node#2.next" for the second Node that was named.
  detail::Format format{};
  Word size_of_target = 0;  // If it is a pointer to what has a size.
};

// For one execution.
class Names {
 public:
  Names(const Image& image, const CallStacks& stacks) : image_{image}, stacks_{stacks} {}

  // A `size` of 0 names the whole of what starts there. `threads` are all, by their numbers.
  Name of(Word address, Word size, const std::vector<Thread*>& threads);

 private:
  // With `count` elements of its type, if it is an array that a pointer leads to.
  struct Object {
    Variable variable;
    Word count = 1;

    [[nodiscard]] bool contains(Word address) const {
      return address - variable.address < count * variable.type.size();
    }
  };

  [[nodiscard]] std::vector<Object> variables(const std::vector<Thread*>& threads) const;
  std::optional<Object> in_heap(Word address, std::vector<Object> objects,
                                const std::vector<Thread*>& threads);
  [[nodiscard]] Name unnamed(Word address, const std::vector<Thread*>& threads);

  const Image& image_;
  const CallStacks& stacks_;
  std::vector<Object> known_;  // In the heap.
  std::map<std::string, std::uint32_t> counts_;
  std::map<Word, std::uint32_t> untyped_blocks_;
};

}  // namespace heddle::native
