#include "storage/shard/slot_transfer.h"

#include "base/errors.h"
#include "encoding/bytes.h"
#include "storage/engine/engine.h"
#include "storage/engine/key.h"
#include "storage/engine/store.h"
#include "storage/values/type_table.h"

namespace scoria {
namespace {

constexpr size_t kBatchBytes = 256 << 10;
constexpr size_t kKeysPerStep = 4096;  // To look at, whichever slot they are in.

bool IsFiledByHash(Family family) {
  return family == Family::kHashFields || family == Family::kSetMembers || family == Family::kZsetMembers;
}

// The same row, of our own object.
std::string Rekeyed(const Transaction& txn, std::string_view theirs, ObjectId object) {
  const bool is_sound =
      theirs.size() >= kRowPrefixBytes && HoldsObjects(FamilyOf(theirs)) && FamilyOf(theirs) <= kFamilies.back();
  if (!is_sound) throw CorruptData("a row that is moving in belongs to no object");
  const Family family = FamilyOf(theirs);
  if (!IsFiledByHash(family)) return RowPrefix(family, object).append(theirs.substr(kRowPrefixBytes));
  const std::string_view member = DecodeMemberRowKey(theirs).member;
  return MemberRowKey(family, object, {txn.HashOfMember(member), member});
}

}  // namespace

SlotSender::SlotSender(Store& store, const SlotSet& slots, const MemoryBudget& memory, Sink sink)
    : engine_(store.engine()), slots_(slots), keyspace_(engine_.catalog.keyspace(0)), sink_(std::move(sink)) {
  engine_.slot_watch.Start(slots, memory.moving_names());
}

SlotSender::~SlotSender() { engine_.slot_watch.Stop(); }

void SlotSender::CheckNotFlushed() const {
  if (engine_.catalog.keyspace(0) != keyspace_) throw StorageError("the source was flushed");
}

bool SlotSender::SendMore() {
  if (remainders_.empty() && !next_key_) return false;
  engine_.committer.WaitUntilAllApplied();
  if (remainders_.empty()) WalkKeys();
  else if (const auto first = remainders_.begin(); SendRows(first->first, first->second)) remainders_.erase(first);
  Flush();
  return true;
}

// The cursor closes before anything is sent, since a full sync waits for cursors, and the receiver may be slow.
void SlotSender::WalkKeys() {
  std::vector<Row> page;
  {
    RowRange range = RowsStartingWith(MetadataRowKey(keyspace_, {}));
    range.begin += *next_key_;
    DiskCursor row = engine_.disk.Scan(range);
    for (size_t seen = 0, bytes = 0; row.valid() && seen < kKeysPerStep && bytes < kBatchBytes; row.Next(), ++seen) {
      if (slots_[SlotOf(KeyInMetadataRow(row.key()))]) bytes += page.emplace_back(row.key(), row.value()).footprint();
    }
    next_key_ = row.valid() ? std::optional<std::string>(KeyInMetadataRow(row.key())) : std::nullopt;
  }
  for (const Row& row : page) SendKey(KeyInMetadataRow(row.key()), row.value(), SlotItem::kFreshKey);
}

void SlotSender::SendChanges() {
  const SlotWatch::Changes changes = engine_.slot_watch.Take();
  if (changes.has_overflowed) throw StorageError("clients write to those slots faster than they can be sent");
  engine_.committer.WaitUntilAllApplied();
  for (const std::string& name : changes.keys) {
    const Row key = engine_.disk.Get(MetadataRowKey(keyspace_, name));
    if (!key.exists()) {
      remainders_.erase(name);
      Add(SlotItem::kGoneKey, name);
      continue;
    }
    const Metadata metadata = DecodeMetadata(key.value());
    const bool is_fresh = metadata.object == 0 || changes.rows.contains(ObjectRowKey(keyspace_, metadata.object));
    SendKey(name, key.value(), is_fresh ? SlotItem::kFreshKey : SlotItem::kKey);
    if (is_fresh) continue;
    for (const Family family : RowOf(metadata.type).families) {
      const std::string prefix = RowPrefix(family, metadata.object);
      for (auto row = changes.rows.lower_bound(prefix); row != changes.rows.end() && row->starts_with(prefix); ++row) {
        AddRow(name, engine_.disk.Get(*row));
      }
    }
  }
  Flush();
}

// Most objects fit in a batch, and are sent at once. The rest of a larger one waits, so that changes get their turn.
void SlotSender::SendKey(std::string_view name, std::string_view stored, SlotItem item) {
  Add(item, name, stored);
  if (item != SlotItem::kFreshKey) return;
  if (const auto outdated = remainders_.find(name); outdated != remainders_.end()) remainders_.erase(outdated);
  const Metadata metadata = DecodeMetadata(stored);
  if (metadata.object == 0) return;
  Remainder remainder{.object = metadata.object, .families = RowOf(metadata.type).families};
  if (!SendRows(name, remainder)) remainders_.emplace(name, std::move(remainder));
}

// Returns true if that was all. Each call has a new cursor, or it could send a row that is older than one already sent.
bool SlotSender::SendRows(std::string_view name, Remainder& remainder) {
  std::vector<Row> rows;
  for (size_t bytes = 0; !remainder.families.empty() && bytes < kBatchBytes;) {
    RowRange range = RowsStartingWith(RowPrefix(remainder.families.back(), remainder.object));
    if (!remainder.from.empty()) range.begin = remainder.from;
    DiskCursor row = engine_.disk.Scan(range);
    for (; row.valid() && bytes < kBatchBytes; row.Next())
      bytes += rows.emplace_back(row.key(), row.value()).footprint();
    remainder.from = row.key();
    if (!row.valid()) remainder.families.pop_back();
  }
  for (const Row& row : rows) AddRow(name, row);
  return remainder.families.empty();
}

void SlotSender::AddRow(std::string_view name, const Row& row) {
  if (batch_.size() >= kBatchBytes) Flush();
  if (rows_of_ != name) {
    AppendU8(batch_, static_cast<uint8_t>(SlotItem::kRowsOf));
    AppendSized(batch_, rows_of_.emplace(name));
  }
  AppendU8(batch_, static_cast<uint8_t>(row.exists() ? SlotItem::kRow : SlotItem::kGoneRow));
  AppendSized(batch_, row.key());
  if (row.exists()) AppendSized(batch_, row.value());
}

void SlotSender::Add(SlotItem item, std::string_view name, std::optional<std::string_view> metadata) {
  if (batch_.size() >= kBatchBytes) Flush();
  rows_of_.reset();
  AppendU8(batch_, static_cast<uint8_t>(item));
  AppendSized(batch_, name);
  if (metadata) AppendSized(batch_, *metadata);
}

void SlotSender::Flush() {
  CheckNotFlushed();
  rows_of_.reset();
  if (!batch_.empty()) sink_(std::exchange(batch_, {}));
}

void ApplySlotBatch(Transaction& txn, const SlotSet& slots, std::string_view batch) {
  ObjectId object = 0;
  for (ByteReader in(batch); !in.empty();) {
    const SlotItem item{in.U8()};
    const std::string_view name = in.Sized();
    if (item == SlotItem::kRow || item == SlotItem::kGoneRow) {
      const std::string_view value = item == SlotItem::kRow ? in.Sized() : "";
      if (object == 0) continue;  // The key has changed since these were read, and is sent again.
      const std::string row_key = Rekeyed(txn, name, object);
      item == SlotItem::kRow ? txn.Put(row_key, value) : txn.Delete(row_key);
      continue;
    }
    Key key(txn, 0, name, Transaction::Use::kIgnored);
    if (!key.is_stray() || !slots[SlotOf(name)]) throw CorruptData("a key that is moving in is of another slot");
    if (item == SlotItem::kKey || item == SlotItem::kFreshKey) {
      Metadata metadata = DecodeMetadata(in.Sized());
      const bool keeps_object = item == SlotItem::kKey && key.metadata().object != 0;
      if (metadata.object != 0) metadata.object = keeps_object ? key.metadata().object : txn.NewObject();
      key.Store(metadata);
    } else if (item == SlotItem::kGoneKey) {
      key.Delete();
    } else if (item != SlotItem::kRowsOf) {
      throw CorruptData("a batch that is moving in has an item that is unknown");
    }
    object = key.metadata().object;
  }
}

}  // namespace scoria
