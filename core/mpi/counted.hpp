// Shared ownership within one thread. The judge copies several pointers for each call of MPI, and
// std::shared_ptr is twice the size, and counts with atomics.
#pragma once

#include <cstddef>
#include <utility>

namespace heddle::mpi {

template <class T>
class Counted {
 public:
  Counted() = default;
  template <class... Arguments>
  static Counted make(Arguments&&... arguments) {
    Counted made;
    made.box_ = new Box{std::in_place, std::forward<Arguments>(arguments)...};
    return made;
  }

  Counted(const Counted& other) : box_{other.box_} {
    if (box_ != nullptr) ++box_->owners;
  }
  Counted(Counted&& other) noexcept : box_{std::exchange(other.box_, nullptr)} {}
  Counted& operator=(Counted other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Counted() {
    if (box_ != nullptr && --box_->owners == 0) destroy(box_);
  }

  explicit operator bool() const { return box_ != nullptr; }
  T& operator*() const { return box_->value; }
  T* operator->() const { return &box_->value; }
  friend bool operator==(const Counted&, const Counted&) = default;

 private:
  struct Box {
    template <class... Arguments>
    explicit Box(std::in_place_t /*tag*/, Arguments&&... arguments)
        : value{std::forward<Arguments>(arguments)...} {}

    std::size_t owners = 1;
    T value;
  };

  // Apart, so that the rest of a destructor is small enough to be inlined.
  [[gnu::noinline]] static void destroy(Box* box) { delete box; }

  Box* box_ = nullptr;
};

}  // namespace heddle::mpi
