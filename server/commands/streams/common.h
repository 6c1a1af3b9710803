// What the commands of streams have in common.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "server/exec/call.h"
#include "storage/types/stream.h"

namespace scoria {

// ---- Arguments ----

// "ms-sequence", or "ms" alone.
std::optional<StreamId> ParseStreamId(std::string_view text, uint64_t default_sequence = 0);
StreamId ToStreamId(std::string_view text, uint64_t default_sequence = 0);
std::vector<StreamId> ToStreamIds(Request texts);
// Also takes "-" and "+".
StreamId ToStreamIdOrExtreme(std::string_view text, uint64_t default_sequence = 0);
// These also take "(id", which leaves that id out.
StreamId ToRangeStart(std::string_view text);
IdRange ToIdRange(std::string_view start, std::string_view end);

// Consumes KEEPREF, DELREF or ACKED if it comes next, unless one was given already.
bool AcceptReferences(Arguments& args, std::optional<References>& references);

// A count for which zero or less means no limit.
inline uint64_t CountOrAll(int64_t count) { return count > 0 ? count : UINT64_MAX; }

// ---- Groups ----

// Both throw NOGROUP, in Redis's two wordings. The second is for a stream that is known to exist.
ConsumerGroup OpenGroup(Stream& stream, std::string_view name, std::string_view context = {});
ConsumerGroup OpenGroupOfExisting(Stream& stream, std::string_view name);

// Both are for Transaction::Describe. `words` follow the name of the group.
template <typename... Words>
void DescribeXGroup(const Key& key, std::string_view subcommand, const ConsumerGroup& group, const Words&... words) {
  key.txn().Describe(key.db(), "XGROUP", subcommand, key.name(), group.name(), words...);
}
void DescribeGroupPosition(const Key& key, const ConsumerGroup& group);

// A consumer that is asking for entries. It is created if it is new.
class Recipient {
 public:
  Recipient(Stream& stream, ConsumerGroup& group, std::string_view name);

  // Makes the entry this consumer's.
  void Take(PendingEntry entry);
  // The same for one that is the consumer's already, which does not make it active.
  void Keep(PendingEntry entry);
  // Saves the consumer and its group.
  void Finish();

 private:
  const Key& key_;
  ConsumerGroup& group_;
  std::string_view name_;
  Consumer consumer_;
};

// For how long an entry has gone unacknowledged. One that was handed back counts as delivered at time zero.
inline int64_t IdleMs(const PendingEntry& entry, int64_t now_ms) {
  return std::max<int64_t>(now_ms - entry.delivered_ms, 0);
}
inline bool IsIdleFor(const PendingEntry& entry, int64_t min_idle_ms, int64_t now_ms) {
  return !entry.owner || IdleMs(entry, now_ms) >= min_idle_ms;
}
inline int64_t OneMoreDelivery(const PendingEntry& entry) { return entry.deliveries + (entry.deliveries < INT64_MAX); }

// ---- Replies ----

// [id, [field, value, ...]], with room for `extras` more elements.
void ReplyWithEntry(Reply& reply, const StreamEntry& entry, size_t extras = 0);
// The same for the entry with this id. Returns false, having written nothing, if there is none.
bool ReplyWithEntry(Reply& reply, const Stream& stream, StreamId id, size_t extras = 0);
// An array of at most `count` entries, where `count` is positive.
void ReplyWithEntries(Reply& reply, const Stream& stream, IdRange range, uint64_t count,
                      Stream::Direction direction = Stream::Direction::kForwards);

}  // namespace scoria
