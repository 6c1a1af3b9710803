// The keys of rows. In memory a row key starts with one byte that names its column family; RocksDB stores the rest.
//
//   metadata   keyspace:u64 key
//   expiry     time_ms:u64 keyspace:u64 key
//   system     tag:u8 id:u64*
//   members    object:u64 hash:u64 member
//   numbered   object:u64 number:u64           (a chunk)
//   pages      object:u64 tree:varint number:u64
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace scoria {

// Keyspaces and objects take their ids from one counter, which starts at 1 and never gives an id twice.
using KeyspaceId = uint64_t;
using ObjectId = uint64_t;
// A replica may not draw on its primary's counter, so the scratch objects of its reads have ids from here on.
inline constexpr ObjectId kFirstLocalId = ObjectId{1} << 62;

enum class Family : uint8_t {
  kSystem,
  kMetadata,
  kExpiry,
  // Every row from here on belongs to an object, and its key starts with the object's id.
  kHashFields,
  kHashDeadlines,
  kSetMembers,
  kZsetMembers,
  kZsetScores,
  kListItems,
  kStreamEntries,
  kStringChunks,
  kHllRegisters,
  kBloomBlocks,
  kCuckooBuckets,
};

inline constexpr auto kFamilyNames = std::to_array<std::string_view>(
    {"system", "metadata", "expiry", "hash_fields", "hash_deadlines", "set_members", "zset_members", "zset_scores",
     "list_items", "stream_entries", "string_chunks", "hll_registers", "bloom_blocks", "cuckoo_buckets"});

inline constexpr auto kFamilies = [] {
  std::array<Family, kFamilyNames.size()> families{};
  for (size_t i = 0; i < families.size(); ++i) families[i] = static_cast<Family>(i);
  return families;
}();

constexpr bool HoldsObjects(Family family) { return family >= Family::kHashFields; }
inline Family FamilyOf(std::string_view row_key) { return static_cast<Family>(row_key.front()); }

// The row keys of one family from `begin` up to, but not including, `end`. An `end` that is only the next family's byte
// stands for the end of this family.
struct RowRange {
  std::string begin;
  std::string end;
};
RowRange RowsStartingWith(std::string_view prefix);
RowRange RowsOf(Family family);

// The family and an id: what the rows of one keyspace, or of one object, start with.
std::string RowPrefix(Family family, uint64_t id);
inline constexpr size_t kRowPrefixBytes = 9;
uint64_t IdInPrefix(std::string_view row_key);

std::string MetadataRowKey(KeyspaceId keyspace, std::string_view key);
inline std::string_view KeyInMetadataRow(std::string_view row_key) { return row_key.substr(kRowPrefixBytes); }

struct ExpiryEntry {
  int64_t time_ms;
  KeyspaceId keyspace;
  std::string_view key;
};
std::string ExpiryRowKey(const ExpiryEntry& entry);
ExpiryEntry DecodeExpiryRowKey(std::string_view row_key);

struct HashedMember {
  uint64_t hash;
  std::string_view member;
};
std::string MemberRowKey(Family family, ObjectId object, const HashedMember& member);
HashedMember DecodeMemberRowKey(std::string_view row_key);

std::string NumberedRowKey(Family family, ObjectId object, uint64_t number);
uint64_t NumberInRowKey(std::string_view row_key);

std::string PageRowKey(Family family, ObjectId object, uint64_t tree, uint64_t number);

// The values of system rows are described in system.proto.
enum class SystemTag : char {
  kBuilding = 'b',      // + object: written in part, and named by no key yet. No value.
  kCounts = 'c',        // + keyspace: KeyCounts.
  kDatabases = 'd',     // Databases.
  kFormat = 'f',        // Format.
  kDeadObject = 'g',    // + object: its rows are garbage. No value.
  kHistory = 'h',       // History.
  kDeadKeyspace = 'k',  // + keyspace: its rows and its objects are garbage. No value.
  kLibraries = 'l',     // Libraries. Read and written under the gate.
  kObject = 'o',        // + keyspace + object: a key in that keyspace names it. No value.
  kProgress = 'p',      // Progress.
  kSlots = 's',         // Slots. Written under the gate.
  kUpstream = 'u',      // Upstream.
};
inline bool IsSystemRow(std::string_view row_key, SystemTag tag) {
  return FamilyOf(row_key) == Family::kSystem && SystemTag{row_key[1]} == tag;
}
std::string SystemRowKey(SystemTag tag);
std::string SystemRowKey(SystemTag tag, uint64_t id);
std::string ObjectRowKey(KeyspaceId keyspace, ObjectId object);
uint64_t LastIdInSystemRow(std::string_view row_key);

}  // namespace scoria
