#include "server/clients/memory_governor.h"

#include <algorithm>
#include <utility>

#include "base/allocator.h"
#include "base/system.h"
#include "server/config/config.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

uint64_t Excess(uint64_t amount, uint64_t bound) { return amount - std::min(amount, bound); }

uint64_t CacheBytes(uint64_t total, uint64_t scale) {
  const MemoryBudget budget{total, scale};
  return budget.hot_tier() + budget.block_cache();
}

}  // namespace

MemoryGovernor::MemoryGovernor(Store& store, MemoryAccount& account)
    : store_(store), account_(account), resident_at_start_(std::min(ResidentBytes(), MemoryBudget::kProgramBytes)) {
  account.OnGrowth([this] { Step(); });
}

void MemoryGovernor::Configure(const Config& config) {
  const MutexLock lock(mutex_);
  budget_.total = config.limits.memory.total;
  least_resident_ = 0;
  account_.SetPool(budget_.client_pool());
  if (std::exchange(maxmemory_, config.maxmemory) != maxmemory_ && maxmemory_ != 0 &&
      std::cmp_less(maxmemory_, budget_.total)) {
    Log(LogLevel::kWarning,
        "'maxmemory' is {} bytes, but the least that Scoria runs in is {} MB, so that is its budget", maxmemory_,
        budget_.total >> 20);
  }
}

MemoryGovernor::Usage MemoryGovernor::Measure() {
  const CacheReport caches = store_.caches();
  Usage usage{.resident = ResidentBytes(),
              .hot_tier = caches.hot_tier_bytes,
              .block_cache = caches.block_cache_bytes,
              .resident_at_start = resident_at_start_};
  // The caches' sizes are estimates, which err on the high side.
  usage.needed = std::max(Excess(usage.resident, usage.hot_tier + usage.block_cache), resident_at_start_);
  peak_needed_ = usage.peak_needed = std::max<uint64_t>(peak_needed_, usage.needed);
  return usage;
}

// The caches shrink at once and grow back slowly, since one large request is often followed by another.
uint64_t MemoryGovernor::ScaleFor(const Usage& usage) const {
  const uint64_t least = CacheBytes(budget_.total, 0);
  const uint64_t most = CacheBytes(budget_.total, MemoryBudget::kFullScale);
  uint64_t allowed = Excess(most, Excess(account_.bytes(), budget_.client_pool() / 2));
  if (UsesJemalloc()) allowed = std::min(allowed, Excess(budget_.total, usage.needed));  // A sanitizer takes far more.
  return std::min(Excess(allowed, least) * MemoryBudget::kFullScale / (most - least), budget_.cache_scale + 1);
}

void MemoryGovernor::Step() {
  account_.AdmitThoseThatFit();
  const MutexLock lock(mutex_);
  store_.TrimCaches();
  Usage usage = Measure();
  least_resident_ = std::min(least_resident_, usage.resident);
  // The allocator keeps freed pages for a second, which is not worth evicting anything for.
  if (usage.resident > std::max(budget_.total, least_resident_ + budget_.total / 64) && ReleaseFreePages()) {
    usage = Measure();
    least_resident_ = usage.resident;
  }
  const uint64_t scale = ScaleFor(usage);
  const uint64_t old_scale = std::exchange(budget_.cache_scale, scale);
  if (scale != old_scale) store_.ScaleCaches(scale);
  if (scale + 1 < old_scale) ReleaseFreePages();
}

}  // namespace scoria
