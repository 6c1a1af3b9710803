// The one path that every request takes: lock, run, commit, queue the reply, deliver the effects, unlock.
#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <memory>
#include <string>

#include "protocol/request_queue.h"
#include "server/clients/blocked_clients.h"
#include "server/config/live_config.h"
#include "server/exec/execution.h"

namespace scoria {

void AddDeclaredKeys(const Command& command, Request request, LockSet& locks);

// Used by one thread at a time.
class Executor {
 public:
  // Unless the result is kDone, nothing has happened. The only other that a worker gets is kNeedsMemory.
  enum class Result { kDone, kNeedsWorker, kNeedsDisk, kLockBusy, kNeedsMemory };

  explicit Executor(Server& server);

  // The settings as they are now. The reference is valid until the next call to this or to Execute.
  const Config& config() { return config_.Current(); }

  const Config& latest_config() const { return config_.latest(); }  // Which the running transaction began under.

  // Runs `body` with the locks held, and again with more if it finds that it needs them.
  Result Transact(LockSet locks, Thread thread, absl::FunctionRef<void(Transaction&)> body);
  // Runs the request at the front of `requests`. Any that follow with the same quick command and the same key may share
  // its transaction, so that the key's rows are written once for all. The last one that ran is left at the front.
  Result Execute(Client& client, const CommandEntry& command, RequestQueue& requests, Thread thread);
  Stripe busy_stripe() const { return busy_stripe_; }

  // Each answers a request that is not going to run now.
  void Acknowledge(Client& client, std::string_view status);
  void Refuse(Client& client, const CommandEntry* command, std::string_view error);

  // Tells everyone concerned of a committed transaction, which still holds its locks.
  void Deliver(Transaction& txn, Client* author);

  // Makes the keys of a blocked client ready, if the time that its command asked to run again has come.
  void RetryIfDue(Client& client);

  // Runs the commands that are blocked on keys that this executor's transactions have changed, oldest first. Call it
  // before the next Execute. Returns false if the rest needs a worker.
  bool ServeBlockedClients(Thread thread);

 private:
  bool MustYieldToWaiters(DbIndex db, const CommandEntry& command, Request request);
  void Run(Execution& execution, const CommandEntry& command, Request request, Origin origin, Session& session);
  bool MayRepeat(const Client& client, const CommandEntry& command, Request request);
  void RunRepeats(Execution& execution, const CommandEntry& command, RequestQueue& requests, Session& session);
  void Finish(Execution& execution, const CommandEntry& command, Session session);
  void Serve(Transaction& txn, const DbKey& key, const Waiter& waiter, bool& key_is_missing);

  Server& server_;
  ConfigView config_;
  std::string reply_;
  Stripe busy_stripe_ = 0;
  std::deque<DbKey> ready_keys_;
};

}  // namespace scoria
