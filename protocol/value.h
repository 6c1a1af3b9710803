// Replies as a client sees them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/request.h"

namespace scoria {

struct Value {
  enum class Kind : char {
    kStatus = '+',
    kError = '-',
    kInteger = ':',
    kBulk = '$',
    kArray = '*',
    kNull = '_',
    kDouble = ',',
    kBoolean = '#',
    kBigNumber = '(',
    kVerbatim = '=',
    kMap = '%',
    kSet = '~',
    kPush = '>',
    kNullBulk = 'b',   // RESP2's $-1.
    kNullArray = 'a',  // RESP2's *-1.
  };

  Kind kind = Kind::kNull;
  std::string text;             // Of every scalar but an integer or a boolean, as it was sent.
  int64_t integer = 0;          // Of an integer or a boolean.
  std::vector<Value> elements;  // A map alternates keys and values.

  bool operator==(const Value&) const = default;
};

// A scalar, or the header of an aggregate, as a view of its bytes.
struct Token {
  Value::Kind kind;
  std::string_view text;
  int64_t integer = 0;
  uint64_t elements = 0;  // How many values follow, as its elements.
};

// Takes one token from the front of `input`. If not all of it is there, what is left of `input` is of no use.
std::optional<Token> TakeToken(std::string_view& input);

// Takes one value from the front of `input`, or leaves `input` alone if not all of it is there. Throws ProtocolError.
std::optional<Value> TakeValue(std::string_view& input);

// A request as a client sends it.
std::string EncodeRequest(Request request);

}  // namespace scoria
