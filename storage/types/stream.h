// A stream is a counted tree of entries by id, and another that leads from each group's name to its row.
//
// To copy one out, read history(), ForEach and Groups(). To rebuild it, call Create, Append each entry in order, then
// SetHistory, and fill each CreateGroup with its consumers and pending entries.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/engine/key.h"
#include "storage/types/consumer_group.h"
#include "storage/types/stream_nodes.h"

namespace scoria {

struct StreamEntry {
  StreamId id;
  std::string_view fields;  // Packed members, in which a field may repeat.
};

// What removing an entry means for the groups.
enum class References {
  kKeep,     // It stays in their pending lists.
  kDrop,     // It leaves them.
  kRespect,  // It is not removed until every group has read and acknowledged it.
};

class Stream {
 public:
  // The entry is valid during the call. The visitor returns false to stop, and must not change the entries.
  using Visitor = absl::FunctionRef<bool(const StreamEntry&)>;
  enum class Direction { kForwards, kBackwards };
  enum class Erasure { kErased, kAbsent, kStillNeeded };

  // Throws WrongType. A missing key reads as an empty stream, but needs Create before any change.
  explicit Stream(Key key);

  Key& key() { return key_; }
  bool exists() const { return key_.exists(); }
  uint64_t size() const { return entries_.size(); }
  // Does nothing if the stream exists.
  void Create();

  const StreamHistory& history() const { return history_; }
  void SetHistory(const StreamHistory& history);

  // ---- Entries ----

  // Both are 0-0 if there are no entries.
  StreamId FirstId() const { return IdAt(0); }
  StreamId TopId() const { return IdAt(size() - 1); }
  bool Contains(StreamId id) const { return entries_.Find(EncodeStreamId(id)).valid(); }
  uint64_t CountBelow(StreamId id) const { return entries_.CountBelow(EncodeStreamId(id)); }
  void ForEach(IdRange range, Visitor visit, Direction direction = Direction::kForwards) const;

  // `id` must be above history().last_id. Fields and values alternate.
  void Append(StreamId id, std::span<const std::string_view> fields_and_values);
  Erasure Erase(StreamId id, References references);
  // Removes up to `most` entries, oldest first, from among the first `eligible`. Returns how many.
  uint64_t Trim(uint64_t eligible, uint64_t most, References references);

  // ---- Nodes: see stream_nodes.h ----

  uint64_t node_count() const { return nodes_.Count(entries_); }
  // How many of the first `excess` entries a trim with `~` removes. It enters no node that reaches past `limit`. If it
  // leaves references alone, it takes only whole nodes, and only those that have held no id from `min_id` on.
  uint64_t CountToTrimRoughly(uint64_t excess, uint64_t limit, std::optional<StreamId> min_id, References references);

  // ---- Groups, in order of name. Erase, Trim and the last two here outdate any group that is open. ----

  uint64_t group_count() const { return groups_.size(); }
  std::optional<ConsumerGroup> FindGroup(std::string_view name) const;
  std::vector<ConsumerGroup> Groups() const;
  // The name must be free.
  ConsumerGroup CreateGroup(std::string_view name, const GroupPosition& position);
  // Both must exist.
  void DestroyGroup(std::string_view name);
  void EraseConsumer(std::string_view group_name, std::string_view consumer);

  // ConsumerGroup::ErasePending, described. So are Erase and Trim: see Transaction::Describe.
  bool Acknowledge(ConsumerGroup& group, StreamId id);

  // Lets blocked readers try again, after a change to a group.
  void WakeReaders() { key_.StoreQuietly(key_.metadata()); }

  // Where a group is once it has been given the entry `id`, which is the next one after its `position`.
  GroupPosition Advance(const GroupPosition& position, StreamId id) const;
  // How many entries a group has yet to read. Unknown where Redis cannot tell.
  std::optional<int64_t> Lag(const GroupPosition& position) const;

 private:
  enum class Watchers { kTold, kNotTold };

  void Load();
  void Store(Watchers watchers);
  void MakeRoomFor(uint64_t bytes);
  TreeHome HomeOf(uint64_t tree) const { return {Family::kStreamEntries, key_.metadata().object, tree}; }
  StreamId IdAt(uint64_t rank) const;
  ConsumerGroup GroupAt(const CountedTree::Cursor& at) const;
  ConsumerGroup ExistingGroup(std::string_view name) const { return GroupAt(groups_.Find(name)); }
  void DropReferencesToFirst(uint64_t count);
  uint64_t TrimAcknowledged(uint64_t eligible, uint64_t most);
  bool HasDeletionsFrom(StreamId id) const;
  std::optional<uint64_t> EntriesAddedUpTo(StreamId id) const;

  Key key_;
  StreamHistory history_;
  uint64_t last_tree_ = 0;
  CountedTree entries_;
  CountedTree groups_;
  StreamNodes nodes_;
};

}  // namespace scoria
