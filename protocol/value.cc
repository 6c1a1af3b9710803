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
  const std::optional<Token> token = TakeToken(input);
  if (!token) return false;
  value = {token->kind, std::string(token->text), token->integer};
  for (uint64_t left = token->elements; left > 0; --left) {
    if (!Take(input, value.elements.emplace_back(), depth + 1)) return false;
  }
  return true;
}

}  // namespace

std::optional<Token> TakeToken(std::string_view& input) {
  const size_t end = input.find("\r\n", 1);
  if (end == std::string_view::npos) return std::nullopt;
  const auto kind = static_cast<Kind>(input.front());
  const std::string_view line = input.substr(1, end - 1);
  input.remove_prefix(end + 2);

  switch (kind) {
    case Kind::kNull: return Token{kind};
    case Kind::kStatus:
    case Kind::kError:
    case Kind::kDouble:
    case Kind::kBigNumber: return Token{kind, line};
    case Kind::kInteger: return Token{.kind = kind, .integer = NumberIn(line)};
    case Kind::kBoolean: return Token{.kind = kind, .integer = line == "t"};
    case Kind::kBulk:
    case Kind::kVerbatim: {
      const int64_t length = NumberIn(line);
      if (length < 0) return Token{Kind::kNullBulk};
      if (input.size() < static_cast<uint64_t>(length) + 2) return std::nullopt;
      const Token token{kind, input.substr(0, length)};
      input.remove_prefix(length + 2);
      return token;
    }
    case Kind::kArray:
    case Kind::kMap:
    case Kind::kSet:
    case Kind::kPush: {
      const int64_t count = NumberIn(line);
      if (count < 0) return Token{Kind::kNullArray};
      return Token{.kind = kind, .elements = static_cast<uint64_t>(count) * (kind == Kind::kMap ? 2 : 1)};
    }
    default: throw ProtocolError("unknown type of reply");
  }
}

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
