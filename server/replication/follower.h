#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "base/address.h"

namespace scoria {

class Server;

struct LinkStatus {
  enum class Stage { kWaiting, kConnecting, kSyncing, kUp, kFailed };

  Address primary;
  Stage stage = Stage::kWaiting;
  std::string error;        // Why it is not up.
  int64_t heard_at_us = 0;  // Both on the steady clock; the second is 0 if the link has never been up.
  int64_t down_since_us = 0;
  uint64_t sync_bytes = 0;  // Received of the full sync.
  bool needs_full_sync = false;
  std::string redis_id;  // With the offset, how far it has come in the stream of a Redis.
  uint64_t redis_offset = 0;
};

// A thread that keeps the store a copy of one primary, Redis or Scoria, and connects again whenever the link breaks.
class Follower {
 public:
  Follower(Server& server, Address primary);

  // Call it under the gate: after that, the follower changes nothing. It may take a moment longer to finish.
  void Retire() { thread_.request_stop(); }
  bool finished() const { return finished_; }

  LinkStatus status() const;
  template <typename Change>
  void UpdateStatus(const Change& change) {
    const std::lock_guard lock(mutex_);
    change(status_);
    is_up_ = status_.stage == LinkStatus::Stage::kUp;
  }
  bool is_up() const { return is_up_; }

 private:
  void Run(const std::stop_token& stop);
  void NoteFailure(LinkStatus::Stage stage, const std::string& error);

  Server& server_;
  mutable std::mutex mutex_;
  LinkStatus status_;
  std::atomic<bool> is_up_ = false;
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace scoria
