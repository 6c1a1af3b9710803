#pragma once

#include <functional>
#include <vector>

#include "base/thread_group.h"
#include "server/clients/session.h"

namespace scoria {

class LiveConfig;
class Replicas;
class Store;
struct Clients;

// SHUTDOWN and SIGTERM. Writes are held back while the replicas catch up, for at most `shutdown-timeout`, so that
// whichever of them takes over has all that was acknowledged. Thread-safe.
class Shutdown {
 public:
  struct Terms {
    bool now = false;            // Do not wait for replicas.
    bool force = false;          // Stop even if `save` fails.
    std::function<void()> save;  // Runs last, if it is not empty. Throws StorageError.
  };

  Shutdown(Store& store, const LiveConfig& config, Clients& clients, Replicas& replicas)
      : store_(store), config_(config), clients_(clients), replicas_(replicas) {}

  // Set it before any client connects. It is called from another thread, once it is time to stop serving.
  void OnFinished(std::function<void()> stop_serving) { stop_serving_ = std::move(stop_serving); }

  // Adds its terms to a shutdown that is under way. `asker` is blocked, and gets an error if the server does not stop.
  void Begin(Terms terms, std::optional<ClientId> asker = std::nullopt);
  // Returns false if there is none, or if it is past waiting.
  bool Abort();
  // How long it may still wait, if it is waiting.
  std::optional<std::chrono::milliseconds> time_left() const;

 private:
  enum class State { kNone, kWaiting, kFinishing };

  void Run(uint64_t number, Deadline deadline, const std::stop_token& stop);
  void AwaitReplicas(Deadline deadline, const std::stop_token& stop);
  void Resume() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Store& store_;
  const LiveConfig& config_;
  Clients& clients_;
  Replicas& replicas_;
  std::function<void()> stop_serving_;

  mutable Mutex mutex_;
  State state_ ABSL_GUARDED_BY(mutex_) = State::kNone;
  uint64_t number_ ABSL_GUARDED_BY(mutex_) = 0;  // So that the thread of an aborted one does not finish the next.
  Terms terms_ ABSL_GUARDED_BY(mutex_);
  Deadline deadline_ ABSL_GUARDED_BY(mutex_);
  std::vector<ClientId> askers_ ABSL_GUARDED_BY(mutex_);
  std::stop_source waiting_ ABSL_GUARDED_BY(mutex_);
  ThreadGroup threads_;
};

}  // namespace scoria
