// Sends the store's records to the repository, as one more follower of the backlog. It never holds up a write: if the
// backlog leaves it behind, it skips ahead, and asks for a backup to start again from.
//
// Only synced records are sent, so that the archive holds nothing that a power cut could take back. Only their author
// sends them. A mirror stands by, and keeps enough of its backlog to take up where its primary leaves off.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "storage/backup/policy.h"
#include "storage/backup/repository.h"
#include "storage/log/journal.h"

namespace scoria {

class Checkpoints;
class Store;

class Archiver {
 public:
  enum class State { kOff, kStandby, kOk, kFailed };

  struct Status {
    State state = State::kOff;
    std::string error;
    int64_t until_us = 0;  // All that was committed by then is in the repository. 0 until something has been sent.
    int64_t lag_us = 0;
    uint64_t pending_bytes = 0;
    uint64_t gaps = 0;
    // Set while the archive may lack a backup to be replayed onto: one at this offset or later will do.
    std::optional<uint64_t> needs_backup_from;
  };

  Archiver(Store& store, Checkpoints& checkpoints);

  // These two are for one thread at a time. A failure is logged, and tried again.
  void Step(const BackupPolicy& policy);  // Sends what is due.
  void Send(const BackupPolicy& policy);  // Sends all that is committed.

  // These are thread-safe.
  // Has the store make records, if the policy needs them. Only a backup that is taken after that can be replayed onto.
  void Subscribe(const BackupPolicy& policy);
  void GiveUpAfter(std::chrono::milliseconds time);  // Makes Step and Send return, from then on.
  Status status() const;

 private:
  // What is synced, at one moment.
  struct Round {
    int64_t time_us;
    uint64_t end;
    HistoryRow history;
  };

  void StandBy();
  std::optional<Round> BeginRound();
  void Connect(const BackupPolicy& policy, const Round& round);
  void SkipTo(uint64_t offset, bool needs_backup);
  void NoteGap();
  void SendRound(const BackupPolicy& policy, const Round& round);
  std::optional<std::string> ReadRecords(Segment& segment, uint64_t limit);
  void Upload(Segment segment, std::string_view records);
  void KeepFrom(uint64_t offset);
  void SetState(State state, std::string error = "");

  Store& store_;
  Journal& journal_;
  Checkpoints& checkpoints_;
  std::atomic<int64_t> give_up_at_us_ = INT64_MAX;

  mutable Mutex mutex_;
  Status status_ ABSL_GUARDED_BY(mutex_);
  uint64_t sent_offset_ ABSL_GUARDED_BY(mutex_) = 0;
  int64_t took_over_us_ ABSL_GUARDED_BY(mutex_) = 0;
  Mutex subscribing_;
  std::optional<Journal::Subscription> subscription_ ABSL_GUARDED_BY(subscribing_);

  std::unique_ptr<Backlog::Reader> kept_;  // At the first record that has yet to be sent.
  std::optional<Repository> repository_;   // While it is known where the archive ends.
  std::string era_;                        // In which it ends.
  bool follows_gap_ = false;
  std::optional<Segment> heartbeat_;  // The empty segment that was sent last, which the next one replaces.
  int64_t acted_at_us_ = 0;           // By the steady clock.
  uint64_t standby_mark_ = 0;
};

}  // namespace scoria
