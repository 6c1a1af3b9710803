#include "storage/types/consumer_group.h"

#include "storage/engine/key.h"

namespace scoria {
namespace {

// The record of a group that has read nothing, and whose trees are empty.
constexpr std::string_view kNewRecord("\0\0\0\0\0\0\0\0", 4 + ConsumerGroup::kTrees);

}  // namespace

ConsumerGroup::ConsumerGroup(Transaction& txn, std::string_view name, const TreeHome& home, std::string_view record)
    : ConsumerGroup(txn, name, home, ByteReader(record.empty() ? kNewRecord : record)) {}

ConsumerGroup::ConsumerGroup(Transaction& txn, std::string_view name, const TreeHome& home, ByteReader record)
    : txn_(&txn),
      name_(name),
      home_(home),
      position_(ReadGroupPosition(record)),
      last_turn_(record.Varint()),
      consumers_(ReadTree(0, record)),
      by_id_(ReadTree(1, record)),
      by_owner_(ReadTree(2, record)),
      by_age_(ReadTree(3, record)) {}

CountedTree ConsumerGroup::ReadTree(uint64_t index, ByteReader& record) const {
  return {*txn_, {home_.family, home_.object, home_.tree + index}, record.Sized()};
}

void ConsumerGroup::Save() {
  std::string record;
  AppendGroupPosition(record, position_);
  AppendVarint(record, last_turn_);
  for (const CountedTree* tree : trees()) AppendSized(record, tree->Root());
  txn_->Put(RowKeyAt(home_), record);
}

void ConsumerGroup::Destroy() {
  for (CountedTree* tree : trees()) tree->EraseRange(0, tree->size());
  txn_->Delete(RowKeyAt(home_));
}

uint64_t ConsumerGroup::BytesToDestroy() {
  uint64_t bytes = 0;
  for (const CountedTree* tree : trees()) bytes += tree->BytesToErase(0, tree->size());
  return bytes;
}

std::optional<Consumer> ConsumerGroup::FindConsumer(std::string_view name) const {
  const CountedTree::Cursor found = consumers_.Find(name);
  return found.valid() ? std::optional(DecodeConsumer(found.value())) : std::nullopt;
}

void ConsumerGroup::PutConsumer(std::string_view name, const Consumer& consumer) {
  CheckNameLength(name);
  consumers_.Put(name, EncodeConsumer(consumer));
}

void ConsumerGroup::EraseConsumer(std::string_view name) {
  const std::string prefix = OwnerPrefix(name);
  for (uint64_t left = PendingCountOf(name); left > 0; --left) {
    const StreamId id = DecodeStreamId(by_owner_.LowerBound(prefix).key().substr(prefix.size()));
    ErasePending(id);
  }
  consumers_.Erase(name);
}

void ConsumerGroup::ForEachConsumer(ConsumerVisitor visit) const {
  for (auto at = consumers_.At(0); at.valid(); at.Next()) visit(at.key(), DecodeConsumer(at.value()));
}

uint64_t ConsumerGroup::PendingCountOf(Owner owner) const {
  const std::string prefix = OwnerPrefix(owner);
  return by_owner_.CountBelow(prefix + '\xff') - by_owner_.CountBelow(prefix);  // No id starts with that byte.
}

IdRange ConsumerGroup::PendingBounds() const {
  return {DecodeStreamId(by_id_.At(0).key()), DecodeStreamId(by_id_.At(by_id_.size() - 1).key())};
}

std::optional<PendingEntry> ConsumerGroup::FindPending(StreamId id) const {
  const CountedTree::Cursor found = by_id_.Find(EncodeStreamId(id));
  return found.valid() ? std::optional(DecodePendingEntry(found.key(), found.value())) : std::nullopt;
}

void ConsumerGroup::PutPending(PendingEntry entry) {
  if (const std::optional<PendingEntry> old = FindPending(entry.id)) Unindex(*old);
  entry.turn = ++last_turn_;
  const std::string id = EncodeStreamId(entry.id);
  by_id_.Put(id, EncodePendingEntry(entry));
  by_owner_.Put(OwnerKey(entry));
  by_age_.Put(AgeKey(entry), id);
}

bool ConsumerGroup::ErasePending(StreamId id) {
  const std::optional<PendingEntry> entry = FindPending(id);
  if (!entry) return false;
  Unindex(*entry);
  return by_id_.Erase(EncodeStreamId(id));
}

void ConsumerGroup::Unindex(const PendingEntry& entry) {
  by_owner_.Erase(OwnerKey(entry));
  by_age_.Erase(AgeKey(entry));
}

PendingEntry ConsumerGroup::IndexedEntry(std::string_view id) const {
  std::optional<PendingEntry> entry = FindPending(DecodeStreamId(id));
  if (!entry) throw CorruptData("a consumer group indexes an entry that is not pending");
  return std::move(*entry);
}

void ConsumerGroup::ForEachPending(IdRange range, PendingVisitor visit) const {
  const std::string last = EncodeStreamId(range.last);
  for (auto at = by_id_.LowerBound(EncodeStreamId(range.first)); at.valid() && at.key() <= last; at.Next()) {
    if (!visit(DecodePendingEntry(at.key(), at.value()))) return;
  }
}

void ConsumerGroup::ForEachPendingOf(std::string_view owner, IdRange range, PendingVisitor visit) const {
  const std::string prefix = OwnerPrefix(owner);
  const std::string last = prefix + EncodeStreamId(range.last);
  for (auto at = by_owner_.LowerBound(prefix + EncodeStreamId(range.first)); at.valid() && at.key() <= last;
       at.Next()) {
    if (!visit(IndexedEntry(at.key().substr(prefix.size())))) return;
  }
}

void ConsumerGroup::ForEachPendingByAge(PendingVisitor visit) const {
  for (auto at = by_age_.At(0); at.valid(); at.Next()) {
    if (!visit(IndexedEntry(at.value()))) return;
  }
}

}  // namespace scoria
