#include "storage/types/stream.h"

#include <algorithm>
#include <cassert>

namespace scoria {
namespace {

// About what removing a pending entry adds to a transaction, when its neighbours stay.
constexpr uint64_t kBytesPerPendingEntry = 128;

bool IsNeeded(std::span<const ConsumerGroup> groups, StreamId id) {
  return std::ranges::any_of(groups, [&](const ConsumerGroup& group) {
    return id > group.position().last_delivered_id || group.FindPending(id);
  });
}

}  // namespace

Stream::Stream(Key key)
    : key_(std::move(key)),
      entries_(key_.txn(), HomeOf(kEntriesTree), {}),
      groups_(key_.txn(), HomeOf(kGroupsTree), {}),
      nodes_(key_.txn(), HomeOf(kNodesTree), {}) {
  key_.Expect(ValueType::kStream);
  if (exists()) Load();
}

void Stream::Load() {
  const StreamRecord record = DecodeStreamRecord(key_.metadata().payload);
  history_ = record.history;
  last_tree_ = record.last_tree;
  groups_ = CountedTree(key_.txn(), HomeOf(kGroupsTree), record.groups_root);
  entries_ = CountedTree(key_.txn(), HomeOf(kEntriesTree), record.entries_root);
  nodes_ = StreamNodes(key_.txn(), HomeOf(kNodesTree), record);
}

void Stream::Store(Watchers watchers) {
  const std::string payload = EncodeStreamRecord({.history = history_,
                                                  .open_node = nodes_.open(),
                                                  .nodes_root = nodes_.Root(),
                                                  .last_tree = last_tree_,
                                                  .groups_root = groups_.Root(),
                                                  .entries_root = entries_.Root()});
  Metadata metadata = key_.metadata();
  metadata.type = ValueType::kStream;
  metadata.backing = Backing::kRows;
  metadata.size = size();
  metadata.payload = payload;
  if (!exists()) metadata.object = key_.txn().NewObject();
  watchers == Watchers::kTold ? key_.Store(metadata) : key_.StoreQuietly(metadata);
}

void Stream::Create() {
  if (exists()) return;
  last_tree_ = kGroupsTree;
  Store(Watchers::kTold);
  Load();  // The trees now have an object to live in.
}

void Stream::MakeRoomFor(uint64_t bytes) {
  if (key_.MakeRoomFor(bytes)) Load();
}

void Stream::SetHistory(const StreamHistory& history) {
  history_ = history;
  Store(Watchers::kNotTold);
}

StreamId Stream::IdAt(uint64_t rank) const {
  return rank < size() ? DecodeStreamId(entries_.At(rank).key()) : StreamId{};
}

void Stream::ForEach(IdRange range, Visitor visit, Direction direction) const {
  const bool forwards = direction == Direction::kForwards;
  const uint64_t up_to_last = forwards ? 0 : entries_.CountBelow(EncodeStreamId(range.last) + '\0');
  if (!forwards && up_to_last == 0) return;
  for (auto at = forwards ? entries_.LowerBound(EncodeStreamId(range.first)) : entries_.At(up_to_last - 1); at.valid();
       forwards ? at.Next() : at.Previous()) {
    const StreamId id = DecodeStreamId(at.key());
    if (id < range.first || id > range.last || !visit({id, at.value()})) return;
  }
}

void Stream::Append(StreamId id, std::span<const std::string_view> fields_and_values) {
  assert(exists() && id > history_.last_id);
  std::string fields;
  for (const std::string_view word : fields_and_values) AppendSized(fields, word);
  nodes_.NoteAppend(entries_, id, fields_and_values);
  entries_.Append(EncodeStreamId(id), fields);
  history_.last_id = id;
  ++history_.entries_added;
  Store(Watchers::kTold);
}

Stream::Erasure Stream::Erase(StreamId id, References references) {
  if (references == References::kRespect && IsNeeded(Groups(), id)) return Erasure::kStillNeeded;
  if (references == References::kDrop) {
    for (ConsumerGroup& group : Groups()) {
      if (Acknowledge(group, id)) group.Save();
    }
  }
  if (!entries_.Erase(EncodeStreamId(id))) return Erasure::kAbsent;
  nodes_.NoteErasure(entries_, id);
  history_.max_deleted_id = std::max(history_.max_deleted_id, id);
  key_.Describe("XDEL", id);
  Store(Watchers::kTold);
  return Erasure::kErased;
}

uint64_t Stream::Trim(uint64_t eligible, uint64_t most, References references) {
  uint64_t count = std::min(eligible, most);
  if (count == 0) return 0;
  MakeRoomFor(entries_.BytesToErase(0, count));
  if (references == References::kRespect) {
    count = TrimAcknowledged(eligible, most);
  } else {
    if (references == References::kDrop) DropReferencesToFirst(count);
    entries_.EraseRange(0, count);
    nodes_.NoteErasureOfFirst(entries_);
    key_.Describe("XTRIM", "MAXLEN", size());
  }
  if (count > 0) Store(Watchers::kTold);
  return count;
}

uint64_t Stream::CountToTrimRoughly(uint64_t excess, uint64_t limit, std::optional<StreamId> min_id,
                                    References references) {
  uint64_t count = 0;
  bool has_new_nodes = false;
  for (uint64_t index = 0; count < excess; ++index) {
    const StreamNodes::Extent node = nodes_.ExtentOf(entries_, index, count);
    has_new_nodes |= node.is_new;
    const bool goes_whole = node.end <= excess && (!min_id || node.last_id < *min_id);
    if (node.end > limit || (references == References::kKeep && !goes_whole)) break;
    count = std::min(node.end, excess);
  }
  if (has_new_nodes) Store(Watchers::kNotTold);
  return count;
}

void Stream::DropReferencesToFirst(uint64_t count) {
  uint64_t references = 0;
  for (const ConsumerGroup& group : Groups()) references += std::min(count, group.pending_count());
  MakeRoomFor(references * kBytesPerPendingEntry);
  for (ConsumerGroup& group : Groups()) {
    bool dropped = false;
    for (auto at = entries_.At(0); at.valid() && at.rank() < count && group.pending_count() > 0; at.Next()) {
      dropped |= Acknowledge(group, DecodeStreamId(at.key()));
    }
    if (dropped) group.Save();
  }
}

uint64_t Stream::TrimAcknowledged(uint64_t eligible, uint64_t most) {
  const std::vector<ConsumerGroup> groups = Groups();
  for (const ConsumerGroup& group : groups) {  // Whatever a group has not read is needed, so do not walk it.
    eligible = std::min(eligible, entries_.CountBelow(EncodeStreamId(group.position().last_delivered_id) + '\0'));
  }
  uint64_t kept = 0;
  uint64_t removed = 0;
  uint64_t removed_first = 0;  // Before any was kept.
  while (kept + removed < eligible && removed < most) {
    const StreamId id = IdAt(kept);
    if (IsNeeded(groups, id)) {
      ++kept;
      continue;
    }
    entries_.EraseRange(kept, 1);
    nodes_.NoteErasure(entries_, id);
    ++removed;
    if (kept == 0) ++removed_first;
    else key_.Describe("XDEL", id);
  }
  if (removed_first > 0) key_.Describe("XTRIM", "MAXLEN", size());
  // A trim leaves the greatest deleted id alone, but XDEL has moved it. XSETID takes 0-0 for no change.
  if (removed > removed_first)
    key_.Describe("XSETID", history_.last_id, "MAXDELETEDID", std::max(history_.max_deleted_id, StreamId{0, 1}));
  return removed;
}

bool Stream::Acknowledge(ConsumerGroup& group, StreamId id) {
  if (!group.ErasePending(id)) return false;
  key_.Describe("XACK", group.name(), id);
  return true;
}

ConsumerGroup Stream::GroupAt(const CountedTree::Cursor& at) const {
  const TreeHome home = HomeOf(ByteReader(at.value()).Varint());
  const Row record = key_.txn().Get(ConsumerGroup::RowKeyAt(home));
  if (!record.exists()) throw CorruptData("a stream names a consumer group that has no row");
  return {key_.txn(), at.key(), home, record.value()};
}

std::optional<ConsumerGroup> Stream::FindGroup(std::string_view name) const {
  const CountedTree::Cursor found = groups_.Find(name);
  return found.valid() ? std::optional(GroupAt(found)) : std::nullopt;
}

std::vector<ConsumerGroup> Stream::Groups() const {
  std::vector<ConsumerGroup> groups;
  for (auto at = groups_.At(0); at.valid(); at.Next()) groups.push_back(GroupAt(at));
  return groups;
}

ConsumerGroup Stream::CreateGroup(std::string_view name, const GroupPosition& position) {
  CheckNameLength(name);
  const uint64_t first_tree = last_tree_ + 1;
  last_tree_ += ConsumerGroup::kTrees;
  std::string reference;
  AppendVarint(reference, first_tree);
  groups_.Put(name, reference);
  Store(Watchers::kNotTold);

  ConsumerGroup group(key_.txn(), name, HomeOf(first_tree), std::string_view());
  group.set_position(position);
  group.Save();
  return group;
}

void Stream::DestroyGroup(std::string_view name) {
  MakeRoomFor(ExistingGroup(name).BytesToDestroy());
  ExistingGroup(name).Destroy();
  groups_.Erase(name);
  Store(Watchers::kNotTold);
}

void Stream::EraseConsumer(std::string_view group_name, std::string_view consumer) {
  MakeRoomFor(ExistingGroup(group_name).PendingCountOf(consumer) * kBytesPerPendingEntry);
  ConsumerGroup group = ExistingGroup(group_name);
  group.EraseConsumer(consumer);
  group.Save();
}

// The tree could count what a group has left exactly. Clients expect Redis's figures, though, which come from these
// rules, and from counters that XSETID and XGROUP SETID can set.

bool Stream::HasDeletionsFrom(StreamId id) const {
  return size() > 0 && history_.max_deleted_id != StreamId{} && history_.max_deleted_id >= id;
}

std::optional<uint64_t> Stream::EntriesAddedUpTo(StreamId id) const {
  const auto& [last_id, max_deleted_id, added] = history_;
  if (added == 0 || (size() == 0 && id <= last_id)) return added;
  if (id > last_id || (id != StreamId{} && id < max_deleted_id)) return std::nullopt;
  if (id == last_id) return added;
  const StreamId first_id = FirstId();
  if (id > first_id || HasDeletionsFrom(first_id)) return std::nullopt;
  return added - size() + (id == first_id);
}

GroupPosition Stream::Advance(const GroupPosition& position, StreamId id) const {
  const auto& [from, entries_read] = position;
  if (entries_read && from >= FirstId() && !HasDeletionsFrom(from)) return {id, *entries_read + 1};
  return {id, EntriesAddedUpTo(id)};
}

std::optional<int64_t> Stream::Lag(const GroupPosition& position) const {
  if (size() == 0) return 0;
  const StreamId from = position.last_delivered_id;
  if (std::max(from, history_.max_deleted_id) < FirstId()) return size();
  const auto read = position.entries_read && !HasDeletionsFrom(from) ? position.entries_read : EntriesAddedUpTo(from);
  return read ? std::optional<int64_t>(history_.entries_added - *read) : std::nullopt;
}

}  // namespace scoria
