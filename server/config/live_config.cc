#include "server/config/live_config.h"

#include "base/system.h"

namespace scoria {
namespace {

std::shared_ptr<const Config> WithMemoryBudget(Config config) {
  static const uint64_t default_total = std::max(AvailableMemoryBytes() / 2, MemoryBudget::kMinimum);
  config.limits.memory.total = config.maxmemory != 0 ? config.maxmemory : default_total;
  return std::make_shared<const Config>(std::move(config));
}

}  // namespace

LiveConfig::LiveConfig(const Config& initial) : current_(WithMemoryBudget(initial)) {}

std::shared_ptr<const Config> LiveConfig::Get() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void LiveConfig::Update(const std::function<void(Config&)>& change, const std::function<void(const Config&)>& apply) {
  const std::lock_guard updating(update_mutex_);
  Config changed = *Get();
  change(changed);
  std::shared_ptr<const Config> next = WithMemoryBudget(std::move(changed));
  apply(*next);
  const std::lock_guard lock(mutex_);
  current_ = std::move(next);
  ++version_;
}

}  // namespace scoria
