#include "traces/formats/plain_line.hpp"

#include <array>
#include <cstring>

namespace heddle {
namespace {

// No loop here passes a line feed, so only `word` has to look where the line ends.
class Scanner {
 public:
  Scanner(std::string_view line, ValuePool& pool)
      : at_{line.data()}, end_{line.data() + line.size()}, pool_{pool} {}

  bool operation(OperationFields& fields) {
    if (!sign('{')) return false;
    do {
      if (!field(fields)) return false;
    } while (sign(','));
    return sign('}') && at_ == end_ && !fields.op.empty();
  }

 private:
  void skip_spaces() {
    while (*at_ == ' ' || *at_ == '\r') ++at_;
  }

  bool sign(char wanted) {
    if (*at_ != wanted) skip_spaces();
    if (*at_ != wanted) return false;
    ++at_;
    skip_spaces();
    return true;
  }

  template <std::size_t Size>
  bool word(const char (&wanted)[Size]) {
    constexpr std::ptrdiff_t length = Size - 1;
    if (end_ - at_ < length || std::memcmp(at_, wanted, length) != 0) return false;
    at_ += length;
    return true;
  }

  Value* place_of_field(OperationFields& fields) {
    if (word("\"actor\"")) return &fields.actor;
    if (word("\"call\"")) return &fields.call;
    if (word("\"return\"")) return &fields.returned;
    if (word("\"arg\"")) return &fields.arg;
    if (word("\"result\"")) return &fields.result;
    if (word("\"key\"")) return &fields.key;
    if (word("\"seq\"")) return &fields.seq;
    return word("\"id\"") ? &fields.id : nullptr;
  }

  bool field(OperationFields& fields) {
    if (word("\"op\"")) {
      return fields.op.empty() && sign(':') && text(fields.op) && !fields.op.empty();
    }
    Value* place = place_of_field(fields);
    if (place == nullptr || !place->is_absent() || !sign(':')) return false;
    *place = integer();
    if (place->is_absent()) *place = *at_ == '[' ? array() : scalar();
    return !place->is_absent();
  }

  bool text(std::string_view& found) {
    if (*at_ != '"') return false;
    const char* first = ++at_;
    while (*at_ >= ' ' && *at_ <= '~' && *at_ != '"' && *at_ != '\\') ++at_;
    found = {first, at_};
    return word("\"");
  }

  // Each of these gives an absent value for what it does not know.
  Value integer() {
    constexpr std::ptrdiff_t most_digits = 19;
    const bool is_negative = *at_ == '-';
    const char* first = is_negative ? at_ + 1 : at_;
    const char* last = first;
    std::uint64_t size = 0;
    for (; *last >= '0' && *last <= '9'; ++last) {
      size = 10 * size + static_cast<std::uint64_t>(*last - '0');
    }
    const auto number = static_cast<std::int64_t>(size);
    if (last == first || last - first > most_digits || number < 0) return {};
    at_ = last;
    return pool_.integer(is_negative ? -number : number);
  }

  Value scalar() {
    if (word("null")) return Value::null();
    if (word("true")) return Value::of(true);
    if (word("false")) return Value::of(false);
    if (*at_ != '"') return integer();
    std::string_view found;
    return text(found) ? pool_.text(found) : Value{};
  }

  Value array() {
    std::array<Value, 4> items;
    std::size_t count = 0;
    sign('[');
    do {
      if (count == items.size() || (items[count++] = scalar()).is_absent()) return {};
    } while (sign(','));
    return sign(']') ? pool_.array(std::span<const Value>{items}.first(count)) : Value{};
  }

  const char* at_;
  const char* end_;
  ValuePool& pool_;
};

}  // namespace

bool scan_plain_line(std::string_view line, ValuePool& pool, OperationFields& fields) {
  return Scanner{line, pool}.operation(fields);
}

}  // namespace heddle
