#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/address.h"
#include "server/clients/client.h"

namespace scoria {

class Server;

struct ReplicaStatus {
  Address address;  // Where it says that it listens.
  bool online = false;
  uint64_t logged = 0;  // The offsets that it has acknowledged.
  uint64_t synced = 0;
  int64_t silence_s = 0;
};

// The clients that are being fed, each by a thread of its own, and how far they have come. Thread-safe.
class Replicas {
 public:
  explicit Replicas(Server& server);
  ~Replicas();

  // The client asks to go on from `offset` in the era `id`.
  void Attach(Client& client, std::string id, uint64_t offset);
  void SendRdbFile(Client& client);
  void Acknowledge(const Client& client, uint64_t logged, uint64_t synced);
  // Has every replica sync its log, once it holds all that ours does now.
  void RequestSync();

  std::vector<ReplicaStatus> statuses() const;
  // How many have acknowledged `offset` at this level.
  int64_t CountAt(uint64_t ReplicaStatus::*level, uint64_t offset) const;
  // How many have been heard from within `min-replicas-max-lag`, as of the last acknowledgement or Tend.
  int64_t good() const { return good_; }

  // Drops the replicas that have fallen silent, and the backlog once there has long been none.
  void Tend();
  void DropAll();
  void Stop();  // Returns once every thread has.

 private:
  struct Feed;
  void Start(Client& client, bool is_replica, std::function<void(const std::stop_token&, Feed&)> run);
  void Recount();

  Server& server_;
  mutable std::mutex mutex_;
  std::list<Feed> feeds_;
  bool stopped_ = false;
  int64_t had_replicas_at_us_;
  std::atomic<int64_t> good_ = 0;
};

}  // namespace scoria
