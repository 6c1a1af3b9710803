#include "protocol/request_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"

namespace scoria {
namespace {

constexpr size_t kMaxLineBytes = 64 << 10;
constexpr int64_t kMaxArgumentsBeforeAuth = 10;
constexpr int64_t kMaxBulkBytesBeforeAuth = 16 << 10;
constexpr size_t kMaxRetainedArguments = 64;

// The line at the front of `input`, once its two closing bytes have arrived.
std::optional<std::string_view> HeaderLine(std::string_view input, const char* if_too_long) {
  const size_t end = std::ranges::find(input, '\r') - input.begin();
  if (end > kMaxLineBytes) throw ProtocolError(if_too_long);
  if (end + 2 > input.size()) return std::nullopt;
  return input.substr(0, end);
}

// Nearly every length has one to three digits, which need none of the general parser's checks.
int64_t LengthIn(std::string_view digits) {
  int64_t length = 0;
  for (const char digit : digits) {
    if (digit < (length == 0 ? '1' : '0') || digit > '9' || length > 99) return ParseInt64(digits).value_or(-1);
    length = 10 * length + (digit - '0');
  }
  return digits.empty() ? -1 : length;
}

}  // namespace

std::optional<Request> RequestParser::Parse(std::string_view input, const RequestLimits& limits) {
  if (input.empty()) return std::nullopt;
  if (input.front() != '*') return ParseInline(input);
  if (!announced_count_ && !ParseArrayHeader(input, limits)) return std::nullopt;
  while (extents_.size() < *announced_count_) {
    if (!ParseBulk(input, limits)) return std::nullopt;
  }
  views_.clear();
  for (const Extent& extent : extents_) views_.emplace_back(input.data() + extent.offset, extent.length);
  return views_;
}

void RequestParser::Reset() {
  if (extents_.size() > kMaxRetainedArguments) {
    extents_ = std::vector<Extent>();
    views_ = std::vector<std::string_view>();
  }
  position_ = 0;
  announced_count_.reset();
  extents_.clear();
}

std::optional<Request> RequestParser::ParseInline(std::string_view input) {
  const size_t end = input.find('\n');
  if (std::min(end, input.size()) > kMaxLineBytes) throw ProtocolError("too big inline request");
  if (end == std::string_view::npos) return std::nullopt;
  const auto words = SplitWords(input.substr(0, end));
  if (!words) throw ProtocolError("unbalanced quotes in request");
  position_ = end + 1;
  inline_request_ = OwnedRequest(*words);
  return inline_request_.view();
}

bool RequestParser::ParseArrayHeader(std::string_view input, const RequestLimits& limits) {
  const auto line = HeaderLine(input, "too big mbulk count string");
  if (!line) return false;
  const int64_t short_count = LengthIn(line->substr(1));
  const auto count = short_count >= 0 ? short_count : ParseInt64(line->substr(1));
  if (!count || *count > INT32_MAX) throw ProtocolError("invalid multibulk length");
  if (!limits.authenticated && *count > kMaxArgumentsBeforeAuth) {
    throw ProtocolError("unauthenticated multibulk length");
  }
  announced_count_ = std::max<int64_t>(*count, 0);
  position_ = line->size() + 2;
  return true;
}

bool RequestParser::ParseBulk(std::string_view input, const RequestLimits& limits) {
  const auto line = HeaderLine(input.substr(position_), "too big bulk count string");
  if (!line) return false;
  if (input[position_] != '$') throw ProtocolError(fmt::format("expected '$', got '{}'", input[position_]));
  const int64_t announced = LengthIn(line->substr(1));
  const auto length = static_cast<uint64_t>(announced);
  if (announced < 0 || length > limits.max_bulk_bytes) throw ProtocolError("invalid bulk length");
  if (!limits.authenticated && length > kMaxBulkBytesBeforeAuth) throw ProtocolError("unauthenticated bulk length");
  if (length > limits.max_value_bytes) {
    throw ProtocolError(fmt::format("invalid bulk length: maxmemory allows {} bytes", limits.max_value_bytes));
  }

  const size_t offset = position_ + line->size() + 2;
  const size_t end = offset + length + 2;
  if (end + extents_.size() * (sizeof(Extent) + sizeof(std::string_view)) > limits.max_request_bytes) {
    throw ProtocolError(fmt::format("too big request: maxmemory and client-query-buffer-limit allow {} bytes",
                                    limits.max_request_bytes));
  }
  if (end > input.size()) return false;
  extents_.push_back({offset, length});
  position_ = end;
  return true;
}

}  // namespace scoria
