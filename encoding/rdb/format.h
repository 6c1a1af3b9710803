// The numbers of Redis's RDB format.
//
//   file    := ("REDIS" version:4digits | "VALKEY" version:3digits) (opcode ... | type key:string value)*
//              0xff crc64:u64
//   payload := (type value | (0xf5 string)*) version:u16 crc64:u64           as DUMP and FUNCTION DUMP give
//
// Fixed-width numbers are little-endian, but for long lengths and stream ids. Valkey shares versions up to 11, and
// goes on from 80. Both have given the types after 21 meanings of their own.
#pragma once

#include <cstdint>

namespace scoria::rdb {

inline constexpr uint64_t kOldestVersionWritten = 6;
inline constexpr uint64_t kFirstVersionWithChecksum = 5;
inline constexpr uint64_t kFirstVersionWithModules = 8;
inline constexpr uint64_t kFirstVersionWithFunctions = 10;
inline constexpr uint64_t kFirstVersionWithActivity = 11;
inline constexpr uint64_t kFirstVersionWithFieldDeadlines = 12;
inline constexpr uint64_t kVersionOfRedis88 = 14;
inline constexpr uint64_t kNewestVersion = kVersionOfRedis88;
inline constexpr uint64_t kVersionOfValkey9 = 80;

constexpr bool IsKnownVersion(uint64_t version) { return version <= kNewestVersion || version == kVersionOfValkey9; }

enum class Type : uint8_t {
  kString = 0,
  kList = 1,
  kSet = 2,
  kSortedSetOfText = 3,
  kHash = 4,
  kSortedSet = 5,
  kModule = 7,
  kHashZipmap = 9,
  kListZiplist = 10,
  kSetIntset = 11,
  kSortedSetZiplist = 12,
  kHashZiplist = 13,
  kListOfZiplists = 14,
  kStream = 15,
  kHashListpack = 16,
  kSortedSetListpack = 17,
  kListOfListpacks = 18,
  kStreamWithHistory = 19,  // Each kind of stream has all that those before it have.
  kSetListpack = 20,
  kStreamWithActivity = 21,
  kHashWithAbsoluteDeadlines = 22,  // This and the next are from the release candidates of 7.4.
  kEarlyHashListpackWithDeadlines = 23,
  kHashWithDeadlines = 24,
  kHashListpackWithDeadlines = 25,
  kStreamWithProducers = 26,
  kStreamWithReturns = 27,
  kValkeyHashWithDeadlines = 128 + 22,  // Stored as 22. See TypeIn.
};

inline constexpr uint8_t kFirstOpcode = 0xf0;
enum class Opcode : uint8_t {
  kSlotImport = 0xf3,
  kSlotInfo = 0xf4,
  kFunction = 0xf5,
  kModuleAuxiliary = 0xf7,
  kIdle = 0xf8,
  kFrequency = 0xf9,
  kAuxiliary = 0xfa,
  kSizeHint = 0xfb,
  kDeadlineMs = 0xfc,
  kDeadlineSeconds = 0xfd,
  kDatabase = 0xfe,
  kEnd = 0xff,
};

// The latest deadline that Redis lets a field have, in the year 4199. Valkey has no limit.
inline constexpr int64_t kLatestFieldDeadlineMs = (int64_t{1} << 46) - 1;

// In place of the length of a score's text.
inline constexpr uint8_t kScoreIsNan = 253;
inline constexpr uint8_t kScoreIsInfinite = 254;
inline constexpr uint8_t kScoreIsMinusInfinite = 255;

// A stream's entries are in nodes, each a listpack, whose ids are differences from the node's:
//
//   node  := live deleted field_count field* 0 entry*
//   entry := flags ms sequence (value* | field_count (field value)*) element_count
inline constexpr int64_t kEntryIsDeleted = 1;
inline constexpr int64_t kEntryHasNodesFields = 2;
inline constexpr uint64_t kEntriesReadUnknown = UINT64_MAX;

}  // namespace scoria::rdb
