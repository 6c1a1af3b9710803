// A command is straight-line code over a Transaction, which buffers its writes, reads them back, and collects its
// effects. Nothing is visible to others until Commit, so a transaction can always be dropped and run again.
//
// That is how a network thread avoids waiting. Its transactions see only memory and have a small allowance of work;
// past either they throw Restart, and the same code runs again on a worker. A key that was not locked up front is
// try-locked on first use, and if it is busy the transaction restarts with that key in its set.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/engine/catalog_change.h"
#include "storage/engine/key_locks.h"
#include "storage/engine/limits.h"
#include "storage/engine/write_buffer.h"
#include "storage/log/command_notes.h"
#include "storage/log/effects.h"

namespace scoria {

class MemoryShare;
class Engine;
class Store;
struct Records;

enum class Thread { kNetwork, kWorker };

// Not a std::exception, so that no handler of errors mistakes it for one.
struct Restart {};

enum class RestartReason { kNone, kNeedsWorker, kNeedsDisk, kNeedsLock, kNeedsGate, kNeedsMemory };

// What the transaction did, for statistics.
struct TransactionTally {
  uint32_t keys_found = 0;
  uint32_t keys_missed = 0;
  uint32_t keys_expired = 0;
  uint32_t members_expired = 0;
  uint32_t hot_hits = 0;
  uint32_t hot_misses = 0;
  uint32_t cold_reads = 0;
};

class Transaction {
 public:
  // Only key events of the classes in `wanted_events` are collected.
  Transaction(Store& store, const Limits& limits, Thread thread, uint32_t wanted_events = 0);
  Transaction(const Transaction&) = delete;
  // Drops whatever was not committed.
  ~Transaction();

  // ---- Starting, restarting and finishing ----

  // Reads the clock, under locks that the caller holds, and releases once this is gone.
  void Begin(LockClaim& claim);
  // The same, but waits for the locks, and releases them itself.
  void Begin(LockSet locks = {});

  // What a read-only transaction writes (the expiry of a key that it opened, say) is dropped when it commits. On a
  // replica they all are.
  bool read_only() const { return read_only_; }
  void MakeReadOnly() { read_only_ = true; }
  // Marks it as the replay of what a primary has done already. It may write on a replica, and finds nothing due: the
  // primary says what expires, and when.
  void Replay() { replay_ = true, read_only_ = false; }
  bool is_replay() const { return replay_; }

  // Each of these throws Restart unless the transaction has what it names.
  void RequireWorker();
  void RequireLock(std::string_view key) { RequireLock(LockOf(key)); }
  void RequireLock(LockId lock);
  void RequireGate();
  // Accounts for work, in units of about one row read from memory. Reads and writes charge for themselves.
  void Charge(uint64_t units) {
    if (units > allowance_) RequireWorker();
    else allowance_ -= units;
  }

  // Stays set even if Restart is caught. Such a transaction must be dropped, and run again with what its claim now
  // wants, or with the gate.
  RestartReason restart_reason() const { return restart_reason_; }
  // For kNeedsDisk: what to give Store::Fetch.
  std::vector<std::string> TakeWantedRows() { return std::move(wanted_rows_); }
  bool holds_gate() const { return claim_->locks().is_gate(); }
  size_t lock_count() const { return claim_->locks().size(); }

  // There is one savepoint, at first the beginning. Each command of a MULTI or a script moves it.
  void Savepoint();
  // For a command that has failed: undoes its writes, but keeps the news that it missed a key.
  void RollBackToSavepoint();
  // For one that will run again in another transaction: leaves no trace of it, not even its Restart.
  void ForgetSinceSavepoint();
  // Undoes everything, so that Commit has nothing to do.
  void RollBackAll();

  // A mirror's transaction begins with the records' locks, and does only this. They must outlive it.
  void Copy(Records& records) { copied_ = &records; }
  // Hands the writes to the open commit group. The locks stay held, so that effects are delivered in commit order.
  // If a large value has gone to disk as it was built, it first waits for that, and throws if the log has failed.
  void Commit();

  // The group that must be logged before anything that this transaction read or wrote is shown to a client.
  GroupId depends_on() const { return depends_on_; }

  // ---- Rows. The caller holds the lock of the key that they belong to. For ranges, see RowCursor. ----

  enum class Use { kCounts, kIgnored };  // Whether a read shows in the row's access statistics.
  Row Get(std::string_view row_key, Use use = Use::kCounts);
  // Says that these are about to be read, so that their disk reads overlap.
  void Expect(std::vector<std::string> row_keys);
  void Put(Row row);
  void Put(std::string_view row_key, std::string_view value) { Put(Row(row_key, value)); }
  void Delete(std::string_view row_key) { Put(Row::Absent(row_key)); }

  // ---- What is stored beside the keys ----

  // The sources of FUNCTION's libraries, as an encoded LibrariesRow.
  Row Libraries() { return Get(SystemRowKey(SystemTag::kLibraries)); }
  Row SetLibraries(const LibrariesRow& libraries);
  // How far this transaction brings a replica in the stream of a Redis.
  void NoteUpstream(const UpstreamRow& position) { Put(SystemRowKey(SystemTag::kUpstream), position.Encode()); }

  // ---- Objects ----

  // An id for the rows of a new value, which are garbage unless a key names the object by the time of Commit. Nobody
  // else can see them until then, so a large value goes to disk as it is built, and takes bounded memory.
  ObjectId NewObject();
  void NoteObjectNamed(ObjectId object);

  // ---- Databases ----

  DbIndex databases() const;
  KeyspaceId keyspace(DbIndex db);
  KeyCounts Counts(DbIndex db);
  void ChangeCounts(KeyspaceId keyspace, const KeyCounts& delta) { catalog_change_.CountsOf(keyspace) += delta; }
  // Both take the gate, and constant time.
  void Flush(DbIndex db);
  void Swap(DbIndex a, DbIndex b);

  // ---- Slots. See Catalog. ----

  bool IsStray(std::string_view key) const;
  void NoteOpened(std::string_view key);  // For the SlotWatch.
  void SetSlots(const SlotsRow& slots);   // Takes the gate.
  // What it has done to the number of strays, which the store does not keep.
  KeyCounts& stray_counts() { return stray_counts_; }

  // ---- Effects ----

  void AddEffect(Effect effect);
  void Notify(EventClass event_class, std::string_view event, DbIndex db, std::string_view key, Subkeys subkeys);
  // Counts other memory that is held until the commit against the transaction's limit.
  void Reserve(size_t bytes);
  std::span<const Effect> effects() const { return effects_; }

  // ---- Commands, for replicas that are Redis. None of this does anything unless there is one. ----

  // Notes a command, in words as CommandNotes takes them, ahead of the one that is running. This is for what a replica
  // would not do by itself, such as to expire a key.
  template <typename... Words>
  void PassOn(DbIndex db, const Words&... words) {
    if (!commands_.active()) return;
    commands_.Add(db, words...);
    CheckSize();
  }
  // Most commands are passed on as they came, if they have changed anything. One that is *rewritten* is not, and what
  // it does is described to the replicas instead. For any other, Describe does nothing, so shared code can call it.
  template <typename... Words>
  void Describe(DbIndex db, const Words&... words) {
    if (rewriting_) PassOn(db, words...);
  }
  void set_rewriting(bool rewriting) { rewriting_ = rewriting && commands_.active(); }
  bool rewriting() const { return rewriting_; }
  CommandNotes& commands() { return commands_; }
  // Grows with every write and message.
  uint64_t changes() const { return changes_; }

  // ---- Memory ----

  // Adds all that the transaction takes to a client's share. Short of memory, it restarts with the client waiting for
  // its turn. But if it may not restart, or holds the gate, it overdraws.
  void DrawOn(MemoryShare& share, bool may_restart) { share_ = &share, may_restart_ = may_restart; }
  // For memory other than rows and effects, such as a reply. Call it before using that.
  void Hold(size_t bytes);
  void Release(size_t bytes) { held_bytes_ -= bytes; }

  // ---- Context ----

  int64_t now_ms() const { return now_us_ / 1000; }
  int64_t now_us() const { return now_us_; }
  int64_t expiry_clock_ms() const { return replay_ ? 0 : now_ms(); }  // What deadlines are held against.
  const Limits& limits() const { return limits_; }
  // A replay has no limit, since Redis has applied its own.
  int64_t max_string_bytes() const { return replay_ ? INT64_MAX : limits_.max_string_bytes; }
  Thread thread() const { return thread_; }
  Store& store() const { return store_; }
  uint64_t HashOfMember(std::string_view member) const;
  TransactionTally& tally() { return tally_; }

 private:
  friend class RowCursor;

  struct NewObjectState {
    ObjectId id;
    bool named = false;
    bool spilled = false;  // Some of its rows are committed already.
  };

  [[noreturn]] void RestartFor(RestartReason reason);
  std::optional<Row> ReadStored(std::string_view row_key);
  void CheckSize();
  void Draw(size_t used_bytes);
  void DependOn(GroupId group) { depends_on_ = std::max(depends_on_, group); }
  std::vector<KeyspaceId>& RemappedKeyspaces();
  NewObjectState* FindNewObject(ObjectId object);
  NewObjectState* NewOwnerOf(const Row& row);
  void DiscardUnnamedRows();
  void Spill();
  // Spilled rows bypass the hot tier, so no read finds them until their group is applied.
  void AwaitSpilledRows();
  void DropWrites();
  void CommitCopiedRecords();
  uint32_t now_s() const { return now_us_ / 1'000'000; }

  Store& store_;
  Engine& engine_;
  const Limits& limits_;
  const Thread thread_;
  const uint32_t wanted_events_;
  int64_t now_us_ = 0;
  uint64_t allowance_;
  bool read_only_ = false;
  bool replay_ = false;

  std::optional<LockClaim> own_claim_;
  LockClaim* claim_ = nullptr;
  RestartReason restart_reason_ = RestartReason::kNone;
  std::vector<std::string> wanted_rows_;
  GroupId depends_on_ = 0;

  Records* copied_ = nullptr;
  WriteBuffer writes_;
  CatalogChange catalog_change_;
  KeyCounts stray_counts_;
  std::vector<std::string> moving_keys_;
  absl::InlinedVector<Effect, 2> effects_;
  size_t effect_bytes_ = 0;
  std::vector<NewObjectState> new_objects_;  // In order of id.
  size_t spill_at_bytes_;
  uint64_t spills_ = 0;
  GroupId unapplied_spill_ = 0;
  TransactionTally tally_;
  CommandNotes commands_;
  bool rewriting_ = false;
  uint64_t changes_ = 0;

  MemoryShare* share_ = nullptr;
  bool may_restart_ = false;
  size_t held_bytes_ = 0;
  size_t drawn_bytes_ = 0;

  struct {
    CatalogChange catalog_change;
    size_t effects = 0;
    size_t new_objects = 0;
    CommandNotes::Outline commands;
  } savepoint_;
};

}  // namespace scoria
