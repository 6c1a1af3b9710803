#include "encoding/json/cbor.h"

#include <array>

#include "encoding/byte_order.h"
#include "encoding/bytes.h"
#include "encoding/json/chunks.h"
#include "encoding/json/floats.h"
#include "encoding/json/parse.h"
#include "encoding/json/scalars.h"

namespace scoria::json {
namespace {

enum class Major : uint8_t { kUnsigned, kNegative, kBytes, kText, kArray, kMap, kTag, kSimple };

constexpr uint64_t kBrainFloatTag = 65536;
constexpr std::array kFloatsByWidth = {kFloat16, kFloat32, kFloat64};

class CborReader {
 public:
  CborReader(std::string_view cbor, uint64_t max_bytes) : in_(cbor), max_bytes_(max_bytes) {}

  std::string ReadAll() {
    ReadItem(0);
    Expect(in_.empty());
    return std::move(out_);
  }

 private:
  struct Head {
    Major major;
    int width;  // The argument took 2 to this power of bytes, or none if it is negative.
    uint64_t argument;
  };

  static void Expect(bool holds) {
    if (!holds) throw CorruptData("a JSON document is not the CBOR that RedisJSON writes");
  }

  Head ReadHead() {
    const uint8_t first = in_.U8();
    const uint8_t small = first & 31;
    const int width = small - 24;
    Expect(width <= 3);
    return {static_cast<Major>(first >> 5), width, width < 0 ? small : BigEndian(in_.Bytes(1 << width))};
  }

  std::string_view ReadString(Major major) {
    const Head head = ReadHead();
    Expect(head.major == major);
    return in_.Bytes(head.argument);
  }

  void ReadItem(int depth) {
    Expect(depth <= kMaxDepth);
    switch (const Head head = ReadHead(); head.major) {
      case Major::kUnsigned: AppendNumber(out_, head.argument); break;
      case Major::kNegative:
        Expect(head.argument <= INT64_MAX);
        AppendNumber(out_, -1 - static_cast<int64_t>(head.argument));
        break;
      case Major::kBytes: return Expect(false);
      case Major::kText: AppendString(out_, in_.Bytes(head.argument)); break;
      case Major::kArray: return WriteEach("[]", head.argument, [&] { ReadItem(depth + 1); });
      case Major::kMap:
        return WriteEach("{}", head.argument, [&] {
          AppendString(out_, ReadString(Major::kText));
          out_ += ':';
          ReadItem(depth + 1);
        });
      case Major::kTag: return ReadTypedArray(head.argument);
      case Major::kSimple: return WriteSimple(head);
    }
  }

  template <typename WriteOne>
  void WriteEach(std::string_view brackets, uint64_t count, WriteOne write_one) {
    out_ += brackets.front();
    for (uint64_t i = 0; i < count; ++i) {
      if (i > 0) out_ += ',';
      write_one();
      CheckDocumentSize(out_.size(), max_bytes_);
    }
    out_ += brackets.back();
  }

  // Outside a typed array, a float is narrow only where that loses nothing.
  void WriteSimple(const Head& head) {
    if (head.width > 0) {
      const FloatFormat format = kFloatsByWidth.at(head.width - 1);
      const double number = format.Decode(head.argument);
      Expect(format.Shorten(number).has_value());
      return AppendNumber(out_, number);
    }
    constexpr uint64_t kFalse = 20;
    constexpr std::array kWords = {"false", "true", "null"};
    Expect(head.argument - kFalse < kWords.size());
    out_ += kWords[head.argument - kFalse];
  }

  // The bits of RFC 8746's tags are 010, then float, signed, little-endian, and two for the width.
  void ReadTypedArray(uint64_t tag) {
    const size_t width = tag & 3;
    const bool is_signed = tag & 8;
    std::optional<FloatFormat> format;
    if (tag == kBrainFloatTag) format = kBrainFloat16;
    else if (tag >> 2 == 0b10101 && width < kFloatsByWidth.size()) format = kFloatsByWidth[width];
    else Expect(tag >> 4 == 0b100 && ((tag & 4) != 0) == (width > 0));

    const size_t size = format ? format->bytes() : 1 << width;
    ByteReader elements(ReadString(Major::kBytes));
    Expect(elements.rest().size() % size == 0);
    WriteEach("[]", elements.rest().size() / size, [&] {
      const uint64_t bits = LittleEndian(elements.Bytes(size));
      if (!format) return AppendNumber(out_, is_signed ? Number(SignExtended(bits, size)) : Number(bits));
      const std::optional<double> number = format->Shorten(format->Decode(bits));
      Expect(number.has_value());
      AppendNumber(out_, *number);
    });
  }

  ByteReader in_;
  const uint64_t max_bytes_;
  std::string out_;
};

}  // namespace

std::string FromCbor(std::string_view cbor, uint64_t max_bytes) { return CborReader(cbor, max_bytes).ReadAll(); }

}  // namespace scoria::json
