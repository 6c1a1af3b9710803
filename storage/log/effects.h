#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

using DbIndex = uint32_t;
inline constexpr DbIndex kMaxDatabases = 4096;
using Subkeys = std::span<const std::string_view>;

// The classes of notify-keyspace-events.
enum EventClass : uint32_t {
  kGenericEvent = 1 << 0,
  kStringEvent = 1 << 1,
  kListEvent = 1 << 2,
  kSetEvent = 1 << 3,
  kHashEvent = 1 << 4,
  kSortedSetEvent = 1 << 5,
  kStreamEvent = 1 << 6,
  kExpiredEvent = 1 << 7,
  kEvictedEvent = 1 << 8,
  kMissEvent = 1 << 9,
  kNewKeyEvent = 1 << 10,
  kOverwrittenEvent = 1 << 11,
  kTypeChangedEvent = 1 << 12,
  kModuleEvent = 1 << 13,
};

// Something that others must hear of if, and only if, the transaction commits.
struct Effect {
  enum class Kind : uint8_t {
    kKeyChanged,    // Aborts watchers and invalidates caches.
    kKeyReady,      // Wakes the clients that are blocked on the key. Every change implies it.
    kKeyEvent,      // A keyspace notification named `text`.
    kFlushed,       // The database lost all of its keys.
    kSwapped,       // The database has another one's keys.
    kMessage,       // `text`, for the channel `key`.
    kShardMessage,  // The same, for a shard channel.
    kAudit,    // The user `key`, at the address `text`, flushed or swapped databases with the command `subkeys[0]`.
    kKeyRead,  // By a client that caches what it reads. Replicas hear of all the others, by their numbers.
  };

  Kind kind;
  DbIndex db = 0;
  std::string key;
  std::string text;
  std::vector<std::string> subkeys;  // The fields that an event of a hash concerns.

  bool is_message() const { return kind == Kind::kMessage || kind == Kind::kShardMessage; }
  bool is_audit() const { return kind == Kind::kAudit; }
  // It reaches those who follow the store even if its transaction wrote nothing.
  bool travels_alone() const { return is_message() || is_audit(); }
  bool is_miss() const { return kind == Kind::kKeyEvent && text == "keymiss"; }
};

}  // namespace scoria
