#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "encoding/metadata.h"
#include "storage/engine/transaction.h"

namespace scoria {

// One key, opened in a transaction. Every change to a key passes through here, which keeps the rest in step: the
// counts, the expiry index, the ownership of objects, and the news for watchers and blocked clients.
//
// A Key remembers the row that it read. After changing a key through one Key, do not use an older Key for that name.
class Key {
 public:
  // Locks the key if need be, and deletes it if its deadline has passed.
  Key(Transaction& txn, DbIndex db, std::string_view name, Transaction::Use use = Transaction::Use::kCounts);

  // A place outside every database, to build a value in. The value is garbage unless a real key takes it.
  static Key Scratch(Transaction& txn);

  Transaction& txn() const { return *txn_; }
  DbIndex db() const { return db_; }
  std::string_view name() const { return KeyInMetadataRow(row_.key()); }  // Valid until the key changes.

  // Of a slot that the store does not own. Such a key never expires, and nobody hears of a change to it.
  bool is_stray() const { return is_stray_; }
  bool exists() const { return row_.exists(); }
  // All zeros if the key does not exist. The payload is a view into `row()`.
  const Metadata& metadata() const { return metadata_; }
  const Row& row() const { return row_; }

  // Throws WrongType if the key exists and holds another type.
  void Expect(ValueType type) const;

  // Creates or changes the key. `filed_ms` is worked out here. If `object` changes, the old object dies.
  void Store(Metadata metadata);
  // The same for a change that Redis does not count as one, such as to a consumer group: no watcher or cache hears.
  void StoreQuietly(Metadata metadata);
  void SetDeadline(int64_t deadline_ms);
  void Delete();

  // Replaces this key's value and deadline with those of `source`, which is deleted. Constant time. If `source` does
  // not exist, neither does this key afterwards.
  void TakeFrom(Key& source);
  // The same, but leaves `source` alone, and so copies every row.
  void CopyFrom(const Key& source);
  // Call before writing about `bytes` to the value's rows. If a transaction cannot hold that much, the value is copied
  // to a new object, whose writes go to disk as they are made. Returns true if so: `metadata().object` has changed.
  bool MakeRoomFor(uint64_t bytes);

  void Notify(EventClass event_class, std::string_view event, Subkeys subkeys = {}) const;
  // Publishes the events for replacing this key's whole value, if it has one, with a value of `type`.
  void NotifyOverwrite(ValueType type) const;

  // As Transaction's, for a command that has the key's name as its first argument.
  template <typename... Words>
  void PassOn(std::string_view command, const Words&... words) const {
    if (txn_->commands().active() && !is_scratch()) txn_->PassOn(db_, command, name(), words...);
  }
  template <typename... Words>
  void Describe(std::string_view command, const Words&... words) const {
    if (txn_->rewriting()) PassOn(command, words...);
  }

  // For the sweeper, once the key's filing time has passed: files it under its present deadline.
  void Refile();

 private:
  enum class OldObject { kDies, kLivesOn };

  Key(Transaction& txn, Row row) : txn_(&txn), row_(std::move(row)) {}

  bool is_scratch() const { return keyspace_ == 0; }
  void Replace(const std::optional<Metadata>& next, OldObject old_object);
  void UpdateSystemRows(const Metadata& next, OldObject old_object);
  void Announce(Effect::Kind kind);

  Transaction* txn_;
  DbIndex db_ = 0;
  bool is_stray_ = false;
  KeyspaceId keyspace_ = 0;
  Row row_;
  Metadata metadata_;
};

// Whether a deadline has come, by Redis's rule: a key lives through the millisecond of its deadline.
inline bool HasPassed(int64_t deadline_ms, int64_t now_ms) {
  return deadline_ms != kNoDeadline && deadline_ms < now_ms;
}

// What a key that exists adds to the totals of its keyspace.
inline KeyCounts CountsOfKey(const Metadata& metadata) {
  return {
      .keys = 1, .keys_with_deadline = metadata.deadline_ms != kNoDeadline, .deadline_sum_ms = metadata.deadline_ms};
}

inline int64_t EarlierDeadline(int64_t a_ms, int64_t b_ms) {
  return a_ms == kNoDeadline || (b_ms != kNoDeadline && b_ms < a_ms) ? b_ms : a_ms;
}

// Throws LimitExceeded if a key or a member is longer than kMaxKeyBytes.
void CheckNameLength(std::string_view name);
// The same for a value that must be held in one piece.
void CheckValueSize(uint64_t bytes, uint64_t limit);

}  // namespace scoria
