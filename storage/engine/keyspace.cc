#include "storage/engine/keyspace.h"

#include <algorithm>
#include <vector>

#include "base/random.h"
#include "storage/engine/key.h"
#include "storage/engine/scan_cursor.h"

namespace scoria {
namespace {

constexpr uint64_t kMaxKeysToChooseAmong = 128;
constexpr size_t kMaxDescentBytes = 256;

bool IsHidden(const Transaction& txn, std::string_view key, const Metadata& metadata) {
  return HasPassed(metadata.deadline_ms, txn.expiry_clock_ms()) || txn.IsStray(key);
}

// Chooses evenly among the first keys that start with `prefix`, and leaves the cursor after them.
std::optional<std::string> ChooseAmongFirst(KeyCursor& cursor, std::string_view prefix) {
  std::optional<std::string> chosen;
  cursor.Seek(prefix);
  for (uint64_t seen = 1; seen <= kMaxKeysToChooseAmong && cursor.valid() && cursor.key().starts_with(prefix); ++seen) {
    if (RandomBelow(seen) == 0) chosen = cursor.key();
    cursor.Next();
  }
  return chosen;
}

// Each byte that follows `prefix` in some key.
std::string BytesAfter(KeyCursor& cursor, const std::string& prefix) {
  std::string bytes;
  for (int byte = 0; byte <= UINT8_MAX; ++byte) {
    cursor.Seek(prefix + static_cast<char>(byte));
    if (!cursor.valid() || !cursor.key().starts_with(prefix)) break;
    bytes += cursor.key()[prefix.size()];
    byte = static_cast<uint8_t>(bytes.back());
  }
  return bytes;
}

// Sets `keyspace` to the one that the rows are of.
RowCursor OpenKeys(Transaction& txn, DbIndex db, const KeyPage& page, KeyspaceId& keyspace) {
  // With no lock held, a flush could come between reading the id and opening the cursor, and take some of the rows.
  while (true) {
    keyspace = txn.keyspace(db);
    RowRange range = RowsStartingWith(MetadataRowKey(keyspace, page.prefix));
    range.begin = MetadataRowKey(keyspace, std::max(page.prefix, page.from));
    RowCursor rows(txn, std::move(range), MaxSkipsForPage(page.count));
    if (keyspace == txn.keyspace(db)) return rows;
  }
}

// The least of `next` that still sorts after `last`.
std::string PositionBetween(std::string_view last, std::string_view next) {
  return std::string(next.substr(0, std::ranges::mismatch(last, next).in2 - next.begin() + 1));
}

}  // namespace

KeyCursor::KeyCursor(Transaction& txn, DbIndex db, std::string_view prefix)
    : txn_(txn), rows_(OpenKeys(txn, db, {.prefix = prefix, .count = UINT64_MAX}, keyspace_)) {
  SkipHidden();
}

void KeyCursor::Next() {
  rows_.Next();
  SkipHidden();
}

void KeyCursor::Seek(std::string_view key) {
  rows_.Seek(MetadataRowKey(keyspace_, key));
  SkipHidden();
}

void KeyCursor::SkipHidden() {
  while (valid() && IsHidden(txn_, key(), metadata())) rows_.Next();
}

std::optional<std::string> VisitKeys(Transaction& txn, DbIndex db, const KeyPage& page,
                                     absl::FunctionRef<void(std::string_view key, ValueType type)> visit) {
  KeyspaceId keyspace = 0;
  RowCursor row = OpenKeys(txn, db, page, keyspace);
  std::string last;
  for (uint64_t seen = 0; row.valid(); row.Next(), ++seen) {
    const std::string_view key = KeyInMetadataRow(row.key());
    if (seen >= page.count || (seen > 0 && row.skipped() > MaxSkipsForPage(page.count))) {
      return PositionBetween(last, key);
    }
    last = key;
    const Metadata metadata = DecodeMetadata(row.value());
    if (!IsHidden(txn, key, metadata)) visit(key, metadata.type);
  }
  if (row.paused_at().empty()) return std::nullopt;
  return std::string(KeyInMetadataRow(row.paused_at()));
}

std::optional<std::string> RandomKey(Transaction& txn, DbIndex db) {
  KeyCursor cursor(txn, db);
  for (std::string prefix;;) {
    std::optional<std::string> chosen = ChooseAmongFirst(cursor, prefix);
    const bool saw_all = !cursor.valid() || !cursor.key().starts_with(prefix);
    if (saw_all || prefix.size() == kMaxDescentBytes) return chosen;
    const std::string forks = BytesAfter(cursor, prefix);
    prefix += forks[RandomBelow(forks.size())];
  }
}

}  // namespace scoria
