#pragma once

#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace scoria {

enum class Protocol : uint8_t { kResp2 = 2, kResp3 = 3 };

class ReplyTooLarge : public std::runtime_error {
 public:
  explicit ReplyTooLarge(size_t max_bytes);
};

// Appends RESP to a string. Callers speak in RESP3's types, and a RESP2 client gets what Redis would send it instead.
class Reply {
 public:
  // Told of each further amount that a large reply is about to take. It may throw to prevent that.
  using OnGrowth = std::function<void(size_t bytes)>;

  // Throws ReplyTooLarge rather than let `out` grow past `max_bytes`.
  Reply(std::string& out, Protocol protocol, size_t max_bytes = SIZE_MAX, OnGrowth on_growth = {})
      : out_(out), protocol_(protocol), max_bytes_(max_bytes), on_growth_(std::move(on_growth)) {}

  bool resp3() const { return protocol_ == Protocol::kResp3; }
  void set_protocol(Protocol protocol) { protocol_ = protocol; }

  void Ok() { Raw("+OK\r\n"); }
  // These two are single lines: any CR or LF in the text becomes a space. An error starts with its code.
  void Status(std::string_view text) { Line('+', text); }
  void Error(std::string_view text) { Line('-', text); }

  void Integer(int64_t value) { Header(':', value); }
  void Boolean(bool value);
  void Double(double value);
  void DoubleText(std::string_view digits) { resp3() ? Line(',', digits) : Bulk(digits); }
  void BigNumber(std::string_view digits) { resp3() ? Line('(', digits) : Bulk(digits); }
  void Null() { Raw(resp3() ? "_\r\n" : "$-1\r\n"); }
  void NullArray() { Raw(resp3() ? "_\r\n" : "*-1\r\n"); }

  void Bulk(std::string_view bytes) { Blob('$', bytes); }
  void BulkOrNull(std::optional<std::string_view> bytes) { bytes ? Bulk(*bytes) : Null(); }
  // A bulk string of zeros, to be filled in before anything else is appended.
  std::span<char> BlankBulk(size_t size);
  void Verbatim(std::string_view text, std::string_view format = "txt");

  // Each is followed by its elements; a map by a key and a value for each entry.
  void Array(size_t count) { Header('*', count); }
  void Set(size_t count) { Header(resp3() ? '~' : '*', count); }
  void Push(size_t count) { Header(resp3() ? '>' : '*', count); }
  void Map(size_t count) { resp3() ? Header('%', count) : Array(2 * count); }

  // A list of pairs, such as members with scores: nested in RESP3, flat in RESP2. Pair() precedes each.
  void Pairs(size_t count) { Array(resp3() ? count : 2 * count); }
  void Pair() {
    if (resp3()) Array(2);
  }

  template <typename Strings>
  void BulkArray(const Strings& strings) {
    Array(std::size(strings));
    for (const auto& string : strings) Bulk(string);
  }

  // An entry of a map.
  void Field(std::string_view name, std::string_view value) {
    Bulk(name);
    Bulk(value);
  }
  void Field(std::string_view name, int64_t value) {
    Bulk(name);
    Integer(value);
  }

  // For a count that is known only afterwards: note the position, write the elements, and then prepend their header.
  size_t position() const { return out_.size(); }
  void Prepend(size_t position, absl::FunctionRef<void()> write);
  void Truncate(size_t position) { out_.resize(position); }

  // Bytes that are RESP already.
  void Raw(std::string_view resp) {
    MakeRoom(resp.size());
    out_.append(resp);
  }

 private:
  static constexpr size_t kFirstRoom = 16 << 10;

  void MakeRoom(size_t bytes) {
    if (out_.size() + bytes > room_) Grow(out_.size() + bytes);
  }
  void Grow(size_t needed);
  void Header(char type, int64_t number);
  void Line(char type, std::string_view text);
  void Blob(char type, std::string_view bytes);

  std::string& out_;
  Protocol protocol_;
  size_t max_bytes_;
  size_t room_ = std::min(kFirstRoom, max_bytes_);
  OnGrowth on_growth_;
};

}  // namespace scoria
