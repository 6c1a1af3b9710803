// HyperLogLog sketches, byte for byte as Redis keeps them in a string.
//
//   sketch := "HYLL" encoding:u8 unused:3 count:8 (dense | sparse)
//   dense  := 16384 registers of 6 bits, least significant bit first        (encoding 0)
//   sparse := run*, covering 16384 registers                                (encoding 1)
//   run    := 00nnnnnn | 01nnnnnn nnnnnnnn | 1vvvvvnn                       (n+1 zeros, or n+1 registers of v+1)
//
// `count` is the last estimate, least significant byte first. Its top bit says that it is out of date.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace scoria::hll {

inline constexpr size_t kRegisters = 1 << 14;
inline constexpr size_t kHeaderBytes = 16;
inline constexpr size_t kDenseBytes = kHeaderBytes + kRegisters * 6 / 8;

// The runs of a sparse sketch do not cover its registers exactly. Clients can store any bytes, so this is no bug.
class DamagedSketch : public std::runtime_error {
 public:
  DamagedSketch() : std::runtime_error("Corrupted HLL object detected") {}
};

// ---- Headers. Each function needs no more of a sketch than its first kHeaderBytes. ----

bool IsDense(std::string_view header, uint64_t size);
bool IsSparse(std::string_view header);

std::optional<uint64_t> CachedCount(std::string_view header);
void CacheCount(std::string& header, uint64_t count);
void ForgetCount(std::string& header);

// ---- Registers ----

// What an element shows: that one register is at least `rank`.
struct Observation {
  uint32_t index;
  uint8_t rank;
};
Observation Observe(std::string_view element);

// A byte for each register, which is the form that compilers vectorise.
using Registers = std::array<uint8_t, kRegisters>;

// The bytes of a dense sketch that hold a register, so that it can be raised without the rest.
inline constexpr size_t kGroupBytes = 3;
constexpr size_t GroupOffset(uint32_t index) { return kHeaderBytes + index / 4 * kGroupBytes; }
bool RaiseInGroup(std::span<char, kGroupBytes> group, Observation seen);

uint64_t Estimate(const Registers& registers);

// ---- Whole sketches, whose headers are valid. These may throw DamagedSketch, and leave `count` alone. ----

std::string EmptySparse();
std::string EmptyDense();

// Returns true if the register was lower. A sparse sketch turns dense rather than grow past `max_sparse_bytes`.
bool Raise(std::string& sketch, Observation seen, size_t max_sparse_bytes = 0);
// Raises each of `registers` to the sketch's.
void MergeInto(Registers& registers, std::string_view sketch);
// Makes the sketch dense, with these registers.
void AssignDense(std::string& sketch, const Registers& registers);
uint64_t Estimate(std::string_view sketch);
// The runs of a sparse sketch, in the notation of PFDEBUG DECODE.
std::string DescribeRuns(std::string_view sketch);

// Builds a sparse and a dense sketch of the same elements. They must agree, and be near the true count.
bool PassesSelfTest();

}  // namespace scoria::hll
