// The messages of system.proto as plain structs, which keeps generated headers out of the other layers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/row_key.h"
#include "encoding/slots.h"

namespace scoria {

inline constexpr uint32_t kFormatVersion = 2;

// Commit groups are numbered from 1, across restarts.
using GroupId = uint64_t;

struct FormatRow {
  uint32_t version = kFormatVersion;
  uint64_t member_hash_seed = 0;

  std::string Encode() const;
  static FormatRow Decode(std::string_view value);  // Refuses a newer format, by name.
};

struct ProgressRow {
  GroupId group = 0;
  uint64_t next_id = 1;
  uint64_t offset = 0;
  int64_t time_us = 0;
  uint64_t command_offset = 0;

  std::string Encode() const;
  static ProgressRow Decode(std::string_view value);
};

// A store starts an era whenever it becomes the author of its records: at start-up, and at promotion. Two stores that
// agree on an era therefore agree on all up to the end that either gives it, whatever crashes have cut off since.
struct HistoryRow {
  struct Era {
    std::string id;
    uint64_t start = 0;  // An offset.
  };
  std::vector<Era> eras;

  // Whether a store at `offset` in the era `id` holds a prefix of this history, which now ends at `end`.
  bool Extends(std::string_view id, uint64_t offset, uint64_t end) const;

  std::string Encode() const;
  static HistoryRow Decode(std::string_view value);
};

struct UpstreamRow {
  std::string id;
  uint64_t offset = 0;
  uint32_t db = 0;

  std::string Encode() const;
  static UpstreamRow Decode(std::string_view value);
};

struct DatabasesRow {
  std::vector<KeyspaceId> keyspaces;

  std::string Encode() const;
  static DatabasesRow Decode(std::string_view value);
};

struct LibrariesRow {
  std::vector<std::string> sources;

  std::string Encode() const;
  static LibrariesRow Decode(std::string_view value);
};

// The totals of a keyspace, or a change to them.
struct KeyCounts {
  int64_t keys = 0;
  int64_t keys_with_deadline = 0;
  __int128_t deadline_sum_ms = 0;

  KeyCounts& operator+=(const KeyCounts& change);
  KeyCounts operator-() const { return {-keys, -keys_with_deadline, -deadline_sum_ms}; }
  bool operator==(const KeyCounts&) const = default;

  std::string Encode() const;
  static KeyCounts Decode(std::string_view value);
};

struct SlotsRow {
  struct Pending {
    std::string move_id;
    SlotSet owned;
    KeyspaceId keyspace = 0;
    KeyCounts change;
  };

  SlotSet owned = AllSlots();
  bool has_strays = false;
  std::optional<Pending> pending;

  std::string Encode() const;
  static SlotsRow Decode(std::string_view value);
};

}  // namespace scoria
