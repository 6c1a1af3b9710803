// Who is blocked on which key, in order of arrival.
//
// A waiter is added, and a key is marked ready, under that key's lock, so no wake-up is missed. The client that made
// the key ready then runs the waiters' commands itself, before its own next one. A waiter ends when somebody claims it:
// to serve it, to time it out, or because its client has gone. Only one of them can.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "encoding/metadata.h"
#include "protocol/request.h"
#include "server/clients/key_filter.h"
#include "server/clients/session.h"

namespace scoria {

class Client;
struct CommandEntry;

// A blocked command; see Wait.
struct Waiter {
  std::shared_ptr<Client> client;
  Session session;
  const CommandEntry* command;
  OwnedRequest request;
  std::vector<std::string> keys;
  ValueType type;
  bool until_deleted;
  int64_t deadline_ms;
  int64_t retry_at_ms;
  uint64_t turn = 0;
  std::function<bool()> is_satisfied;  // For one that waits for something other than keys.
  std::function<void(Reply&)> answer;  // Once it is, or at the deadline. If empty, the reply is a null array.
};

// Thread-safe.
class BlockedClients {
 public:
  void Add(const std::shared_ptr<Waiter>& waiter);

  // These append to `ready` the keys that somebody is waiting on.
  void MarkReady(DbIndex db, std::string_view key, std::deque<DbKey>& ready);
  void MarkKeysOfClientReady(ClientId client, std::deque<DbKey>& ready);
  void MarkAllReady(DbIndex db, std::deque<DbKey>& ready);
  // For whoever has made a key ready and cannot serve it: the clients that are waiting for it then do so themselves.
  void LeaveToWaiters(const DbKey& key);
  bool IsAwaited(DbIndex db, std::string_view key);
  // Whether the key has changed, and its waiters have not all had their turn since.
  bool IsReady(DbIndex db, std::string_view key);

  // The first waiter after `turn` that could use the key, to which `turn` advances. Null ends the key's readiness.
  std::shared_ptr<const Waiter> NextWaiter(const DbKey& key, uint64_t& turn, bool key_is_missing);
  bool Claim(const Waiter& waiter);

  // Each returns false if the client was not blocked.
  bool TimeOut(ClientId client);
  bool Fail(ClientId client, std::string_view error);
  bool Fail(const Waiter& waiter, std::string_view error);
  bool Cancel(ClientId client) { return Take(client, nullptr) != nullptr; }

  std::vector<std::shared_ptr<const Waiter>> All();
  void FailAll(std::string_view error);
  void AnswerThoseSatisfied();

  size_t size() const { return size_; }
  size_t key_count() const { return awaited_.size(); }

 private:
  struct Queue {
    std::map<uint64_t, std::shared_ptr<const Waiter>> by_turn;
    size_t waiting_for_deletion = 0;
    bool ready = false;
  };

  // Removes the client's waiter, if it is `expected` or that is null.
  std::shared_ptr<const Waiter> Take(ClientId client, const Waiter* expected);
  bool Answer(const std::shared_ptr<const Waiter>& taken, std::string_view error = {});

  Mutex mutex_;
  uint64_t last_turn_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<DbKey, Queue> queues_ ABSL_GUARDED_BY(mutex_);
  std::map<ClientId, std::shared_ptr<const Waiter>> waiters_ ABSL_GUARDED_BY(mutex_);
  std::set<ClientId> awaiting_conditions_ ABSL_GUARDED_BY(mutex_);
  std::atomic<size_t> size_ = 0;
  KeyFilter awaited_;
};

}  // namespace scoria
