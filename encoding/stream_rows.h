// The records of a stream. docs/format-types.md says which tree holds which, and has a worked example.
//
//   ordered  := length:u8 bytes                       (a number, most significant byte first, without leading zeros)
//   id       := ms:ordered sequence:ordered
//   stream   := last_id:id max_deleted_id:id entries_added:varint nodes? last_tree:varint roots
//   roots    := groups_root:sized entries_root
//   nodes    := 0x00 open:node nodes_root:sized       (not in format 1. `last_tree` is never 0)
//   node     := entries:varint (first_id:id last_id:id bytes:varint fields_hash:u64)?      (unless `entries` is 0)
//   fields   := (field:sized value:sized)*
//   group    := last_delivered_id:id entries_read+1:varint last_turn:varint root:sized{4}
//   consumer := seen_ms:varint active_ms+1:varint
//   pending  := delivered_ms:varint turn:varint deliveries:varint has_owner:u8 owner
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "encoding/bytes.h"

namespace scoria {

// The trees that every stream has. Its groups' are numbered from 2.
inline constexpr uint64_t kEntriesTree = 0;
inline constexpr uint64_t kGroupsTree = 1;
inline constexpr uint64_t kNodesTree = UINT64_MAX;  // In format 1, any small number may be a group's.

struct StreamId {
  uint64_t ms = 0;
  uint64_t sequence = 0;

  static constexpr StreamId Max() { return {UINT64_MAX, UINT64_MAX}; }

  auto operator<=>(const StreamId&) const = default;  // NOLINT(modernize-use-nullptr): the 0 is the compiler's.
  // Each is nothing at its end of the range.
  std::optional<StreamId> Successor() const;
  std::optional<StreamId> Predecessor() const;
  std::string ToString() const;
};

// Byte order is the order of the ids.
std::string EncodeStreamId(StreamId id);
StreamId DecodeStreamId(std::string_view bytes);

// What a stream remembers of its past.
struct StreamHistory {
  StreamId last_id;
  StreamId max_deleted_id;  // Trimming does not count.
  uint64_t entries_added = 0;
};

// What one of Redis's nodes would hold, deleted entries included. See storage/types/stream_nodes.h.
struct StreamNode {
  uint64_t entries = 0;
  StreamId first_id;
  StreamId last_id;
  uint64_t bytes = 0;        // Of its listpack, without the count at its front.
  uint64_t fields_hash = 0;  // Of the first entry's fields.

  // If not, it stands for any number of entries that were stored in format 1.
  bool is_measured() const { return entries != 0; }
};
std::string EncodeStreamNode(const StreamNode& node);
StreamNode DecodeStreamNode(std::string_view value);

// The payload of a stream's key.
struct StreamRecord {
  StreamHistory history;
  StreamNode open_node;
  std::string_view nodes_root;
  uint64_t last_tree = kGroupsTree;
  std::string_view groups_root;
  std::string_view entries_root;
};
std::string EncodeStreamRecord(const StreamRecord& record);
// The roots are views into `payload`.
StreamRecord DecodeStreamRecord(std::string_view payload);

// How far a consumer group has read.
struct GroupPosition {
  StreamId last_delivered_id;
  std::optional<uint64_t> entries_read;  // Of all that were ever added. Unknown if deletions have hidden it.
};
void AppendGroupPosition(std::string& out, const GroupPosition& position);
GroupPosition ReadGroupPosition(ByteReader& reader);

struct Consumer {
  static constexpr int64_t kNever = -1;

  int64_t seen_ms = 0;         // When it last asked for entries.
  int64_t active_ms = kNever;  // When it last got one.
};
std::string EncodeConsumer(const Consumer& consumer);
Consumer DecodeConsumer(std::string_view value);

// An entry that a group has delivered, and nobody has acknowledged.
struct PendingEntry {
  StreamId id;
  std::optional<std::string> owner;  // None once it has been handed back.
  int64_t delivered_ms = 0;
  int64_t deliveries = 0;
  uint64_t turn = 0;  // Orders the deliveries of one millisecond.
};
std::string EncodePendingEntry(const PendingEntry& entry);
PendingEntry DecodePendingEntry(std::string_view key, std::string_view value);

// The keys of a group's two indexes of its pending entries.
std::string OwnerPrefix(std::optional<std::string_view> owner);
std::string OwnerKey(const PendingEntry& entry);
std::string AgeKey(const PendingEntry& entry);

}  // namespace scoria
