#include "storage/maintenance/sweeper.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "base/log.h"
#include "base/text.h"
#include "storage/engine/engine.h"
#include "storage/engine/key.h"
#include "storage/types/hash.h"

namespace scoria {
namespace {

constexpr size_t kBatchBytes = 16 << 10;

}  // namespace

bool Sweeper::Sweep(ChangeKey change_key) {
  const MutexLock lock(mutex_);
  resume_at_ = std::min(resume_at_, ExpiryRowKey({.time_ms = engine_.TakeEarliestExpiry()}));
  const RowRange due{.begin = resume_at_, .end = ExpiryRowKey({.time_ms = clock_.NowMs()})};

  std::vector<std::string> batch;
  std::string resume_at;
  {  // A full sync waits for cursors while it holds every lock, so this one must close before we wait for a lock.
    DiskCursor cursor = engine_.disk.Scan(due);
    for (size_t bytes = 0; cursor.valid() && bytes < kBatchBytes; cursor.Next()) {
      bytes += batch.emplace_back(cursor.key()).size();
    }
    resume_at = cursor.valid() ? cursor.key() : due.end;
  }

  for (const std::string& row_key : batch) {
    const std::string_view key = DecodeExpiryRowKey(row_key).key;
    try {
      const bool ran = change_key(key, [&](Transaction& txn) {
        if (!Settle(txn, row_key)) resume_at = std::min(resume_at, row_key);
      });
      if (!ran) return false;
    } catch (const std::runtime_error& error) {  // One unreadable key must not keep the others alive.
      Log(LogLevel::kWarning, "Cannot expire {}: {}", QuoteStart(key), error.what());
    }
  }
  if (!batch.empty()) engine_.committer.WaitUntilAllApplied();
  resume_at_ = std::move(resume_at);
  return !batch.empty();
}

bool Sweeper::Settle(Transaction& txn, const std::string& row_key) {
  const ExpiryEntry entry = DecodeExpiryRowKey(row_key);
  const std::optional<DbIndex> db = engine_.catalog.DatabaseOf(entry.keyspace);
  if (!db) {  // The keyspace was flushed.
    txn.Delete(row_key);
    return true;
  }
  Key key(txn, *db, entry.key, Transaction::Use::kIgnored);  // Opening a key expires it, if it is due.
  if (key.metadata().member_deadline_ms != kNoDeadline) {
    Hash hash(std::move(key));  // The same goes for a hash and its fields.
    if (hash.has_backlog()) return false;
    key = hash.key();
  }
  if (key.metadata().filed_ms == entry.time_ms) key.Refile();
  return true;
}

}  // namespace scoria
