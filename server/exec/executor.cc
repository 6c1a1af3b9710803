#include "server/exec/executor.h"

#include <absl/cleanup/cleanup.h>

#include "base/errors.h"
#include "base/log.h"
#include "server/clients/clients.h"
#include "server/exec/delivery.h"
#include "server/stats/telemetry.h"
#include "server/topology/routes.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

// A command that keeps finding more busy keys is given all of them.
constexpr int kRestartsBeforeGate = 8;
// A client that has lost races for this long queues instead. Were it to do so at once, a busy key would pass from one
// sleeping client to the next, at a wake-up a command, and the queue would never empty.
constexpr int64_t kMaxRacingUs = 50'000;
constexpr int kMaxRepeats = 64;
constexpr size_t kMaxRepeatedReplyBytes = 64 << 10;
constexpr size_t kMaxRepeatedCommandBytes = 1 << 20;  // Far from what would have the notes given up.

LockSet DeclaredLocks(const Client& client, const CommandEntry& command, Request request) {
  if (command.has(kExclusive)) return LockSet::Gate();
  LockSet locks;
  AddDeclaredKeys(command, request, locks);
  if (command.has(kRunsQueue)) {
    for (const auto& queued : client.multi.queue) AddDeclaredKeys(*queued.command, queued.request.view(), locks);
    for (const auto& [key, existed] : client.multi.watched) locks.AddKey(key.name);
  }
  if (locks.empty() && (DemandsOf(client, command) & kAnyWrite)) locks.Add(KeylessLock(client.id));
  return locks;
}

std::function<void()> WakerOf(Client* client) {
  if (client == nullptr) return [] {};
  return [client = client->shared_from_this()] { client->Wake(); };
}

}  // namespace

void AddDeclaredKeys(const Command& command, Request request, LockSet& locks) {
  ForEachKey(command, request, [&](std::string_view key, uint16_t /*use*/) { locks.AddKey(key); });
}

Executor::Executor(const Runtime& runtime, Client* owner)
    : runtime_(runtime),
      owner_(owner),
      wake_owner_(WakerOf(owner)),
      config_(runtime.config),
      claim_(runtime.store.locks()),
      serving_claim_(runtime.store.locks()) {}

Executor::~Executor() {
  for (const DbKey& key : ready_keys_) runtime_.clients.blocked.LeaveToWaiters(key);
}

// ---- The path ----

RestartReason Executor::Try(LockClaim& claim, Thread thread, Client* client, absl::FunctionRef<bool(Attempt&)> body) {
  const Config& settings = config_.Current();
  Transaction txn(runtime_.store, settings.limits, thread, settings.keyspace_events.wanted());
  txn.Begin(claim);
  Attempt attempt{.runtime = runtime_,
                  .config = settings,
                  .txn = txn,
                  .client = client,
                  .session = client != nullptr ? client->session.load() : Session{},
                  .pause = runtime_.clients.pause.At(txn.now_ms())};
  // A read may want to write, if only to expire a key. Without a lock it may not, since the gate could not keep it out
  // while the role changed.
  if (attempt.pause.writes_ms != 0 || claim.locks().empty()) txn.MakeReadOnly();
  reply_.clear();
  try {
    if (!body(attempt)) return RestartReason::kNone;
  } catch (const Restart&) {
    wanted_rows_ = txn.TakeWantedRows();
    return txn.restart_reason();
  }
  Commit(attempt);
  return RestartReason::kNone;
}

void Executor::Commit(Attempt& attempt) {
  Transaction& txn = attempt.txn;
  Client* const client = attempt.client;
  txn.Commit();
  if (client != nullptr) {
    client->session.store(attempt.session, std::memory_order_release);
    client->Respond(reply_, txn.depends_on());
  }
  runtime_.telemetry.stats.RecordTransaction(txn.tally());
  if (!txn.effects().empty()) DeliverEffects(runtime_.clients, attempt.config, txn, client, ready_keys_);
  if (client != nullptr) attempt.Report();
  if (attempt.deferred.waiter) runtime_.clients.blocked.Add(attempt.deferred.waiter);
  for (const auto& action : attempt.deferred.actions) action();
  for (const auto& action : attempt.final_actions) action();
}

// Lets go of everything, so that waiting for the larger set keeps nobody else waiting.
void Executor::Retarget(RestartReason reason, int restarts) {
  if (reason == RestartReason::kNeedsGate || restarts >= kRestartsBeforeGate) claim_.Want(LockSet::Gate());
  else claim_.Release();
}

GroupId Executor::Transact(LockSet locks, absl::FunctionRef<void(Attempt&)> body, Client* author) {
  if (locks.empty()) locks.Add(KeylessLock(0));
  claim_.Want(std::move(locks));
  GroupId group = 0;
  for (int restarts = 1;; ++restarts) {
    const absl::Cleanup unlock = [this] { claim_.Release(); };
    claim_.Wait();
    const RestartReason reason = Try(claim_, Thread::kWorker, author, [&](Attempt& attempt) {
      body(attempt);
      attempt.final_actions.emplace_back([&] { group = attempt.txn.depends_on(); });
      return true;
    });
    if (reason == RestartReason::kNone) break;
    Retarget(reason, restarts);
  }
  ServeBlockedClients(Thread::kWorker);
  return group;
}

bool Executor::ChangeKey(std::string_view key, absl::FunctionRef<void(Transaction&)> body) {
  runtime_.store.log().WaitForRoom();
  LockSet locks;
  locks.AddKey(key);
  bool may_write = false;
  Transact(std::move(locks), [&](Attempt& attempt) {
    const Routes& routes = runtime_.routes;
    const bool is_stray = attempt.txn.IsStray(key);
    const bool is_served =
        !routes.enabled() || (routes.DutyOf(SlotOf(key)) == Routes::Duty::kServed && routes.MayAcknowledge());
    may_write = !attempt.txn.read_only() && (is_served || is_stray);
    if (may_write && !is_stray) body(attempt.txn);
  });
  return may_write;
}

// ---- A client's requests ----

Executor::Result Executor::Execute(const CommandEntry& command, RequestQueue& requests, Thread thread) {
  const Request request = requests.At(0);
  if (!std::exchange(wait_.begun, true)) claim_.Want(DeclaredLocks(*owner_, command, request));
  while (true) {
    if (claim_.is_waiting()) return Result::kLockBusy;
    if (thread == Thread::kNetwork && (command.has(kOnWorker) || claim_.locks().is_gate())) return Result::kNeedsWorker;
    if (!claim_.Acquire(manner(), wake_owner_)) {
      if (wait_.since_us == 0) wait_.since_us = SteadyUs();
      return Result::kLockBusy;
    }

    const RestartReason reason = Try(claim_, thread, owner_, [&](Attempt& attempt) {
      yielding_ = command.has(kBlocking) && MustYieldToWaiters(attempt.session.db, command, request);
      if (yielding_) return false;
      attempt.txn.DrawOn(owner_->memory, /*may_restart=*/!command.has(kUnrepeatable));
      Run(attempt, command, request, Origin::kClient);
      if (requests.NextRepeatsFront() && MayRepeat(command, request)) RunRepeats(attempt, command, requests);
      if (command.has(kRunsQueue) && owner_->multi.open) runtime_.clients.CloseMulti(*owner_);
      if (attempt.session.caching_chosen && !owner_->multi.open) {
        attempt.session.caching_chosen = command.has(kChoosesCaching);
      }
      return true;
    });

    if (reason == RestartReason::kNeedsMemory) {
      claim_.Release();
      return Result::kNeedsMemory;
    }
    if (reason == RestartReason::kNeedsWorker || reason == RestartReason::kNeedsDisk) {
      if (manner() == LockClaim::Manner::kRace) claim_.Release();  // One that has queued for its turn keeps it.
      return reason == RestartReason::kNeedsDisk ? Result::kNeedsDisk : Result::kNeedsWorker;
    }
    if (reason != RestartReason::kNone) {
      Retarget(reason, ++wait_.restarts);
    } else if (yielding_) {
      claim_.Release();
      if (const Result served = ServeBlockedClients(thread); served != Result::kDone) return served;
    } else {
      GiveUpLocks();
      return Result::kDone;
    }
  }
}

void Executor::GiveUpLocks() {
  if (std::exchange(wait_, {}).begun) claim_.Want({});
}

LockClaim::Manner Executor::manner() const {
  const bool has_lost_for_long = wait_.since_us != 0 && SteadyUs() - wait_.since_us > kMaxRacingUs;
  return has_lost_for_long || claim_.locks().is_gate() ? LockClaim::Manner::kQueue : LockClaim::Manner::kRace;
}

// First come, first served: an element that has just arrived belongs to those who were waiting for it already.
bool Executor::MustYieldToWaiters(DbIndex db, const CommandEntry& command, Request request) {
  ForEachKey(command, request, [&](std::string_view key, uint16_t /*use*/) {
    if (runtime_.clients.blocked.IsReady(db, key)) ready_keys_.push_back({db, std::string(key)});
  });
  return !ready_keys_.empty();
}

void Executor::Run(Attempt& attempt, const CommandEntry& command, Request request, Origin origin) {
  attempt.Admit({command, request, origin, DemandsOf(*attempt.client, command)});
  Transaction& txn = attempt.txn;
  const Session before = attempt.session;
  Reply reply(reply_, before.protocol, attempt.config.limits.memory.one_reply(),
              [&txn](size_t bytes) { txn.Hold(bytes); });
  try {
    attempt.Run(command, request, origin, attempt.session, reply);
  } catch (const Superseded&) {  // Only a reader without locks meets this. The gate has it wait for the new data.
    txn.RequireGate();
  } catch (const std::exception& error) {  // The disk failed, or something outgrew the memory budget.
    if (txn.restart_reason() != RestartReason::kNone) throw Restart();
    Log(LogLevel::kVerbose, "A {} command failed: {}", command.name, error.what());
    txn.RollBackAll();
    attempt.deferred = {.calls = {{.command = &command, .failed = true}}};
    attempt.session = before;
    std::string().swap(reply_);
    const char* const code = dynamic_cast<const OutOfSpace*>(&error) != nullptr ? "OOM" : "ERR";
    attempt.ReplyWithError(reply, fmt::format("{} {}", code, error.what()));
  }
}

// Nothing may need to come between two repeats: no waiter, and no push.
bool Executor::MayRepeat(const CommandEntry& command, Request request) {
  const KeySpec& key = command.keys[0];
  const bool has_one_key = key.first == 1 && key.last == 0 && !key.counted && command.keys[1].use == 0;
  const Session session = owner_->session;
  return has_one_key && command.has(kFast) && !command.has(kBlocking) && !owner_->subscribed &&
         owner_->replies_to_skip == 0 && session.tracking == TrackingMode::kOff &&
         !runtime_.clients.blocked.IsAwaited(session.db, request[1]);
}

// A repeat that cannot be finished here is left for a transaction of its own, in which it can restart or fail alone.
void Executor::RunRepeats(Attempt& attempt, const CommandEntry& command, RequestQueue& requests) {
  Transaction& txn = attempt.txn;
  Reply reply(reply_, attempt.session.protocol, kMaxRepeatedReplyBytes);
  for (int count = 1; count < kMaxRepeats && reply_.size() < kMaxRepeatedReplyBytes / 2; ++count) {
    if (!requests.NextRepeatsFront() || !command.accepts(requests.At(1).size())) return;
    if (txn.commands().text().size() > kMaxRepeatedCommandBytes) return;
    txn.Savepoint();
    const size_t reply_start = reply.position();
    const size_t monitor_lines = attempt.deferred.monitor_lines.size();
    try {
      attempt.Admit({command, requests.At(1), Origin::kClient, command.flags});
      attempt.Run(command, requests.At(1), Origin::kClient, attempt.session, reply);
    } catch (...) {
      txn.ForgetSinceSavepoint();
      reply.Truncate(reply_start);
      attempt.deferred.monitor_lines.resize(monitor_lines);
      return;
    }
    requests.Pop();
    ++attempt.deferred.requests;
  }
}

void Executor::Acknowledge(std::string_view status) {
  reply_.clear();
  Reply(reply_, Protocol::kResp2).Status(status);
  owner_->Respond(reply_, 0);
}

void Executor::Refuse(const CommandEntry* command, std::string_view error) {
  reply_.clear();
  Reply(reply_, Protocol::kResp2).Error(error);
  owner_->Respond(reply_, 0);
  runtime_.telemetry.stats.RecordError(error);
  if (command != nullptr) runtime_.telemetry.stats.RecordRejection(*command);
}

// ---- Blocked clients ----

void Executor::RetryIfDue() {
  int64_t retry_at_ms = owner_->retry_at_ms;
  if (retry_at_ms == kNoDeadline || runtime_.NowMs() < retry_at_ms) return;
  owner_->retry_at_ms.compare_exchange_strong(retry_at_ms, kNoDeadline);
  runtime_.clients.blocked.MarkKeysOfClientReady(owner_->id, ready_keys_);
}

// A waiter may name a second key, which somebody holds for long. Whoever only pushed has no reason to wait for that,
// and leaves the job to those who want the key: its waiters, and any newcomer that must yield to them.
Executor::Result Executor::ServeBlockedClients(Thread thread) {
  BlockedClients& blocked = runtime_.clients.blocked;
  for (; !ready_keys_.empty(); ready_keys_.pop_front()) {
    const DbKey& key = ready_keys_.front();
    bool key_is_missing = false;
    uint64_t turn = 0;
    while (const std::shared_ptr<const Waiter> waiter = blocked.NextWaiter(key, turn, key_is_missing)) {
      const Result result = Serve(key, *waiter, key_is_missing, thread);
      if (result == Result::kDone) continue;
      const bool wants_key = yielding_ || (owner_ != nullptr && owner_->state() == ClientState::kBlocked);
      if (result != Result::kLockBusy || wants_key) return result;
      blocked.LeaveToWaiters(key);
      break;
    }
  }
  yielding_ = false;
  return Result::kDone;
}

Executor::Result Executor::Serve(const DbKey& key, const Waiter& waiter, bool& key_is_missing, Thread thread) {
  serving_claim_.Want(DeclaredLocks(*waiter.client, *waiter.command, waiter.request.view()));
  if (!serving_claim_.Acquire(LockClaim::Manner::kRace, wake_owner_)) return Result::kLockBusy;
  const absl::Cleanup unlock = [this] { serving_claim_.Release(); };
  const RestartReason reason = Try(serving_claim_, thread, waiter.client.get(),
                                   [&](Attempt& attempt) { return RunWoken(attempt, key, waiter, key_is_missing); });
  return reason == RestartReason::kNone ? Result::kDone : Result::kNeedsWorker;
}

// The command runs before the waiter is claimed, since it may find nothing. If the client times out or goes meanwhile,
// the claim fails and the attempt is dropped.
bool Executor::RunWoken(Attempt& attempt, const DbKey& key, const Waiter& waiter, bool& key_is_missing) {
  try {
    const Key ready(attempt.txn, key.db, key.name, Transaction::Use::kIgnored);
    key_is_missing = !ready.exists();
    if (!waiter.until_deleted && (key_is_missing || ready.metadata().type != waiter.type)) return false;
  } catch (const std::runtime_error&) {
    key_is_missing = false;  // The command will meet the same error, and report it.
  }

  Client& client = *waiter.client;
  attempt.session = waiter.session;
  try {
    Run(attempt, *waiter.command, waiter.request.view(), Origin::kWakeUp);
  } catch (const Paused& paused) {
    client.RetryAt(paused.until_ms);
    return false;
  } catch (const CommandError& refusal) {
    if (!runtime_.clients.blocked.Fail(waiter, refusal.what())) return false;
    runtime_.telemetry.stats.RecordError(refusal.what());
    runtime_.telemetry.stats.RecordRejection(*waiter.command);
    return false;
  }
  if (attempt.deferred.waiter) {
    client.RetryAt(attempt.deferred.waiter->retry_at_ms);
    return false;
  }
  if (!runtime_.clients.blocked.Claim(waiter)) return false;
  attempt.session.caching_chosen = false;
  attempt.final_actions.emplace_back([&client] { client.Resume(); });
  return true;
}

}  // namespace scoria
