#include "storage/engine/keyspace.h"

#include <algorithm>
#include <vector>

#include "base/random.h"
#include "storage/engine/key.h"

namespace scoria {
namespace {

constexpr uint64_t kMaxKeysToChooseAmong = 128;
constexpr size_t kMaxDescentBytes = 256;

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

}  // namespace

KeyCursor::KeyCursor(Transaction& txn, DbIndex db, std::string_view prefix, std::string_view from)
    : now_ms_(txn.expiry_clock_ms()) {
  // With no lock held, a flush could come between reading the id and opening the cursor, and take some of the rows.
  do {
    keyspace_ = txn.keyspace(db);
    RowRange range = RowsStartingWith(MetadataRowKey(keyspace_, prefix));
    range.begin = MetadataRowKey(keyspace_, std::max(prefix, from));
    rows_.emplace(txn, std::move(range));
  } while (keyspace_ != txn.keyspace(db));
  SkipExpired();
}

void KeyCursor::Next() {
  rows_->Next();
  SkipExpired();
}

void KeyCursor::Seek(std::string_view key) {
  rows_->Seek(MetadataRowKey(keyspace_, key));
  SkipExpired();
}

void KeyCursor::SkipExpired() {
  while (valid() && HasPassed(metadata().deadline_ms, now_ms_)) rows_->Next();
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
