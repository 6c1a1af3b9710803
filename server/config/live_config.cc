#include "server/config/live_config.h"

#include "base/system.h"

namespace scoria {
namespace {

std::shared_ptr<Config> WithMemoryBudget(Config config) {
  static const uint64_t default_total = AvailableMemoryBytes() / 2;
  config.limits.memory.total =
      std::max(config.maxmemory != 0 ? config.maxmemory : default_total, MemoryBudget::kMinimum);
  config.backup.memory_bytes = config.limits.memory.total;
  return std::make_shared<Config>(std::move(config));
}

}  // namespace

LiveConfig::LiveConfig(const Config& initial) : current_(WithMemoryBudget(initial)) {}

std::shared_ptr<const Config> LiveConfig::Get() const {
  const MutexLock lock(mutex_);
  return current_;
}

void LiveConfig::Update(const std::function<void(Config&)>& change) {
  const MutexLock updating(update_mutex_);
  Config changed = *Get();
  change(changed);
  std::shared_ptr<Config> next = WithMemoryBudget(std::move(changed));
  apply_(*next);
  const MutexLock lock(mutex_);
  current_ = std::move(next);
  ++version_;
}

}  // namespace scoria
