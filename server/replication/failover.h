#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "base/address.h"

namespace scoria {

class Server;

// FAILOVER: holds writes back until a replica has all of them, promotes it, and follows it. Thread-safe.
class Failover {
 public:
  enum class State { kNone, kWaitingForSync, kInProgress };

  struct Terms {
    std::optional<Address> target;  // Else the first replica to catch up.
    int64_t timeout_ms = 0;         // 0 is for ever.
    bool force = false;             // At the timeout, promote the target anyway.
  };

  explicit Failover(Server& server) : server_(server) {}

  // Returns false if one is under way.
  bool Start(const Terms& terms);
  void Abort();  // Unless the successor has been promoted already.
  void Join();
  State state() const { return state_; }

 private:
  void Run(const Terms& terms, const std::stop_token& stop);
  Address AwaitSuccessor(const Terms& terms, int64_t started_us, const std::stop_token& stop);
  bool HasEverything(const Address& replica);
  void HandOver(const Address& successor, const std::stop_token& stop);

  Server& server_;
  std::atomic<State> state_ = State::kNone;
  std::mutex mutex_;
  std::jthread thread_;
};

}  // namespace scoria
