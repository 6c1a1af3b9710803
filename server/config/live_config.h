#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "base/mutex.h"
#include "server/config/config.h"

namespace scoria {

// The settings in force, as an immutable Config that each change replaces. Thread-safe.
class LiveConfig {
 public:
  explicit LiveConfig(const Config& initial);

  std::shared_ptr<const Config> Get() const;
  uint64_t version() const { return version_.load(std::memory_order_acquire); }

  // `apply` completes each new Config, and puts it into effect. It may throw. Set it before the first Update.
  void OnUpdate(std::function<void(Config&)> apply) { apply_ = std::move(apply); }
  // Runs `change` on a copy, which is then applied. If either throws, the settings stay as they were. One at a time.
  void Update(const std::function<void(Config&)>& change);

 private:
  std::function<void(Config&)> apply_;
  Mutex update_mutex_;  // Held throughout an update, so that readers need not wait for one.
  mutable Mutex mutex_;
  std::shared_ptr<const Config> current_ ABSL_GUARDED_BY(mutex_);
  std::atomic<uint64_t> version_ = 0;
};

// One thread's hold on the settings, which takes no lock while they stay the same.
class ConfigView {
 public:
  explicit ConfigView(const LiveConfig& live) : live_(live), version_(live.version()), held_(live.Get()) {}

  // May invalidate earlier results.
  const Config& Current() {
    if (const uint64_t version = live_.version(); version != version_) {
      version_ = version;
      held_ = live_.Get();
    }
    return *held_;
  }

 private:
  const LiveConfig& live_;
  uint64_t version_;
  std::shared_ptr<const Config> held_;
};

}  // namespace scoria
