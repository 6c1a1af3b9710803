#include "server/exec/executor.h"

#include "base/log.h"
#include "server/app/server.h"
#include "server/clients/client.h"
#include "server/exec/delivery.h"
#include "server/exec/multi.h"
#include "server/stats/stats.h"
#include "storage/rocks/disk_budget.h"

namespace scoria {
namespace {

// A command that keeps finding more keys to lock is given all of them.
constexpr int kTriesBeforeGate = 3;
constexpr int kMaxRepeats = 64;
constexpr size_t kMaxRepeatedReplyBytes = 64 << 10;

LockSet DeclaredLocks(const Client& client, const CommandEntry& command, Request request) {
  LockSet locks;
  AddDeclaredKeys(command, request, locks);
  if (!IsExec(command)) return locks;
  for (const auto& queued : client.multi.queue) AddDeclaredKeys(*queued.command, queued.request.view(), locks);
  for (const auto& [key, existed] : client.multi.watched) locks.AddKey(key.name);
  return locks;
}

}  // namespace

void AddDeclaredKeys(const Command& command, Request request, LockSet& locks) {
  ForEachKey(command, request, [&](std::string_view key, uint16_t /*use*/) { locks.AddKey(key); });
}

Executor::Executor(Server& server) : server_(server), config_(server.config()) {}

Executor::Result Executor::Transact(LockSet locks, Thread thread, absl::FunctionRef<void(Transaction&)> body) {
  const Config& settings = config_.Current();
  for (int tries = 1;; ++tries) {
    Transaction txn(server_.store(), settings.limits, thread, settings.keyspace_events.wanted());
    if (const std::optional<Stripe> busy = txn.Begin(locks)) {
      busy_stripe_ = *busy;
      return Result::kLockBusy;
    }
    try {
      body(txn);
      return Result::kDone;
    } catch (const Restart&) {
      if (txn.restart_reason() == RestartReason::kNeedsMemory) return Result::kNeedsMemory;
      const bool needs_disk = txn.restart_reason() == RestartReason::kNeedsDisk;
      if (thread == Thread::kNetwork) return needs_disk ? Result::kNeedsDisk : Result::kNeedsWorker;
      locks = tries < kTriesBeforeGate ? txn.locks() : LockSet::Gate();
    }
  }
}

Executor::Result Executor::Execute(Client& client, const CommandEntry& command, RequestQueue& requests, Thread thread) {
  if (thread == Thread::kNetwork && command.has(kOnWorker)) return Result::kNeedsWorker;
  const Request request = requests.At(0);
  while (true) {
    bool yielded = false;
    const Result result = Transact(DeclaredLocks(client, command, request), thread, [&](Transaction& txn) {
      Session session = client.session;
      yielded = command.has(kBlocking) && MustYieldToWaiters(session.db, command, request);
      if (yielded) return;
      txn.DrawOn(client.memory, /*may_restart=*/!command.has(kUnrepeatable));
      Execution execution{.server = server_, .client = client, .config = config_.latest(), .txn = txn};
      Run(execution, command, request, Origin::kClient, session);
      if (requests.NextRepeatsFront() && MayRepeat(client, command, request)) {
        RunRepeats(execution, command, requests, session);
      }
      Finish(execution, command, session);
    });
    if (!yielded) return result;
    if (!ServeBlockedClients(thread)) return Result::kNeedsWorker;
  }
}

// First come, first served: an element that has just arrived belongs to those who were waiting for it already.
bool Executor::MustYieldToWaiters(DbIndex db, const CommandEntry& command, Request request) {
  ForEachKey(command, request, [&](std::string_view key, uint16_t /*use*/) {
    if (server_.blocked_clients().IsReady(db, key)) ready_keys_.push_back({db, std::string(key)});
  });
  return !ready_keys_.empty();
}

void Executor::Run(Execution& execution, const CommandEntry& command, Request request, Origin origin,
                   Session& session) {
  const Session before = session;
  reply_.clear();
  Reply reply(reply_, session.protocol, execution.config.limits.memory.one_reply(),
              [&txn = execution.txn](size_t bytes) { txn.Hold(bytes); });
  try {
    execution.Run(command, request, origin, session, reply);
  } catch (const std::exception& error) {  // The disk failed, or something outgrew the memory budget.
    if (execution.txn.restart_reason() != RestartReason::kNone) throw Restart();
    Log(LogLevel::kVerbose, "A {} command failed: {}", command.name, error.what());
    execution.txn.Abort();
    execution.aftermath = {.calls = {{.command = &command, .failed = true}}};
    session = before;
    std::string().swap(reply_);
    const char* const code = dynamic_cast<const OutOfSpace*>(&error) != nullptr ? "OOM" : "ERR";
    execution.ReplyWithError(reply, fmt::format("{} {}", code, error.what()));
  }
}

// Admission would say the same of each repeat. Nothing may need to come between two: no waiter, and no push.
bool Executor::MayRepeat(const Client& client, const CommandEntry& command, Request request) {
  const KeySpec& key = command.keys[0];
  const bool has_one_key = key.first == 1 && key.last == 0 && !key.counted && command.keys[1].use == 0;
  const Session session = client.session;
  return has_one_key && command.has(kFast) && !command.has(kBlocking) && !client.subscribed &&
         client.replies_to_skip == 0 && session.tracking == TrackingMode::kOff &&
         !server_.blocked_clients().IsAwaited(session.db, request[1]);
}

// A repeat that cannot be finished here is left for a transaction of its own, in which it can restart or fail alone.
void Executor::RunRepeats(Execution& execution, const CommandEntry& command, RequestQueue& requests, Session& session) {
  Transaction& txn = execution.txn;
  Reply reply(reply_, session.protocol, kMaxRepeatedReplyBytes);
  for (int count = 1; count < kMaxRepeats && reply_.size() < kMaxRepeatedReplyBytes / 2; ++count) {
    if (!requests.NextRepeatsFront() || !command.accepts(requests.At(1).size())) return;
    txn.Savepoint();
    const size_t reply_start = reply.position();
    const size_t monitor_lines = execution.aftermath.monitor_lines.size();
    try {
      execution.Run(command, requests.At(1), Origin::kClient, session, reply);
    } catch (...) {
      txn.Retreat();
      reply.Truncate(reply_start);
      execution.aftermath.monitor_lines.resize(monitor_lines);
      return;
    }
    requests.Pop();
    ++execution.aftermath.requests;
  }
}

void Executor::Finish(Execution& execution, const CommandEntry& command, Session session) {
  Client& client = execution.client;
  Transaction& txn = execution.txn;
  txn.Commit();
  if (IsExec(command) && client.multi.open) CloseMulti(server_, client);
  if (session.caching_chosen && !client.multi.open) session.caching_chosen = command.name == "client|caching";
  client.session.store(session, std::memory_order_release);
  client.Respond(reply_, txn.depends_on());
  Deliver(txn, &client);
  execution.Report();
  for (const auto& action : execution.aftermath.actions) action();
  if (execution.aftermath.waiter) server_.blocked_clients().Add(execution.aftermath.waiter);
}

void Executor::Acknowledge(Client& client, std::string_view status) {
  reply_.clear();
  Reply(reply_, Protocol::kResp2).Status(status);
  client.Respond(reply_, 0);
}

void Executor::Refuse(Client& client, const CommandEntry* command, std::string_view error) {
  reply_.clear();
  Reply(reply_, Protocol::kResp2).Error(error);
  client.Respond(reply_, 0);
  server_.stats().RecordError(error);
  if (command != nullptr) server_.stats().RecordRejection(*command);
}

void Executor::Deliver(Transaction& txn, Client* author) {
  server_.stats().RecordTransaction(txn.tally());
  if (!txn.effects().empty()) DeliverEffects(server_, config_.latest(), txn, author, ready_keys_);
}

void Executor::RetryIfDue(Client& client) {
  int64_t retry_at_ms = client.retry_at_ms;
  if (retry_at_ms == kNoDeadline || server_.NowMs() < retry_at_ms) return;
  client.retry_at_ms.compare_exchange_strong(retry_at_ms, kNoDeadline);
  server_.blocked_clients().MarkKeysOfClientReady(client.id, ready_keys_);
}

bool Executor::ServeBlockedClients(Thread thread) {
  BlockedClients& blocked = server_.blocked_clients();
  for (; !ready_keys_.empty(); ready_keys_.pop_front()) {
    const DbKey& key = ready_keys_.front();
    bool key_is_missing = false;
    uint64_t turn = 0;
    while (const std::shared_ptr<const Waiter> waiter = blocked.NextWaiter(key, turn, key_is_missing)) {
      const Result result = Transact(DeclaredLocks(*waiter->client, *waiter->command, waiter->request.view()), thread,
                                     [&](Transaction& txn) { Serve(txn, key, *waiter, key_is_missing); });
      if (result != Result::kDone) return false;
    }
  }
  return true;
}

// The command runs before the waiter is claimed, since it may find nothing. If the client times out or goes meanwhile,
// the claim fails and the transaction is dropped.
void Executor::Serve(Transaction& txn, const DbKey& key, const Waiter& waiter, bool& key_is_missing) {
  try {
    const Key ready(txn, key.db, key.name, Transaction::Use::kIgnored);
    key_is_missing = !ready.exists();
    if (!waiter.until_deleted && (key_is_missing || ready.metadata().type != waiter.type)) return;
  } catch (const std::runtime_error&) {
    key_is_missing = false;  // The command will meet the same error, and report it.
  }
  Session session = waiter.session;
  Execution execution{.server = server_, .client = *waiter.client, .config = config_.latest(), .txn = txn};
  Run(execution, *waiter.command, waiter.request.view(), Origin::kWakeUp, session);
  if (execution.aftermath.waiter) {
    const int64_t retry_at_ms = execution.aftermath.waiter->retry_at_ms;
    if (waiter.client->retry_at_ms.exchange(retry_at_ms) != retry_at_ms) waiter.client->Wake();  // To set its timer.
    return;
  }
  if (!server_.blocked_clients().Claim(waiter)) return;
  Finish(execution, *waiter.command, session);
  waiter.client->Resume();
}

}  // namespace scoria
