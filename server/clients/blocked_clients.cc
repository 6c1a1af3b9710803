#include "server/clients/blocked_clients.h"

#include "server/clients/client.h"

namespace scoria {

void BlockedClients::Add(const std::shared_ptr<Waiter>& waiter) {
  waiter->client->blocked_until_ms = waiter->deadline_ms;
  waiter->client->retry_at_ms = waiter->retry_at_ms;
  waiter->client->Keep(Kept::kBlockedRequest, BytesToKeep(waiter->request.view()));
  waiter->client->Advance(ClientState::kBlocked);
  MutexLock lock(mutex_);
  waiter->turn = ++last_turn_;
  for (const std::string& key : waiter->keys) {
    Queue& queue = queues_[{waiter->session.db, key}];
    if (queue.by_turn.empty()) awaited_.Add(key);
    if (queue.by_turn.emplace(waiter->turn, waiter).second) queue.waiting_for_deletion += waiter->until_deleted;
  }
  waiters_[waiter->client->id] = waiter;
  size_ = waiters_.size();
  if (!waiter->is_satisfied) return;
  awaiting_conditions_.insert(waiter->client->id);
  lock.Unlock();
  if (waiter->is_satisfied()) Answer(Take(waiter->client->id, waiter.get()));  // It may have become so meanwhile.
}

void BlockedClients::MarkReady(DbIndex db, std::string_view key, std::deque<DbKey>& ready) {
  if (!awaited_.MayContain(key)) return;
  const MutexLock lock(mutex_);
  const auto queue = queues_.find({db, std::string(key)});
  if (queue == queues_.end()) return;
  queue->second.ready = true;
  ready.push_back(queue->first);
}

void BlockedClients::MarkKeysOfClientReady(ClientId client, std::deque<DbKey>& ready) {
  const MutexLock lock(mutex_);
  const auto waiter = waiters_.find(client);
  if (waiter == waiters_.end()) return;
  for (const std::string& key : waiter->second->keys) {
    ready.push_back({waiter->second->session.db, key});
    queues_.at(ready.back()).ready = true;
  }
}

void BlockedClients::LeaveToWaiters(const DbKey& key) {
  const MutexLock lock(mutex_);
  const auto queue = queues_.find(key);
  if (queue == queues_.end()) return;
  for (const auto& [turn, waiter] : queue->second.by_turn) waiter->client->RetryAt(kAtOnce);
}

void BlockedClients::MarkAllReady(DbIndex db, std::deque<DbKey>& ready) {
  const MutexLock lock(mutex_);
  for (auto queue = queues_.lower_bound({db, {}}); queue != queues_.end() && queue->first.db == db; ++queue) {
    queue->second.ready = true;
    ready.push_back(queue->first);
  }
}

bool BlockedClients::IsAwaited(DbIndex db, std::string_view key) {
  if (!awaited_.MayContain(key)) return false;
  const MutexLock lock(mutex_);
  return queues_.contains({db, std::string(key)});
}

bool BlockedClients::IsReady(DbIndex db, std::string_view key) {
  if (!awaited_.MayContain(key)) return false;
  const MutexLock lock(mutex_);
  const auto queue = queues_.find({db, std::string(key)});
  return queue != queues_.end() && queue->second.ready;
}

std::shared_ptr<const Waiter> BlockedClients::NextWaiter(const DbKey& key, uint64_t& turn, bool key_is_missing) {
  const MutexLock lock(mutex_);
  const auto found = queues_.find(key);
  if (found == queues_.end()) return nullptr;
  Queue& queue = found->second;
  if (!key_is_missing || queue.waiting_for_deletion > 0) {
    for (auto next = queue.by_turn.upper_bound(turn); next != queue.by_turn.end(); ++next) {
      if (key_is_missing && !next->second->until_deleted) continue;
      turn = next->first;
      return next->second;
    }
  }
  queue.ready = false;
  return nullptr;
}

bool BlockedClients::Claim(const Waiter& waiter) {
  return !waiter.client->killed() && Take(waiter.client->id, &waiter) != nullptr;
}

bool BlockedClients::TimeOut(ClientId client) { return Answer(Take(client, nullptr)); }
bool BlockedClients::Fail(ClientId client, std::string_view error) { return Answer(Take(client, nullptr), error); }
bool BlockedClients::Fail(const Waiter& waiter, std::string_view error) {
  return Answer(Take(waiter.client->id, &waiter), error);
}

std::vector<std::shared_ptr<const Waiter>> BlockedClients::All() {
  const MutexLock lock(mutex_);
  std::vector<std::shared_ptr<const Waiter>> all;
  all.reserve(waiters_.size());
  for (const auto& [client, waiter] : waiters_) all.push_back(waiter);
  return all;
}

void BlockedClients::FailAll(std::string_view error) {
  for (const std::shared_ptr<const Waiter>& waiter : All()) Fail(*waiter, error);
}

void BlockedClients::AnswerThoseSatisfied() {
  std::vector<std::shared_ptr<const Waiter>> waiters;
  MutexLock lock(mutex_);
  waiters.reserve(awaiting_conditions_.size());
  for (const ClientId client : awaiting_conditions_) waiters.push_back(waiters_.at(client));
  lock.Unlock();
  for (const auto& waiter : waiters) {
    if (waiter->is_satisfied()) Answer(Take(waiter->client->id, waiter.get()));
  }
}

bool BlockedClients::Answer(const std::shared_ptr<const Waiter>& taken, std::string_view error) {
  if (!taken) return false;
  std::string bytes;
  Reply reply(bytes, taken->session.protocol);
  if (!error.empty()) reply.Error(error);
  else if (taken->answer) taken->answer(reply);
  else reply.NullArray();
  taken->client->Respond(bytes, 0);
  taken->client->Resume();
  return true;
}

std::shared_ptr<const Waiter> BlockedClients::Take(ClientId client, const Waiter* expected) {
  const MutexLock lock(mutex_);
  const auto found = waiters_.find(client);
  if (found == waiters_.end() || (expected != nullptr && found->second.get() != expected)) return nullptr;
  std::shared_ptr<const Waiter> waiter = std::move(found->second);
  waiters_.erase(found);
  waiter->client->Forget(Kept::kBlockedRequest);
  awaiting_conditions_.erase(client);
  size_ = waiters_.size();
  for (const std::string& key : waiter->keys) {
    const auto queue = queues_.find({waiter->session.db, key});
    if (queue == queues_.end() || queue->second.by_turn.erase(waiter->turn) == 0) continue;  // It was named twice.
    queue->second.waiting_for_deletion -= waiter->until_deleted;
    if (!queue->second.by_turn.empty()) continue;
    queues_.erase(queue);
    awaited_.Remove(key);
  }
  return waiter;
}

}  // namespace scoria
