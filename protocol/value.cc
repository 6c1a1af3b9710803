#include "protocol/value.h"

#include "base/numbers.h"
#include "protocol/reply.h"

namespace scoria {
namespace {

using Kind = Value::Kind;

constexpr int kMaxDepth = 1000;

int64_t NumberIn(std::string_view line) {
  const auto number = ParseInt64(line);
  if (!number) throw ProtocolError("invalid number in a reply");
  return *number;
}

// Returns false if `input` ends first.
bool Take(std::string_view& input, Value& value, int depth) {
  if (depth > kMaxDepth) throw ProtocolError("a reply is nested too deeply");
  const size_t end = input.find("\r\n", 1);
  if (end == std::string_view::npos) return false;
  value.kind = static_cast<Kind>(input.front());
  const std::string_view line = input.substr(1, end - 1);
  input.remove_prefix(end + 2);

  switch (value.kind) {
    case Kind::kNull: return true;
    case Kind::kStatus:
    case Kind::kError:
    case Kind::kDouble:
    case Kind::kBigNumber: value.text = line; return true;
    case Kind::kInteger: value.integer = NumberIn(line); return true;
    case Kind::kBoolean: value.integer = line == "t"; return true;
    case Kind::kBulk:
    case Kind::kVerbatim: {
      const int64_t length = NumberIn(line);
      if (length < 0) {
        value.kind = Kind::kNullBulk;
        return true;
      }
      if (input.size() < static_cast<uint64_t>(length) + 2) return false;
      value.text = input.substr(0, length);
      input.remove_prefix(length + 2);
      return true;
    }
    case Kind::kArray:
    case Kind::kMap:
    case Kind::kSet:
    case Kind::kPush: {
      const int64_t count = NumberIn(line);
      if (count < 0) {
        value.kind = Kind::kNullArray;
        return true;
      }
      for (uint64_t left = static_cast<uint64_t>(count) * (value.kind == Kind::kMap ? 2 : 1); left > 0; --left) {
        if (!Take(input, value.elements.emplace_back(), depth + 1)) return false;
      }
      return true;
    }
    default: throw ProtocolError("unknown type of reply");
  }
}

}  // namespace

std::optional<Value> TakeValue(std::string_view& input) {
  std::string_view rest = input;
  Value value;
  if (!Take(rest, value, 0)) return std::nullopt;
  input = rest;
  return value;
}

std::string EncodeRequest(Request request) {
  std::string bytes;
  Reply(bytes, Protocol::kResp2).BulkArray(request);
  return bytes;
}

}  // namespace scoria
