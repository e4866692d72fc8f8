#include "core/json_parser.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/input.hpp"
#include "base/text.hpp"

namespace heddle {

namespace json = simdjson::ondemand;

class JsonParser::Impl {
 public:
  explicit Impl(ValuePool& pool) : pool_{pool} {}

  const std::vector<JsonField>& fields(std::string_view part) {
    fields_.clear();
    json::document document =
        parser_.iterate(part.data(), part.size(), part.size() + simdjson::SIMDJSON_PADDING);
    for (auto field : document.get_object()) {
      const std::string_view name = field.unescaped_key();
      fields_.push_back({name, convert(field.value(), 1)});
    }
    if (document.current_location().error() == simdjson::SUCCESS) {
      throw Error{"more follows the object"};
    }
    return fields_;
  }

  Value object() {
    std::vector<std::pair<Value, Value>> named;
    named.reserve(fields_.size());
    for (const auto& [name, value] : fields_) named.emplace_back(pool_.text(name), value);
    return make_object(std::move(named));
  }

  const char* reached = nullptr;

 private:
  Value convert(json::value value, std::size_t depth) {
    if (depth > max_nesting) throw Error{fmt::format("values nest more than {} deep", max_nesting)};
    reached = value.raw_json_token().data();
    switch (value.type()) {
      case json::json_type::string: return pool_.text(value.get_string());
      case json::json_type::array: return convert_array(value.get_array(), depth);
      case json::json_type::object: return convert_object(value.get_object(), depth);
      default: return convert_token(value.raw_json_token());
    }
  }

  Value convert_array(json::array array, std::size_t depth) {
    const auto first = items_.size();
    for (auto item : array) items_.push_back(convert(item.value(), depth + 1));
    const Value result = pool_.array(std::span<const Value>{items_}.subspan(first));
    items_.resize(first);
    return result;
  }

  Value convert_object(json::object object, std::size_t depth) {
    std::vector<std::pair<Value, Value>> named;
    for (auto field : object) {
      const Value name = pool_.text(field.unescaped_key());
      named.emplace_back(name, convert(field.value(), depth + 1));
    }
    return make_object(std::move(named));
  }

  Value make_object(std::vector<std::pair<Value, Value>> named) {
    const Value object = pool_.object(std::move(named));
    for (std::size_t i = 2; i < object.items().size(); i += 2) {
      if (object[i] == object[i - 2]) {
        throw Error{fmt::format("the field \"{}\" is given twice", abridged(object[i].text()))};
      }
    }
    return object;
  }

  // Numbers are read from their digits, since a double would round them.
  Value convert_token(std::string_view token) {
    token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
    if (const auto integer = parse_integer<std::int64_t>(token)) return pool_.integer(*integer);
    if (token == "null") return Value::null();
    if (token == "true" || token == "false") return Value::of(token == "true");
    if (const auto number = Decimal::parse(token)) return pool_.number(*number);
    throw Error{fmt::format("'{}' is no JSON value", abridged(token))};
  }

  ValuePool& pool_;
  json::parser parser_;
  std::vector<JsonField> fields_;
  std::vector<Value> items_;
};

JsonParser::JsonParser(ValuePool& pool) : impl_{std::make_unique<Impl>(pool)} {}

JsonParser::~JsonParser() = default;

const std::vector<JsonField>& JsonParser::fields(std::string_view text) {
  padded_.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
  const auto part = std::string_view{padded_}.substr(0, text.size());
  impl_->reached = part.data();
  const auto start = part.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || part[start] != '{') {
    throw Error{fmt::format("expected a JSON object, but found '{}'", abridged(part, 30))};
  }
  if (part[part.find_last_not_of(" \t\r\n")] != '}') {
    throw Error{"the JSON object does not end with '}'; is it cut short?"};
  }
  try {
    return impl_->fields(part);
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::UTF8_ERROR) throw Error{"the text is not UTF-8"};
    throw Error{fmt::format("this is not valid JSON ({})", error.what())};
  }
}

// simdjson reads a scalar that stands alone by other functions than one inside an object.
Value JsonParser::value(std::string_view text) {
  const auto& only = fields(fmt::format(R"({{"value":{}}})", text));
  if (only.size() != 1) throw Error{"it is more than one value"};
  return only.front().value;
}

std::size_t JsonParser::line_reached() const {
  return 1 + static_cast<std::size_t>(std::count(padded_.data(), impl_->reached, '\n'));
}

Value JsonParser::object() { return impl_->object(); }

void require_utf8(std::string_view text, std::uint32_t first_line) {
  if (simdjson::validate_utf8(text)) return;
  for (auto number = first_line;; ++number) {
    const auto line = text.substr(0, text.find('\n'));
    if (!simdjson::validate_utf8(line)) reject_line(number, "the text is not UTF-8");
    text.remove_prefix(line.size() + 1);
  }
}

}  // namespace heddle
