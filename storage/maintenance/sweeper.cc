#include "storage/maintenance/sweeper.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "base/log.h"
#include "base/text.h"
#include "storage/engine/key.h"
#include "storage/engine/store.h"
#include "storage/types/hash.h"

namespace scoria {
namespace {

constexpr size_t kBatchBytes = 16 << 10;

}  // namespace

bool Sweeper::Sweep(const Limits& limits, uint32_t wanted_events, CommitHandler on_commit) {
  const std::lock_guard lock(mutex_);
  Committer& committer = store_.committer();
  resume_at_ = std::min(resume_at_, ExpiryRowKey({.time_ms = committer.TakeEarliestExpiry()}));
  const RowRange due{.begin = resume_at_, .end = ExpiryRowKey({.time_ms = store_.clock().NowMs()})};

  std::vector<std::string> batch;
  DiskCursor cursor = store_.disk().Scan(due);
  for (size_t bytes = 0; cursor.valid() && bytes < kBatchBytes; cursor.Next()) {
    bytes += batch.emplace_back(cursor.key()).size();
  }

  std::string resume_at(cursor.valid() ? cursor.key() : due.end);
  GroupId last_group = 0;
  for (const std::string& row_key : batch) {
    committer.WaitForRoom();
    const std::string_view key = DecodeExpiryRowKey(row_key).key;
    LockSet locks;
    locks.AddKey(key);
    Transaction txn(store_, limits, Thread::kWorker, wanted_events);
    std::ignore = txn.Begin(locks);
    try {
      if (!Settle(txn, row_key)) resume_at = std::min(resume_at, row_key);
    } catch (const std::runtime_error& error) {  // One unreadable key must not keep the others alive.
      Log(LogLevel::kWarning, "Cannot expire {}: {}", Quote(key.substr(0, 100)), error.what());
      continue;
    }
    txn.Commit();
    on_commit(txn);
    last_group = txn.depends_on();
  }
  committer.WaitUntilApplied(last_group);
  resume_at_ = std::move(resume_at);
  return !batch.empty();
}

bool Sweeper::Settle(Transaction& txn, const std::string& row_key) {
  const ExpiryEntry entry = DecodeExpiryRowKey(row_key);
  const std::optional<DbIndex> db = txn.store().catalog().DatabaseOf(entry.keyspace);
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
