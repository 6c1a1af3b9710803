#include "tests/support/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "base/text.h"

namespace scoria {

using Kind = Value::Kind;

Value Ok() { return Status("OK"); }
Value Status(std::string_view text) { return {.kind = Kind::kStatus, .text = std::string(text)}; }
Value Err(std::string_view text) { return {.kind = Kind::kError, .text = std::string(text)}; }
Value Integer(int64_t number) { return {.kind = Kind::kInteger, .integer = number}; }
Value Bulk(std::string_view bytes) { return {.kind = Kind::kBulk, .text = std::string(bytes)}; }
Value Nil() { return {.kind = Kind::kNullBulk}; }
Value NilArray() { return {.kind = Kind::kNullArray}; }
Value Array(std::vector<Value> elements) { return {.kind = Kind::kArray, .elements = std::move(elements)}; }

Value BulkArray(const std::vector<std::string>& strings) {
  Value array = Array({});
  for (const std::string& string : strings) array.elements.push_back(Bulk(string));
  return array;
}

std::vector<std::string> SortedTexts(const Value& value) {
  std::vector<std::string> texts;
  texts.reserve(value.elements.size());
  for (const Value& element : value.elements) texts.push_back(element.text);
  std::ranges::sort(texts);
  return texts;
}

const Value& FieldOf(const Value& map, std::string_view name) {
  for (size_t i = 0; i + 1 < map.elements.size(); i += 2) {
    if (map.elements[i].text == name) return map.elements[i + 1];
  }
  throw std::out_of_range(fmt::format("no {} in {}", name, ToString(map)));
}

std::string InfoField(const Value& info, std::string_view name) {
  const size_t line = info.text.find(fmt::format("\n{}:", name));
  if (line == std::string::npos) throw std::out_of_range(fmt::format("no {} in {}", name, info.text));
  const size_t start = line + name.size() + 2;
  return info.text.substr(start, info.text.find('\r', start) - start);
}

std::string ToString(const Value& value) {
  constexpr size_t kMaxShownBytes = 300;
  const char kind = static_cast<char>(value.kind);
  switch (value.kind) {
    case Kind::kNull: return "null";
    case Kind::kNullBulk: return "nil";
    case Kind::kNullArray: return "nil-array";
    case Kind::kInteger:
    case Kind::kBoolean: return fmt::format("{}{}", kind, value.integer);
    case Kind::kArray:
    case Kind::kMap:
    case Kind::kSet:
    case Kind::kPush: {
      std::string text = fmt::format("{}[", kind);
      for (const Value& element : value.elements) text += (text.size() > 2 ? " " : "") + ToString(element);
      return text + "]";
    }
    default:
      return kind + Quote(value.text.substr(0, kMaxShownBytes)) +
             (value.text.size() > kMaxShownBytes ? fmt::format("...({} bytes)", value.text.size()) : "");
  }
}

void PrintTo(const Value& value, std::ostream* out) { *out << ToString(value); }

}  // namespace scoria
