#include "storage/types/hash.h"

#include <algorithm>
#include <cassert>

#include "base/random.h"
#include "encoding/hash_rows.h"
#include "encoding/rdb/format.h"
#include "storage/tree/counted_tree.h"

namespace scoria {
namespace {

// The most that one opening of a large hash expires.
constexpr uint64_t kBatchFields = 64;
constexpr uint64_t kBatchBytes = 64 << 10;

constexpr size_t kMaxInlineTableBytes = 8 << 10;

}  // namespace

Hash::Hash(Key key) : fields_(std::move(key), ValueType::kHash, Family::kHashFields) {
  if (IsDue(metadata().member_deadline_ms)) Expire();
}

// ---- Fields ----

std::optional<HashValue> Hash::Get(std::string_view field) const {
  std::optional<RowSlice> found = fields_.Find(field);
  if (!found) return std::nullopt;
  const auto [deadline_ms, bytes] = DecodeFieldValue(found->bytes);
  if (IsDue(deadline_ms)) return std::nullopt;
  return HashValue{{std::move(found->owner), bytes}, deadline_ms};
}

int64_t Hash::StoredDeadline(std::string_view field) const {
  if (metadata().member_deadline_ms == kNoDeadline) return kNoDeadline;
  const std::optional<RowSlice> found = fields_.Find(field);
  return found ? DecodeFieldValue(found->bytes).deadline_ms : kNoDeadline;
}

// Redis gives up on packing at the first long value. Here a table costs a lookup for each field and a scan for
// HGETALL, so a hash of few fields stays packed for as long as it makes a row of modest size.
Backing Hash::BackingFor(uint64_t size, const MemberEntry& entry, int64_t deadline_ms) const {
  const InlineLimits& limits = txn().limits().hash;
  if (!limits.Allow(size, 0)) return Backing::kRows;
  if (metadata().backing == Backing::kInlineTable ||
      !limits.Allow(size, std::max(entry.member.size(), entry.value.size()))) {
    const size_t most_bytes = metadata().payload.size() + entry.member.size() + entry.value.size();
    return most_bytes <= kMaxInlineTableBytes ? Backing::kInlineTable : Backing::kRows;
  }
  return deadline_ms == kNoDeadline ? metadata().backing : Backing::kInlineExpiring;
}

bool Hash::Set(std::string_view field, std::string_view value, int64_t deadline_ms) {
  assert(!IsDue(deadline_ms));
  const int64_t old_deadline_ms = StoredDeadline(field);
  const bool may_need_index = fields_.is_packed() && metadata().member_deadline_ms != kNoDeadline;
  const std::string packed(may_need_index ? metadata().payload : std::string_view());

  std::string field_value;
  AppendVarint(field_value, deadline_ms);
  field_value.append(value);
  const bool added = fields_.Put({field, field_value}, [&](uint64_t size) {
    return BackingFor(size, {field, value}, deadline_ms);
  });
  if (may_need_index && !fields_.is_packed()) IndexDeadlines(packed);
  MoveDeadline(field, old_deadline_ms, deadline_ms);
  if (!IsDue(old_deadline_ms)) return added;
  --hidden_;
  key().PassOn("HDEL", field);  // A replica still has it.
  ++txn().tally().members_expired;
  return true;
}

bool Hash::Erase(std::string_view field) {
  const int64_t deadline_ms = StoredDeadline(field);
  if (IsDue(deadline_ms) || !fields_.Erase(field)) return false;
  if (size() > 0) {
    MoveDeadline(field, deadline_ms, kNoDeadline);
    fields_.ShedTombstones();
  } else {
    if (hidden_ > 0) key().PassOn("DEL");
    txn().tally().members_expired += std::exchange(hidden_, 0);
    key().Delete();
  }
  return true;
}

void Hash::NoteBatch(uint64_t count) {
  if (!fields_.is_packed() || txn().limits().hash.Allow(count, 0)) return;
  const Key before = key();
  fields_.SetBacking(Backing::kRows);
  IndexDeadlines(before.metadata().payload);
}

void Hash::ExpectDeadlines() {
  if (size() > 0 && metadata().backing == Backing::kInline) fields_.SetBacking(Backing::kInlineExpiring);
}

void Hash::DescribeDeadline(std::span<const std::string_view> fields, int64_t deadline_ms) const {
  if (!txn().rewriting()) return;
  txn().commands().Add(Caveat::kFieldDeadlines);
  fields_.key().Describe("HPEXPIREAT", std::min(deadline_ms, rdb::kLatestFieldDeadlineMs), "FIELDS", fields.size(),
                         fields);
}

void Hash::DescribeField(std::string_view field, std::string_view value, int64_t deadline_ms) const {
  fields_.key().Describe("HSET", field, value);
  if (deadline_ms != kNoDeadline) DescribeDeadline({&field, 1}, deadline_ms);
}

// ---- Walking ----

bool Hash::VisitIfLive(const MemberEntry& stored, Visitor visit) const {
  const auto [deadline_ms, bytes] = DecodeFieldValue(stored.value);
  if (IsDue(deadline_ms)) return false;
  visit({stored.member, bytes});
  return true;
}

void Hash::ForEach(Visitor visit) const { Scan(0, UINT64_MAX, visit); }

void Hash::ForEachWithDeadline(TimedVisitor visit) const {
  fields_.ForEach([&](const MemberEntry& stored) {
    VisitIfLive(stored, [&](const MemberEntry& entry) { visit(entry, DecodeFieldValue(stored.value).deadline_ms); });
  });
}

uint64_t Hash::Scan(uint64_t cursor, uint64_t count, Visitor visit) const {
  return fields_.Scan(cursor, count, [&](const MemberEntry& stored) { VisitIfLive(stored, visit); });
}

void Hash::SampleWithRepeats(uint64_t count, Visitor visit) const {
  while (count > 0)
    fields_.SampleWithRepeats(count, [&](const MemberEntry& stored) { count -= VisitIfLive(stored, visit); });
}

void Hash::SampleDistinct(uint64_t count, Visitor visit) const {
  if (hidden_ == 0)
    return fields_.SampleDistinct(count, [&](const MemberEntry& stored) { VisitIfLive(stored, visit); });
  Selection selection(count, size());
  ForEach([&](const MemberEntry& entry) {
    if (selection.TakesNext()) visit(entry);
  });
}

// ---- Deadlines ----

CountedTree Hash::Deadlines() const { return {txn(), {Family::kHashDeadlines, metadata().object}, metadata().payload}; }

void Hash::StoreDeadlines(const CountedTree& deadlines) {
  const std::string root = deadlines.Root();
  Metadata next = metadata();
  next.payload = root;
  next.member_deadline_ms = deadlines.empty() ? kNoDeadline : ByteReader(deadlines.At(0).key()).U64();
  key().StoreQuietly(next);
}

void Hash::StoreFirstDeadline(int64_t deadline_ms) {
  Metadata next = metadata();
  next.member_deadline_ms = deadline_ms;
  key().StoreQuietly(next);
}

void Hash::MoveDeadline(std::string_view field, int64_t from_ms, int64_t to_ms) {
  if (from_ms == to_ms) return;
  // A small hash keeps only a lower bound, which ExpirePacked makes exact when it comes.
  if (fields_.is_packed()) return StoreFirstDeadline(EarlierDeadline(metadata().member_deadline_ms, to_ms));
  CountedTree deadlines = Deadlines();
  if (from_ms != kNoDeadline) deadlines.Erase(DeadlineKey(from_ms, field));
  if (to_ms != kNoDeadline) deadlines.Put(DeadlineKey(to_ms, field));
  StoreDeadlines(deadlines);
}

// For a hash that has just become large.
void Hash::IndexDeadlines(std::string_view packed) {
  CountedTree deadlines = Deadlines();
  for (ByteReader reader(packed); !reader.empty();) {
    const MemberEntry stored = ReadPackedMember(reader);
    const int64_t deadline_ms = DecodeFieldValue(stored.value).deadline_ms;
    if (deadline_ms != kNoDeadline) deadlines.Put(DeadlineKey(deadline_ms, stored.member));
  }
  StoreDeadlines(deadlines);
}

void Hash::Expire() {
  const uint64_t old_size = fields_.size();
  std::vector<std::string> removed;
  fields_.is_packed() ? ExpirePacked(removed) : ExpireBatch(removed);
  if (fields_.size() == old_size) return;
  txn().tally().members_expired += old_size - fields_.size();
  key().exists() ? key().PassOn("HDEL", removed) : key().PassOn("DEL");
  key().Notify(kHashEvent, "hexpired", std::vector<std::string_view>(removed.begin(), removed.end()));
  if (!key().exists()) key().Notify(kGenericEvent, "del");
}

void Hash::ExpirePacked(std::vector<std::string>& removed) {
  const Key before = key();
  int64_t first_ms = kNoDeadline;
  for (ByteReader reader(before.metadata().payload); !reader.empty();) {
    const MemberEntry stored = ReadPackedMember(reader);
    const int64_t deadline_ms = DecodeFieldValue(stored.value).deadline_ms;
    if (IsDue(deadline_ms)) fields_.Erase(removed.emplace_back(stored.member));
    else first_ms = EarlierDeadline(first_ms, deadline_ms);
  }
  if (key().exists()) StoreFirstDeadline(first_ms);
}

void Hash::ExpireBatch(std::vector<std::string>& removed) {
  CountedTree deadlines = Deadlines();
  const uint64_t due = deadlines.CountBelow(DeadlineKey(txn().expiry_clock_ms(), {}));
  if (due == fields_.size() && due > kBatchFields) return key().Delete();
  uint64_t expired = 0;
  uint64_t bytes = 0;
  for (auto at = deadlines.At(0); expired < std::min(due, kBatchFields) && bytes < kBatchBytes; at.Next(), ++expired) {
    fields_.Erase(removed.emplace_back(at.key().substr(sizeof(uint64_t))));
    bytes += at.key().size();
  }
  if (!key().exists()) return;
  deadlines.EraseRange(0, expired);
  StoreDeadlines(deadlines);
  hidden_ = due - expired;
  fields_.ShedTombstones();
}

}  // namespace scoria
