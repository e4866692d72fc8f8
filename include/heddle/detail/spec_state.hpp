// Copies, compares, hashes and weighs the state of any spec, from its HEDDLE_FIELDS.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>

#include "heddle/fields.hpp"
#include "heddle/value.hpp"

namespace heddle {
class Call;
}

namespace heddle::detail {

constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) * 0x9E37'79B9'7F4A'7C15U;
  return hash ^ (hash >> 32U);
}

struct Digest {
  std::uint64_t hash = 1;
  std::size_t bytes = 0;

  template <class T>
  void add(const T& part) {
    if constexpr (HasFields<T>) {
      part.heddle_with_fields([&](const auto&... field) { (add(field), ...); });
    } else if constexpr (std::is_same_v<T, Value>) {
      add(part.hash());
    } else if constexpr (std::is_same_v<T, std::string>) {
      add(std::hash<std::string>{}(part));
      bytes += part.size();
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      hash = mix(hash, static_cast<std::uint64_t>(part));
      bytes += sizeof(T);
    } else if constexpr (requires { part.has_value(); }) {
      add(part.has_value());
      if (part) add(*part);
    } else if constexpr (requires { part.begin(); }) {
      add(part.size());
      for (const auto& element : part) add(element);
      if constexpr (requires { typename T::node_type; }) bytes += part.size() * 4 * sizeof(void*);
    } else {
      std::apply([&](const auto&... element) { (add(element), ...); }, part);
    }
  }
};

class SpecState {
 public:
  virtual ~SpecState() = default;
  virtual bool step(Call& call) = 0;
  [[nodiscard]] virtual std::unique_ptr<SpecState> clone() const = 0;
  // `other` is always a state of the same spec.
  virtual void assign(const SpecState& other) = 0;
  [[nodiscard]] virtual bool equals(const SpecState& other) const = 0;
  [[nodiscard]] virtual Digest digest() const = 0;
};

template <HasFields T>
class SpecStateOf final : public SpecState {
 public:
  explicit SpecStateOf(T state) : state_{std::move(state)} {}

  bool step(Call& call) override { return state_.step(call); }
  [[nodiscard]] std::unique_ptr<SpecState> clone() const override {
    return std::make_unique<SpecStateOf>(state_);
  }
  void assign(const SpecState& other) override { state_ = state_of(other); }
  [[nodiscard]] bool equals(const SpecState& other) const override {
    return have_equal_fields(state_, state_of(other));
  }
  [[nodiscard]] Digest digest() const override {
    Digest digest{.bytes = sizeof(*this)};
    digest.add(state_);
    return digest;
  }

 private:
  static const T& state_of(const SpecState& other) {
    return static_cast<const SpecStateOf&>(other).state_;
  }

  T state_;
};

}  // namespace heddle::detail
