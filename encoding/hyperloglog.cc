#include "encoding/hyperloglog.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "encoding/byte_order.h"

namespace scoria::hll {
namespace {

constexpr std::string_view kMagic = "HYLL";
constexpr size_t kEncodingAt = 4;
constexpr size_t kCountAt = 8;
constexpr char kDense = 0;
constexpr char kSparse = 1;

constexpr int kIndexBits = 14;
constexpr int kRankBits = 64 - kIndexBits;
constexpr uint8_t kRegisterMask = 0x3f;

constexpr uint32_t kMaxShortZeros = 64;
constexpr uint32_t kMaxRankedRun = 4;
constexpr uint8_t kMaxSparseRank = 32;
constexpr int kJoinSteps = 5;  // How far Redis looks for runs to join. Looking further would give other bytes.

void WriteLittleEndian(std::span<char> bytes, uint64_t number) {
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(number >> 8 * i);
}

// MurmurHash64A with Redis's seed, which is part of the format.
uint64_t HashElement(std::string_view element) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t word) { return word ^ word >> 47; };
  uint64_t hash = 0xadc83b19 ^ element.size() * kFactor;
  for (; element.size() >= 8; element.remove_prefix(8)) {
    hash = (hash ^ fold(LittleEndian({element.data(), 8}) * kFactor) * kFactor) * kFactor;
  }
  if (!element.empty()) hash = (hash ^ LittleEndian(element)) * kFactor;
  return fold(fold(hash) * kFactor);
}

bool HasHeader(std::string_view header, char encoding) {
  return header.size() >= kHeaderBytes && header.starts_with(kMagic) && header[kEncodingAt] == encoding;
}

std::string NewSketch(char encoding, size_t size) {
  std::string sketch(kMagic);
  sketch.resize(size);
  sketch[kEncodingAt] = encoding;
  return sketch;
}

// ---- Sparse sketches ----

struct Run {
  uint8_t rank;
  uint32_t length;
  size_t bytes = 1;
};

Run RunAt(std::string_view sketch, size_t offset) {
  if (offset >= sketch.size()) throw DamagedSketch();
  const auto byte = static_cast<uint8_t>(sketch[offset]);
  if (byte & 0x80) return {.rank = static_cast<uint8_t>((byte >> 2 & 0x1f) + 1), .length = (byte & 3U) + 1};
  if (!(byte & 0x40)) return {.rank = 0, .length = byte + 1U};
  if (offset + 1 == sketch.size()) throw DamagedSketch();
  return {.rank = 0, .length = ((byte & 0x3fU) << 8 | static_cast<uint8_t>(sketch[offset + 1])) + 1, .bytes = 2};
}

std::string EncodeRun(uint8_t rank, uint32_t length) {
  if (length == 0) return {};
  const uint32_t n = length - 1;
  if (rank > 0) return {static_cast<char>(0x80 | (rank - 1) << 2 | n)};
  if (length <= kMaxShortZeros) return {static_cast<char>(n)};
  return {static_cast<char>(0x40 | n >> 8), static_cast<char>(n)};
}

void JoinEqualRuns(std::string& sketch, size_t offset) {
  for (int step = 0; step < kJoinSteps && offset + 1 < sketch.size(); ++step) {
    const Run run = RunAt(sketch, offset);
    const Run next = run.rank > 0 ? RunAt(sketch, offset + 1) : Run{};
    if (run.rank > 0 && next.rank == run.rank && run.length + next.length <= kMaxRankedRun) {
      sketch.replace(offset, 2, EncodeRun(run.rank, run.length + next.length));
    } else {
      offset += run.bytes;
    }
  }
}

// Returns nothing, and changes nothing, if the result cannot be sparse.
std::optional<bool> RaiseSparse(std::string& sketch, Observation seen, size_t max_bytes) {
  if (seen.rank > kMaxSparseRank) return std::nullopt;
  size_t previous = kHeaderBytes;
  size_t offset = kHeaderBytes;
  uint32_t before = seen.index;
  Run run = RunAt(sketch, offset);
  while (before >= run.length) {
    before -= run.length;
    previous = offset;
    offset += run.bytes;
    run = RunAt(sketch, offset);
  }
  if (run.rank >= seen.rank) return false;

  const std::string split =
      EncodeRun(run.rank, before) + EncodeRun(seen.rank, 1) + EncodeRun(run.rank, run.length - before - 1);
  if (split.size() > run.bytes && sketch.size() + split.size() - run.bytes > max_bytes) return std::nullopt;
  sketch.replace(offset, run.bytes, split);
  JoinEqualRuns(sketch, previous);
  return true;
}

void UnpackSparse(std::string_view sketch, Registers& registers) {
  size_t index = 0;
  for (size_t offset = kHeaderBytes; offset < sketch.size();) {
    const Run run = RunAt(sketch, offset);
    if (run.length > kRegisters - index) throw DamagedSketch();
    std::fill_n(registers.begin() + index, run.length, run.rank);
    index += run.length;
    offset += run.bytes;
  }
  if (index != kRegisters) throw DamagedSketch();
}

// ---- Dense sketches ----

// Spreads the eight registers in six bytes over the eight bytes of a word, by halves.
void UnpackDense(std::string_view sketch, Registers& registers) {
  const char* packed = sketch.data() + kHeaderBytes;
  for (size_t index = 0; index < kRegisters; index += 8, packed += 6) {
    uint64_t word = LittleEndian({packed, 3}) | LittleEndian({packed + 3, 3}) << 32;
    word = (word & 0x00000fff00000fff) | (word & 0x00fff00000fff000) << 4;
    word = (word & 0x003f003f003f003f) | (word & 0x0fc00fc00fc00fc0) << 2;
    WriteLittleEndian({reinterpret_cast<char*>(&registers[index]), 8}, word);
  }
}

Registers Unpack(std::string_view sketch) {
  Registers registers;
  IsSparse(sketch) ? UnpackSparse(sketch, registers) : UnpackDense(sketch, registers);
  return registers;
}

// ---- Ertl's estimator. Its two series correct for the registers that are empty and for those that are full. ----

double Sigma(double x) {
  if (x == 1) return INFINITY;
  double sum = x;
  for (double weight = 1, last = -1; sum != last; weight *= 2) {
    x *= x;
    last = sum;
    sum += x * weight;
  }
  return sum;
}

double Tau(double x) {
  if (x == 0 || x == 1) return 0;
  double sum = 1 - x;
  for (double weight = 0.5, last = -1; sum != last; weight /= 2) {
    x = std::sqrt(x);
    last = sum;
    sum -= (1 - x) * (1 - x) * weight;
  }
  return sum / 3;
}

}  // namespace

bool IsDense(std::string_view header, uint64_t size) { return size == kDenseBytes && HasHeader(header, kDense); }
bool IsSparse(std::string_view header) { return HasHeader(header, kSparse); }

std::optional<uint64_t> CachedCount(std::string_view header) {
  const uint64_t count = LittleEndian(header.substr(kCountAt, 8));
  return count >> 63 ? std::nullopt : std::optional(count);
}

void CacheCount(std::string& header, uint64_t count) { WriteLittleEndian({&header[kCountAt], 8}, count); }
void ForgetCount(std::string& header) { header[kHeaderBytes - 1] |= '\x80'; }

Observation Observe(std::string_view element) {
  const uint64_t hash = HashElement(element);
  return {.index = static_cast<uint32_t>(hash % kRegisters),
          .rank = static_cast<uint8_t>(std::countr_zero(hash >> kIndexBits | uint64_t{1} << kRankBits) + 1)};
}

bool RaiseInGroup(std::span<char, kGroupBytes> group, Observation seen) {
  const uint64_t bits = LittleEndian({group.data(), group.size()});
  const uint32_t shift = seen.index % 4 * 6;
  const uint64_t rank = bits >> shift & kRegisterMask;
  if (rank >= seen.rank) return false;
  WriteLittleEndian(group, bits + ((seen.rank - rank) << shift));
  return true;
}

uint64_t Estimate(const Registers& registers) {
  constexpr double kAlpha = 0.721347520444481703680;  // 1 / (2 ln 2)
  constexpr double kCount = kRegisters;
  std::array<uint32_t, kRegisterMask + 1> with_rank{};
  for (const uint8_t rank : registers) ++with_rank[rank];
  double sum = kCount * Tau((kCount - with_rank[kRankBits + 1]) / kCount);
  for (int rank = kRankBits; rank >= 1; --rank) sum = (sum + with_rank[rank]) / 2;
  sum += kCount * Sigma(with_rank[0] / kCount);
  return std::llround(kAlpha * kCount * kCount / sum);
}

std::string EmptySparse() { return NewSketch(kSparse, kHeaderBytes) + EncodeRun(0, kRegisters); }
std::string EmptyDense() { return NewSketch(kDense, kDenseBytes); }

bool Raise(std::string& sketch, Observation seen, size_t max_sparse_bytes) {
  if (IsSparse(sketch)) {
    if (const std::optional<bool> raised = RaiseSparse(sketch, seen, max_sparse_bytes)) return *raised;
    AssignDense(sketch, Unpack(sketch));
  }
  return RaiseInGroup(std::span(sketch).subspan(GroupOffset(seen.index)).first<kGroupBytes>(), seen);
}

void MergeInto(Registers& registers, std::string_view sketch) {
  const Registers other = Unpack(sketch);
  for (size_t i = 0; i < kRegisters; ++i) registers[i] = std::max(registers[i], other[i]);
}

void AssignDense(std::string& sketch, const Registers& registers) {
  sketch.resize(kDenseBytes);
  sketch[kEncodingAt] = kDense;
  for (uint32_t i = 0; i < kRegisters; i += 4) {
    const uint32_t bits = registers[i] | registers[i + 1] << 6 | registers[i + 2] << 12 | registers[i + 3] << 18;
    WriteLittleEndian({&sketch[GroupOffset(i)], kGroupBytes}, bits);
  }
}

uint64_t Estimate(std::string_view sketch) { return Estimate(Unpack(sketch)); }

std::string DescribeRuns(std::string_view sketch) {
  std::string text;
  for (size_t offset = kHeaderBytes; offset < sketch.size();) {
    const Run run = RunAt(sketch, offset);
    if (!text.empty()) text += ' ';
    if (run.rank > 0) text += fmt::format("v:{},{}", run.rank, run.length);
    else text += fmt::format("{}:{}", run.bytes == 1 ? 'z' : 'Z', run.length);
    offset += run.bytes;
  }
  return text;
}

bool PassesSelfTest() {
  constexpr uint64_t kElements = 100'000;
  constexpr size_t kMaxSparseBytes = 3000;
  constexpr double kTolerance = 0.05;  // Six standard errors.
  std::string sparse = EmptySparse();
  std::string dense = EmptyDense();
  for (uint64_t count = 1; count <= kElements; ++count) {
    const Observation seen = Observe(std::to_string(count));
    if (Raise(sparse, seen, kMaxSparseBytes) != Raise(dense, seen)) return false;
    if (!std::has_single_bit(count)) continue;
    const uint64_t estimate = Estimate(dense);
    if (Estimate(sparse) != estimate || std::abs(1.0 * estimate / count - 1) > kTolerance) return false;
  }
  return true;
}

}  // namespace scoria::hll
