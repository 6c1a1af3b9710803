#include "storage/engine/key.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "storage/engine/row_cursor.h"

namespace scoria {
namespace {

int64_t FirstDeadline(const Metadata& metadata) {
  return EarlierDeadline(metadata.deadline_ms, metadata.member_deadline_ms);
}

Row OpenRow(Transaction& txn, DbIndex db, std::string_view name, Transaction::Use use) {
  CheckNameLength(name);
  txn.RequireLock(name);
  txn.NoteOpened(name);
  return txn.Get(MetadataRowKey(txn.keyspace(db), name), use);
}

// No row key holds an object's id anywhere but in its prefix, so one loop copies every type.
ObjectId CopyObject(Transaction& txn, ObjectId original) {
  const ObjectId copy = txn.NewObject();
  for (const Family family : kFamilies) {
    if (!HoldsObjects(family)) continue;
    for (RowCursor row(txn, RowsStartingWith(RowPrefix(family, original))); row.valid(); row.Next()) {
      txn.Put(RowPrefix(family, copy).append(row.key().substr(kRowPrefixBytes)), row.value());
    }
  }
  return copy;
}

}  // namespace

void CheckValueSize(uint64_t bytes, uint64_t limit) {
  if (bytes <= limit) return;
  throw LimitExceeded(fmt::format("the value is larger than the {} bytes that maxmemory allows", limit));
}

void CheckNameLength(std::string_view name) {
  if (name.size() > kMaxKeyBytes) {
    throw LimitExceeded(fmt::format("a key or member may be at most {} bytes long", kMaxKeyBytes));
  }
}

Key::Key(Transaction& txn, DbIndex db, std::string_view name, Transaction::Use use)
    : txn_(&txn), db_(db), is_stray_(txn.IsStray(name)), row_(OpenRow(txn, db, name, use)) {
  keyspace_ = IdInPrefix(row_.key());
  if (!exists()) return;
  metadata_ = DecodeMetadata(row_.value());
  if (HasPassed(metadata_.deadline_ms, txn.expiry_clock_ms()) && !is_stray_) {
    Delete();
    PassOn("DEL");
    Notify(kExpiredEvent, "expired");
    ++txn.tally().keys_expired;
  }
}

Key Key::Scratch(Transaction& txn) { return {txn, Row::Absent(MetadataRowKey(0, {}))}; }

void Key::Expect(ValueType type) const {
  if (exists() && metadata_.type != type) throw WrongType();
}

void Key::Store(Metadata metadata) {
  Announce(Effect::Kind::kKeyChanged);
  StoreQuietly(metadata);
}

void Key::StoreQuietly(Metadata metadata) {
  Announce(Effect::Kind::kKeyReady);
  if (!exists()) Notify(kNewKeyEvent, "new");
  // A deadline that moves later leaves the index alone. The sweeper will come too early, and file the key again.
  const int64_t first_ms = FirstDeadline(metadata);
  metadata.filed_ms = first_ms == kNoDeadline ? kNoDeadline : EarlierDeadline(first_ms, metadata_.filed_ms);
  Replace(metadata, OldObject::kDies);
}

void Key::SetDeadline(int64_t deadline_ms) {
  Metadata next = metadata_;
  next.deadline_ms = deadline_ms;
  Store(next);
}

void Key::Delete() {
  if (!exists()) return;
  Announce(Effect::Kind::kKeyChanged);
  Replace(std::nullopt, OldObject::kDies);
}

void Key::TakeFrom(Key& source) {
  if (!source.exists()) return Delete();
  const Key taken = source;
  source.Announce(Effect::Kind::kKeyChanged);
  source.Replace(std::nullopt, OldObject::kLivesOn);
  Store(taken.metadata());
}

void Key::CopyFrom(const Key& source) {
  Metadata copy = source.metadata();
  if (copy.object != 0) copy.object = CopyObject(*txn_, copy.object);
  copy.removals = 0;
  Store(copy);
}

bool Key::MakeRoomFor(uint64_t bytes) {
  if (bytes <= txn_->limits().memory.one_transaction() / 2) return false;
  CopyFrom(*this);
  return true;
}

void Key::Refile() {
  Metadata next = metadata_;
  next.filed_ms = FirstDeadline(next);
  Replace(next, OldObject::kDies);
}

void Key::Notify(EventClass event_class, std::string_view event, Subkeys subkeys) const {
  if (!is_scratch() && !is_stray_) txn_->Notify(event_class, event, db_, name(), subkeys);
}

void Key::NotifyOverwrite(ValueType type) const {
  if (!exists()) return;
  Notify(kOverwrittenEvent, "overwritten");
  if (type != metadata_.type) Notify(kTypeChangedEvent, "type_changed");
}

void Key::Announce(Effect::Kind kind) {
  if (is_scratch() || is_stray_) return;
  if (!txn_->effects().empty()) {
    const Effect& last = txn_->effects().back();
    const bool implies = last.kind == kind || last.kind == Effect::Kind::kKeyChanged;
    if (implies && last.db == db_ && last.key == name()) return;
  }
  txn_->AddEffect({kind, db_, std::string(name())});
}

void Key::Replace(const std::optional<Metadata>& next, OldObject old_object) {
  Row row = next ? Row(row_.key(), EncodeMetadataHeader(*next), next->payload) : Row::Absent(row_.key());
  const Metadata after = next.value_or(Metadata{});
  if (!is_scratch()) {
    UpdateSystemRows(after, old_object);
    KeyCounts delta = row.exists() ? CountsOfKey(after) : KeyCounts{};
    if (exists()) delta += -CountsOfKey(metadata_);
    if (is_stray_) txn_->stray_counts() += delta;
    else if (delta != KeyCounts{}) txn_->ChangeCounts(keyspace_, delta);
    // A change to a large value often leaves its key's row as it was.
    if (after.object == 0 || row.value() != row_.value()) txn_->Put(row);
  }
  row_ = std::move(row);
  metadata_ = after;
  metadata_.payload = row_.value().substr(row_.value().size() - after.payload.size());
}

void Key::UpdateSystemRows(const Metadata& next, OldObject old_object) {
  if (next.filed_ms != metadata_.filed_ms) {
    if (metadata_.filed_ms != kNoDeadline) txn_->Delete(ExpiryRowKey({metadata_.filed_ms, keyspace_, name()}));
    if (next.filed_ms != kNoDeadline) txn_->Put(ExpiryRowKey({next.filed_ms, keyspace_, name()}), {});
  }
  if (next.object == metadata_.object) return;
  if (metadata_.object != 0) {
    txn_->Delete(ObjectRowKey(keyspace_, metadata_.object));
    if (old_object == OldObject::kDies) txn_->Put(SystemRowKey(SystemTag::kDeadObject, metadata_.object), {});
  }
  if (next.object != 0) {
    txn_->Put(ObjectRowKey(keyspace_, next.object), {});
    txn_->NoteObjectNamed(next.object);
  }
}

}  // namespace scoria
