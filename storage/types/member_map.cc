#include "storage/types/member_map.h"

#include <absl/container/flat_hash_set.h>

#include <cassert>
#include <vector>

#include "base/random.h"
#include "storage/engine/row_cursor.h"
#include "storage/engine/scan_cursor.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr int kCursorShift = 64 - kCursorBits;  // A cursor is the top of a hash.
// A seek favours members that follow a wide gap between hashes. Choosing among the next few evens that out.
constexpr uint64_t kPickWindow = 16;
// Roughly how many rows can be walked in the time of one pick.
constexpr uint64_t kRowsPerPick = 32;
constexpr uint64_t kPackedBytesPerUnit = 256;

// A map that is copied has lost so many members that the copy adds little to the cost of each.
constexpr uint64_t kRemovalsBeforeCopy = 1024;
constexpr uint64_t kRemovalsPerMemberCopied = 8;
// One command pays for the copy, so past these the tombstones are left to the reclaimer.
constexpr uint64_t kMaxMembersCopied = 4096;
constexpr uint64_t kMaxBytesCopied = 1 << 20;
constexpr uint64_t kMaxSkipsToCopy = 1 << 19;

uint64_t CursorAt(std::string_view row_key) { return DecodeMemberRowKey(row_key).hash >> kCursorShift; }
MemberEntry EntryAt(const RowCursor& cursor) { return {DecodeMemberRowKey(cursor.key()).member, cursor.value()}; }

// Moves to a random row of a range that is not empty.
void MoveAtRandom(RowCursor& cursor, Family family, ObjectId object) {
  cursor.Seek(MemberRowKey(family, object, {.hash = RandomU64()}));
  for (uint64_t steps = RandomBelow(kPickWindow);; --steps) {
    if (!cursor.valid()) cursor.Seek(RowPrefix(family, object));
    if (!cursor.valid()) throw CorruptData("a collection has fewer members than its size says");
    if (steps == 0) return;
    cursor.Next();
  }
}

}  // namespace

MemberMap::MemberMap(Key key, ValueType type, Family family) : key_(std::move(key)), type_(type), family_(family) {
  key_.Expect(type);
}

std::string MemberMap::RowKeyOf(ObjectId object, std::string_view member) const {
  return MemberRowKey(family_, object, {key_.txn().HashOfMember(member), member});
}

std::optional<RowSlice> MemberMap::Find(std::string_view member) const {
  const Metadata& metadata = key_.metadata();
  if (is_packed()) {
    key_.txn().Charge(1 + metadata.payload.size() / kPackedBytesPerUnit);
    const auto slot = FindPackedMember(metadata.payload, member);
    return slot ? std::optional(RowSlice{key_.row(), slot->value}) : std::nullopt;
  }
  const Row row = key_.txn().Get(RowKeyOf(metadata.object, member));
  return row.exists() ? std::optional(RowSlice{row, row.value()}) : std::nullopt;
}

bool MemberMap::Put(const MemberEntry& entry, absl::FunctionRef<Backing(uint64_t size)> backing_for,
                    MemberOrder order) {
  CheckNameLength(entry.member);
  Metadata metadata = key_.metadata();
  metadata.type = type_;
  std::string packed;
  if (is_packed()) {
    const auto slot = FindPackedMember(metadata.payload, entry.member);
    metadata.size += !slot;
    if (order == nullptr) {
      packed =
          SplicePackedMember(metadata.payload, slot.value_or(PackedSlot{.offset = metadata.payload.size()}), entry);
    } else {
      const std::string others = SplicePackedMember(metadata.payload, slot.value_or(PackedSlot{}), std::nullopt);
      packed = SplicePackedMember(others, PlaceInOrder(others, entry, order), entry);
    }
    metadata.payload = packed;
    metadata.backing = backing_for(metadata.size);
    if (metadata.backing == Backing::kRows) Unpack(metadata);
  } else {
    const std::string row_key = RowKeyOf(metadata.object, entry.member);
    metadata.size += !key_.txn().Get(row_key).exists();
    key_.txn().Put(row_key, entry.value);
  }
  const bool added = metadata.size > size();
  key_.Store(metadata);
  return added;
}

MemberMap::Filler::Filler(MemberMap& map) : map_(map), metadata_(map.key_.metadata()) {
  if (!map.is_packed()) return;
  assert(map.size() == 0);
  metadata_ = {.type = map.type_, .backing = Backing::kRows, .object = map.key_.txn().NewObject()};
}

void MemberMap::Filler::Add(const MemberEntry& entry) {
  CheckNameLength(entry.member);
  map_.key_.txn().Put(map_.RowKeyOf(object(), entry.member), entry.value);
  ++metadata_.size;
}

void MemberMap::Filler::Finish(std::string_view payload) {
  metadata_.payload = payload;
  if (metadata_.size > map_.size()) map_.key_.Store(metadata_);
}

void MemberMap::SetBacking(Backing backing) {
  Metadata metadata = key_.metadata();
  if (backing == metadata.backing) return;
  metadata.backing = backing;
  if (backing == Backing::kRows) Unpack(metadata);
  key_.StoreQuietly(metadata);
}

void MemberMap::Unpack(Metadata& metadata) {
  metadata.object = key_.txn().NewObject();
  for (ByteReader reader(std::exchange(metadata.payload, {})); !reader.empty();) {
    const MemberEntry entry = ReadPackedMember(reader);
    key_.txn().Put(RowKeyOf(metadata.object, entry.member), entry.value);
  }
}

bool MemberMap::Erase(std::string_view member) {
  if (!Find(member)) return false;
  Metadata metadata = key_.metadata();
  std::string packed;
  if (is_packed()) {
    packed = SplicePackedMember(metadata.payload, *FindPackedMember(metadata.payload, member), std::nullopt);
    metadata.payload = packed;
  } else {
    key_.txn().Delete(RowKeyOf(metadata.object, member));
    ++metadata.removals;
  }
  if (--metadata.size == 0) key_.Delete();
  else key_.Store(metadata);
  return true;
}

void MemberMap::ShedTombstones() {
  Metadata metadata = key_.metadata();
  if (size() > kMaxMembersCopied || metadata.removals <= kRemovalsBeforeCopy + kRemovalsPerMemberCopied * size())
    return;
  // A replica's read would drop the copy, and a full disk must not fail a deletion.
  if (key_.txn().read_only() || key_.txn().store().headroom().room() != Room::kEnough) return;
  if (IsCheapToCopy()) return key_.CopyFrom(key_);
  metadata.removals = 0;  // So that the next removal does not look again.
  key_.StoreQuietly(metadata);
}

bool MemberMap::IsCheapToCopy() const {
  RowCursor row(key_.txn(), AllRows(), kMaxSkipsToCopy);
  for (uint64_t bytes = 0; row.valid(); row.Next()) {
    bytes += row.key().size() + row.value().size();
    if (bytes > kMaxBytesCopied || row.skipped() > kMaxSkipsToCopy) return false;
  }
  return row.paused_at().empty();
}

void MemberMap::ForEach(Visitor visit) const { Scan(0, UINT64_MAX, visit); }

uint64_t MemberMap::Scan(uint64_t cursor, uint64_t count, Visitor visit) const {
  const Metadata& metadata = key_.metadata();
  if (is_packed()) {
    key_.txn().Charge(metadata.payload.size() / kPackedBytesPerUnit);
    for (ByteReader reader(metadata.payload); !reader.empty();) visit(ReadPackedMember(reader));
    return 0;
  }
  RowRange range = AllRows();
  range.begin = MemberRowKey(family_, metadata.object, {.hash = cursor << kCursorShift});
  const uint64_t max_skips = MaxSkipsForPage(count);
  RowCursor row(key_.txn(), std::move(range), max_skips);
  for (uint64_t visited = 0; row.valid(); row.Next(), ++visited) {
    const uint64_t position = CursorAt(row.key());
    if ((visited >= count || row.skipped() > max_skips) && position != cursor) return position;
    cursor = position;
    visit(EntryAt(row));
  }
  return row.paused_at().empty() ? 0 : CursorAt(row.paused_at());
}

void MemberMap::SampleWithRepeats(uint64_t count, Visitor visit) const {
  key_.txn().Charge(count);
  if (is_packed()) {
    std::vector<MemberEntry> entries;
    ForEach([&](const MemberEntry& entry) { entries.push_back(entry); });
    for (; count > 0; --count) visit(entries[RandomBelow(entries.size())]);
    return;
  }
  for (RowCursor cursor(key_.txn(), AllRows()); count > 0; --count) {
    MoveAtRandom(cursor, family_, key_.metadata().object);
    visit(EntryAt(cursor));
  }
}

void MemberMap::SampleDistinct(uint64_t count, Visitor visit) const {
  if (is_packed() || count > size() / kRowsPerPick) {
    Selection selection(count, size());
    ForEach([&](const MemberEntry& entry) {
      if (selection.TakesNext()) visit(entry);
    });
    return;
  }
  absl::flat_hash_set<uint64_t> picked;
  for (RowCursor cursor(key_.txn(), AllRows()); picked.size() < count;) {
    MoveAtRandom(cursor, family_, key_.metadata().object);
    if (picked.insert(DecodeMemberRowKey(cursor.key()).hash).second) visit(EntryAt(cursor));
  }
}

}  // namespace scoria
