#include "core/value_pool.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "heddle/detail/spec_state.hpp"

namespace heddle {
namespace {

constexpr std::size_t first_block_words = 64;
constexpr std::size_t largest_block_words = std::size_t{1} << 17U;

}  // namespace

Value ValuePool::word(std::uint64_t number) {
  if (std::in_range<std::int64_t>(number)) return integer(static_cast<std::int64_t>(number));
  return characters(Value::Type::decimal, std::to_string(number));
}

Value ValuePool::number(const Decimal& number) {
  const auto whole = number.integer();
  return whole ? integer(*whole) : characters(Value::Type::decimal, number.text());
}

Value ValuePool::text(std::string_view text) { return characters(Value::Type::text, text); }

Value ValuePool::array(std::span<const Value> items) {
  return this->items(Value::Type::array, items.size(), [&](std::size_t i) { return items[i]; });
}

Value ValuePool::array(std::span<const std::int64_t> integers) {
  return items(Value::Type::array, integers.size(),
               [&](std::size_t i) { return integer(integers[i]); });
}

Value ValuePool::object(std::vector<std::pair<Value, Value>> fields) {
  std::ranges::sort(fields, {}, [](const auto& field) { return field.first.text(); });
  return items(Value::Type::object, 2 * fields.size(), [&](std::size_t i) {
    return i % 2 == 0 ? fields[i / 2].first : fields[i / 2].second;
  });
}

void ValuePool::clear() {
  if (blocks_.size() > 1) blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  used_ = 0;
}

Value ValuePool::wide(std::int64_t number) {
  auto* box = allocate(Value::Type::integer, 1, sizeof number);
  box->hash = detail::mix(box->hash, static_cast<std::uint64_t>(number));
  new (box + 1) std::int64_t{number};
  return Value{reinterpret_cast<std::uint64_t>(box)};
}

Value ValuePool::characters(Value::Type type, std::string_view text) {
  auto* box = allocate(type, text.size(), text.size() + 1);
  box->hash = detail::mix(box->hash, std::hash<std::string_view>{}(text));
  *std::ranges::copy(text, reinterpret_cast<char*>(box + 1)).out = '\0';
  return Value{reinterpret_cast<std::uint64_t>(box)};
}

template <class ItemAt>
Value ValuePool::items(Value::Type type, std::size_t count, ItemAt item_at) {
  auto* box = allocate(type, count, count * sizeof(Value));
  for (std::size_t i = 0; i < count; ++i) {
    const auto* item = new (reinterpret_cast<Value*>(box + 1) + i) Value{item_at(i)};
    box->hash = detail::mix(box->hash, item->hash());
  }
  return Value{reinterpret_cast<std::uint64_t>(box)};
}

Value::Box* ValuePool::allocate(Value::Type type, std::size_t size, std::size_t payload_bytes) {
  const std::size_t words = (sizeof(Value::Box) + payload_bytes + 7) / 8;
  if (blocks_.empty() || used_ + words > blocks_.back().size) {
    const auto doubled = blocks_.empty() ? first_block_words : 2 * blocks_.back().size;
    const auto block = std::max(words, std::min(doubled, largest_block_words));
    blocks_.push_back({std::make_unique_for_overwrite<std::uint64_t[]>(block), block});
    used_ = 0;
  }
  void* place = &blocks_.back().words[std::exchange(used_, used_ + words)];
  return new (place)
      Value::Box{static_cast<std::uint64_t>(type), static_cast<std::uint32_t>(size), type};
}

}  // namespace heddle
