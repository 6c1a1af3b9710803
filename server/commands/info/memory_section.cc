#include "base/system.h"
#include "server/clients/clients.h"
#include "server/clients/memory_governor.h"
#include "server/commands/info/report.h"
#include "server/commands/subsystems.h"
#include "server/config/setting.h"
#include "server/scripting/scripts.h"
#include "storage/engine/store.h"

namespace scoria {

// The caches fill whatever room they are given, so an alert on memory that counted them would never clear.
void MemorySection(Report& report) {
  const MemoryGovernor::Usage usage = report.runtime.subsystems.memory_governor.Measure();
  const MemoryAccount& clients = report.runtime.clients.registry.memory();
  report.AddBytes("used_memory", usage.needed);
  report.AddBytes("used_memory_rss", usage.resident);
  report.AddBytes("used_memory_peak", usage.peak_needed);
  report.AddBytes("used_memory_hot_tier", usage.hot_tier);
  report.AddBytes("used_memory_block_cache", usage.block_cache);
  report.Add("mem_clients_normal", clients.bytes());
  report.Add("clients_waiting_for_memory", clients.waiting());
  report.AddBytes("total_system_memory", PhysicalMemoryBytes());
  report.Add("number_of_cached_scripts", report.runtime.subsystems.scripts.size());
  report.AddBytes("maxmemory", report.config.limits.memory.total);
  report.Add("maxmemory_policy", FindSetting("maxmemory-policy")->value.print(report.config));
}

}  // namespace scoria
