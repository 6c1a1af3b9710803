#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "encoding/stream_rows.h"
#include "storage/tree/counted_tree.h"

namespace scoria {

// The ids from `first` to `last`, both included.
struct IdRange {
  StreamId first;
  StreamId last = StreamId::Max();
};

// One consumer group of a stream, which opens it. It has a row of its own, with its position and the roots of four
// trees: its consumers, and its pending entries by id, by owner and by time of delivery. So reading and acknowledging
// never rewrite the stream's row, or another group's.
//
// Changes last only once Save is called. Visitors return false to stop, and must not change the group.
class ConsumerGroup {
 public:
  static constexpr uint64_t kTrees = 4;

  using ConsumerVisitor = absl::FunctionRef<void(std::string_view name, const Consumer&)>;
  using PendingVisitor = absl::FunctionRef<bool(const PendingEntry&)>;
  using Owner = std::optional<std::string_view>;

  // Its trees are numbered from `home.tree` on. An empty `record` is a new group.
  ConsumerGroup(Transaction& txn, std::string_view name, const TreeHome& home, std::string_view record);
  static std::string RowKeyAt(const TreeHome& home) { return PageRowKey(home.family, home.object, home.tree, 0); }

  void Save();
  // Deletes all of its rows.
  void Destroy();
  uint64_t BytesToDestroy();  // For Key::MakeRoomFor.

  const std::string& name() const { return name_; }
  const GroupPosition& position() const { return position_; }
  void set_position(const GroupPosition& position) { position_ = position; }

  // ---- Consumers, in order of name ----

  uint64_t consumer_count() const { return consumers_.size(); }
  std::optional<Consumer> FindConsumer(std::string_view name) const;
  void PutConsumer(std::string_view name, const Consumer& consumer);
  // Its pending entries go with it.
  void EraseConsumer(std::string_view name);
  void ForEachConsumer(ConsumerVisitor visit) const;

  // ---- Pending entries ----

  uint64_t pending_count() const { return by_id_.size(); }
  uint64_t PendingCountOf(Owner owner) const;
  // The least and the greatest id. There must be one.
  IdRange PendingBounds() const;
  std::optional<PendingEntry> FindPending(StreamId id) const;
  // Adds or replaces an entry, as the latest delivery of its millisecond. Its owner must be a consumer, if it has one.
  void PutPending(PendingEntry entry);
  // Returns true if it was pending.
  bool ErasePending(StreamId id);

  void ForEachPending(IdRange range, PendingVisitor visit) const;
  void ForEachPendingOf(std::string_view owner, IdRange range, PendingVisitor visit) const;
  // Those handed back come first, and then the longest idle.
  void ForEachPendingByAge(PendingVisitor visit) const;

 private:
  ConsumerGroup(Transaction& txn, std::string_view name, const TreeHome& home, ByteReader record);

  CountedTree ReadTree(uint64_t index, ByteReader& record) const;
  std::array<CountedTree*, kTrees> trees() { return {&consumers_, &by_id_, &by_owner_, &by_age_}; }
  PendingEntry IndexedEntry(std::string_view id) const;
  void Unindex(const PendingEntry& entry);

  Transaction* txn_;
  std::string name_;
  TreeHome home_;
  // These are in the order of the record.
  GroupPosition position_;
  uint64_t last_turn_;
  CountedTree consumers_;
  CountedTree by_id_;
  CountedTree by_owner_;
  CountedTree by_age_;
};

}  // namespace scoria
