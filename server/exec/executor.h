// The one path that every transaction of a server takes: lock, admit, run, commit, queue the reply, deliver the
// effects, unlock, and serve the clients that it has unblocked. Clients, woken clients, background jobs and both kinds
// of replica differ only in what they run, and in how they wait.
#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <functional>
#include <string>

#include "protocol/request_queue.h"
#include "server/clients/blocked_clients.h"
#include "server/config/live_config.h"
#include "server/exec/attempt.h"

namespace scoria {

void AddDeclaredKeys(const Command& command, Request request, LockSet& locks);

// Used by one thread at a time.
class Executor {
 public:
  // With any result but kDone nothing has happened. Call again: on a worker, or once the owner has been woken.
  enum class Result { kDone, kNeedsWorker, kNeedsDisk, kLockBusy, kNeedsMemory };

  // `owner` is the client whose requests it executes, if there is one.
  explicit Executor(const Runtime& runtime, Client* owner = nullptr);
  ~Executor();

  // The settings as they are now. The reference is valid until the next call of any other method.
  const Config& config() { return config_.Current(); }

  // ---- For a client. These never wait for a lock. ----

  // Runs the request at the front of `requests`. Any that follow with the same quick command and the same key may share
  // its transaction, so that the key's rows are written once for all. The last one that ran is left at the front.
  // Throws CommandError or Paused if it is not admitted.
  Result Execute(const CommandEntry& command, RequestQueue& requests, Thread thread);
  // After kNeedsDisk: the rows that it could not wait for.
  std::vector<std::string> TakeWantedRows() { return std::move(wanted_rows_); }
  // Call it whenever the request is not about to be tried again: the executor may have been handed some of its locks.
  void GiveUpLocks();

  // Each answers a request that is not going to run now.
  void Acknowledge(std::string_view status);
  void Refuse(const CommandEntry* command, std::string_view error);

  // Makes the keys of a blocked owner ready, if the time for its command to run again has come.
  void RetryIfDue();
  // Runs the commands that are blocked on keys that this executor's transactions have changed, oldest first. Call it
  // before the next Execute.
  Result ServeBlockedClients(Thread thread);

  // ---- For a thread of the server's own. These wait. ----

  // Runs `body`, again if it restarts, and commits. Returns the group that the transaction depends on.
  GroupId Transact(LockSet locks, absl::FunctionRef<void(Attempt&)> body, Client* author = nullptr);
  // See ChangeKey in storage/maintenance/upkeep.h.
  bool ChangeKey(std::string_view key, absl::FunctionRef<void(Transaction&)> body);

 private:
  // How far the request at the front has come in getting its locks.
  struct Wait {
    bool begun = false;
    int restarts = 0;
    int64_t since_us = 0;  // When it first found one busy.
  };

  // `body` returns false to drop the attempt.
  RestartReason Try(LockClaim& claim, Thread thread, Client* client, absl::FunctionRef<bool(Attempt&)> body);
  void Commit(Attempt& attempt);
  void Retarget(RestartReason reason, int restarts);
  LockClaim::Manner manner() const;

  bool MustYieldToWaiters(DbIndex db, const CommandEntry& command, Request request);
  void Run(Attempt& attempt, const CommandEntry& command, Request request, Origin origin);
  bool MayRepeat(const CommandEntry& command, Request request);
  void RunRepeats(Attempt& attempt, const CommandEntry& command, RequestQueue& requests);
  Result Serve(const DbKey& key, const Waiter& waiter, bool& key_is_missing, Thread thread);
  bool RunWoken(Attempt& attempt, const DbKey& key, const Waiter& waiter, bool& key_is_missing);

  const Runtime& runtime_;
  Client* const owner_;
  const std::function<void()> wake_owner_;
  ConfigView config_;
  std::string reply_;
  LockClaim claim_;
  Wait wait_;
  std::vector<std::string> wanted_rows_;

  std::deque<DbKey> ready_keys_;
  LockClaim serving_claim_;
  bool yielding_ = false;  // The owner's own request wants one of those keys.
};

}  // namespace scoria
