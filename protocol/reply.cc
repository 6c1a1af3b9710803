#include "protocol/reply.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/numbers.h"

namespace scoria {
namespace {

constexpr std::string_view kEndOfLine = "\r\n";
constexpr size_t kLongBytes = 4 << 20;

}  // namespace

ReplyTooLarge::ReplyTooLarge(size_t max_bytes)
    : std::runtime_error(fmt::format("the reply would be larger than the {} bytes that maxmemory allows", max_bytes)) {}

void Reply::Boolean(bool value) { resp3() ? Raw(value ? "#t\r\n" : "#f\r\n") : Integer(value); }

void Reply::Double(double value) { DoubleText(FormatDouble(value)); }

std::span<char> Reply::BlankBulk(size_t size) {
  Header('$', size);
  MakeRoom(size + kEndOfLine.size());
  const size_t start = out_.size();
  out_.append(size + kEndOfLine.size(), '\0').replace(start + size, kEndOfLine.size(), kEndOfLine);
  return {out_.data() + start, size};
}

void Reply::Verbatim(std::string_view text, std::string_view format) {
  resp3() ? Blob('=', fmt::format("{}:{}", format, text)) : Bulk(text);
}

void Reply::Prepend(size_t position, absl::FunctionRef<void()> write) {
  const size_t end = out_.size();
  write();
  const std::string written = out_.substr(end);
  out_.resize(end);
  out_.insert(position, written);
}

// Moving a string needs both copies at once, so a long one moves seldom. Pages that are never touched take no memory.
void Reply::Grow(size_t needed) {
  if (needed > max_bytes_) throw ReplyTooLarge(max_bytes_);
  const size_t room = std::min(needed + std::min(needed / 8, kLongBytes) + kFirstRoom, max_bytes_);
  if (on_growth_) on_growth_(room - room_);
  room_ = room;
  if (room > out_.capacity()) out_.reserve(out_.size() < kLongBytes ? room : std::min(8 * room, max_bytes_));
}

void Reply::Header(char type, int64_t number) {
  char line[24] = {type};
  char* end = std::to_chars(line + 1, line + sizeof line - kEndOfLine.size(), number).ptr;
  end = std::ranges::copy(kEndOfLine, end).out;
  Raw({line, end});
}

void Reply::Line(char type, std::string_view text) {
  MakeRoom(1 + text.size() + kEndOfLine.size());
  out_ += type;
  for (const char c : text) out_ += c == '\r' || c == '\n' ? ' ' : c;
  out_ += kEndOfLine;
}

void Reply::Blob(char type, std::string_view bytes) {
  Header(type, bytes.size());
  Raw(bytes);
  Raw(kEndOfLine);
}

}  // namespace scoria
