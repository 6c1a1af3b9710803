#include "storage/types/bitmap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>

namespace scoria {
namespace {

constexpr uint64_t kChunkBits = ChunkCursor::kPieceBytes * 8;
constexpr uint64_t kUnitsPerChunk = 2;

uint64_t BytesToHold(uint64_t bits) { return (bits + 7) / 8; }

// The whole bytes that a field touches, as one number.
class FieldBytes {
 public:
  FieldBytes(const String& string, BitRange field)
      : offset_(field.begin / 8),
        bytes_(BytesToHold(field.end) - offset_, '\0'),
        shift_(-field.end % 8),
        mask_(((Wide{1} << field.size()) - 1) << shift_) {
    string.Read(offset_, bytes_);
    for (const char byte : bytes_) number_ = number_ << 8 | static_cast<uint8_t>(byte);
  }

  uint64_t field() const { return (number_ & mask_) >> shift_; }

  void WriteWithField(String& string, uint64_t bits) {
    Wide number = (number_ & ~mask_) | (Wide{bits} << shift_ & mask_);
    for (auto byte = bytes_.rbegin(); byte != bytes_.rend(); ++byte, number >>= 8) *byte = static_cast<char>(number);
    string.Write(offset_, bytes_);
  }

 private:
  using Wide = __uint128_t;

  uint64_t offset_;
  std::string bytes_;
  uint64_t shift_;
  Wide mask_;
  Wide number_ = 0;
};

// The 64 bits from `offset` on, with the first as the most significant.
uint64_t WordAt(std::string_view bytes, size_t offset) {
  uint64_t word = 0;
  if (offset + sizeof word <= bytes.size()) std::memcpy(&word, bytes.data() + offset, sizeof word);
  else std::memcpy(&word, bytes.data() + offset, bytes.size() - offset);
  return std::endian::native == std::endian::little ? __builtin_bswap64(word) : word;
}

// Calls `visit(position, word, mask)` for each stored word that overlaps the range, until it returns false. The mask
// has the word's bits that are in the range.
template <typename Visitor>
void ForEachStoredWord(const String& string, BitRange range, Visitor visit) {
  if (range.size() == 0) return;
  for (ChunkCursor chunk(string, range.begin / 8, BytesToHold(range.end)); chunk.valid(); chunk.Next()) {
    string.key().txn().Charge(kUnitsPerChunk);
    const std::string_view bytes = chunk.bytes();
    const uint64_t start = chunk.offset() * 8;
    const uint64_t end = std::min(range.end, start + bytes.size() * 8);
    for (uint64_t position = std::max(start, range.begin / 64 * 64); position < end; position += 64) {
      uint64_t mask = UINT64_MAX;
      if (position < range.begin) mask >>= range.begin - position;
      if (position + 64 > range.end) mask &= UINT64_MAX << (position + 64 - range.end);
      if (!visit(position, WordAt(bytes, (position - start) / 8), mask)) return;
    }
  }
}

std::optional<uint64_t> FindSetBit(const String& string, BitRange range) {
  std::optional<uint64_t> found;
  ForEachStoredWord(string, range, [&](uint64_t position, uint64_t word, uint64_t mask) {
    if (word & mask) found = position + std::countl_zero(word & mask);
    return !found;
  });
  return found;
}

std::optional<uint64_t> FindClearBit(const String& string, BitRange range) {
  uint64_t first = range.begin;  // Every bit before it is set.
  ForEachStoredWord(string, range, [&](uint64_t position, uint64_t word, uint64_t mask) {
    if (position > first) return false;  // What was skipped is clear.
    first = position + std::countl_zero(~word & mask);
    return first == position + 64;
  });
  return first < range.end ? std::optional(first) : std::nullopt;
}

// One chunk's worth of bits. Loops over it have a fixed length, so they are vectorised.
using Block = std::array<uint64_t, kChunkBits / 64>;

template <typename Operation>
void Update(Block& block, const Block& other, Operation operation) {
  for (size_t i = 0; i < block.size(); ++i) block[i] = operation(block[i], other[i]);
}

// The source's chunk at `offset`. Offsets must be asked for in order.
Block TakeBlock(ChunkCursor& source, uint64_t offset) {
  Block block{};
  if (!source.valid() || source.offset() != offset) return block;
  source.bytes().copy(reinterpret_cast<char*>(block.data()), sizeof block);
  source.Next();
  return block;
}

Block CombineBlocks(BitOperator op, std::deque<ChunkCursor>& sources, uint64_t offset) {
  Block result = TakeBlock(sources.front(), offset);
  Block others{};  // For kExactlyOne, the bits that were seen twice. Otherwise those in any source but the first.
  for (auto source = sources.begin() + 1; source != sources.end(); ++source) {
    const Block block = TakeBlock(*source, offset);
    if (op == BitOperator::kAnd) {
      Update(result, block, std::bit_and());
    } else if (op == BitOperator::kXor) {
      Update(result, block, std::bit_xor());
    } else if (op == BitOperator::kExactlyOne) {
      for (size_t i = 0; i < block.size(); ++i) others[i] |= result[i] & block[i];
      Update(result, block, std::bit_or());
    } else {
      Update(others, block, std::bit_or());
    }
  }
  switch (op) {
    case BitOperator::kAnd:
    case BitOperator::kXor: break;
    case BitOperator::kOr: Update(result, others, std::bit_or()); break;
    case BitOperator::kNot: std::ranges::transform(result, result.begin(), std::bit_not()); break;
    case BitOperator::kOnlyFirst:
    case BitOperator::kExactlyOne: Update(result, others, [](uint64_t a, uint64_t b) { return a & ~b; }); break;
    case BitOperator::kOnlyOthers: Update(result, others, [](uint64_t a, uint64_t b) { return ~a & b; }); break;
    case BitOperator::kFirstAndOther: Update(result, others, std::bit_and()); break;
  }
  return result;
}

uint64_t FirstStoredOffset(const std::deque<ChunkCursor>& sources) {
  uint64_t offset = UINT64_MAX;
  for (const ChunkCursor& source : sources) {
    if (source.valid()) offset = std::min(offset, source.offset());
  }
  return offset;
}

}  // namespace

uint64_t ReadBits(const String& string, BitRange field) { return FieldBytes(string, field).field(); }
void WriteBits(String& string, BitRange field, uint64_t bits) {
  FieldBytes(string, field).WriteWithField(string, bits);
}

uint64_t CountSetBits(const String& string, BitRange range) {
  uint64_t count = 0;
  ForEachStoredWord(string, range, [&](uint64_t, uint64_t word, uint64_t mask) {
    count += std::popcount(word & mask);
    return true;
  });
  return count;
}

std::optional<uint64_t> FindBit(const String& string, BitRange range, bool set) {
  return set ? FindSetBit(string, range) : FindClearBit(string, range);
}

void CombineBits(BitOperator op, std::span<const String> sources, String& result) {
  uint64_t size = 0;
  std::deque<ChunkCursor> chunks;
  for (const String& source : sources) {
    size = std::max(size, source.size());
    chunks.emplace_back(source, 0, source.size());
  }
  if (size == 0) return;
  result.Write(size, {});
  for (uint64_t offset = 0;; offset += sizeof(Block)) {
    if (op != BitOperator::kNot) offset = FirstStoredOffset(chunks);  // Only NOT makes something of nothing.
    if (offset >= size) return;
    result.key().txn().Charge(kUnitsPerChunk * sources.size());
    const Block block = CombineBlocks(op, chunks, offset);
    if (block == Block{}) continue;
    result.Write(offset,
                 {reinterpret_cast<const char*>(block.data()), std::min<uint64_t>(sizeof block, size - offset)});
  }
}

}  // namespace scoria
