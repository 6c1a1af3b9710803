#include "base/allocator.h"
#include "base/system.h"
#include "server/clients/clients.h"
#include "server/clients/memory_governor.h"
#include "server/commands/info/report.h"
#include "server/commands/subsystems.h"
#include "server/config/setting.h"
#include "server/scripting/functions.h"
#include "server/scripting/scripts.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

// `used_memory` leaves out the caches, so fragmentation goes by what is allocated, which is what Redis means by it.
void AddAllocator(Report& report, uint64_t resident) {
  const AllocatorUsage allocator = UsesJemalloc() ? MeasureAllocator() : AllocatorUsage{resident, resident, resident};
  const auto add_excess = [&](std::string_view name, uint64_t more, uint64_t less) {
    report.AddRatio(fmt::format("{}_ratio", name), more, less);
    report.Add(fmt::format("{}_bytes", name), static_cast<int64_t>(more - less));
  };
  report.Add("allocator_allocated", allocator.allocated);
  report.Add("allocator_active", allocator.active);
  report.Add("allocator_resident", allocator.resident);
  add_excess("allocator_frag", allocator.active, allocator.allocated);
  add_excess("allocator_rss", allocator.resident, allocator.active);
  add_excess("rss_overhead", resident, allocator.resident);
  add_excess("mem_fragmentation", resident, allocator.allocated);
  report.Add("mem_allocator", UsesJemalloc() ? "jemalloc" : "libc");
}

void AddScripts(Report& report) {
  const Scripts::Totals scripts = report.runtime.subsystems.scripts.totals();
  const Functions::Totals functions = report.runtime.subsystems.functions.totals();
  report.AddBytes("used_memory_lua", scripts.interpreter_bytes);
  report.Add("used_memory_vm_eval", scripts.interpreter_bytes);
  report.Add("used_memory_vm_functions", functions.interpreter_bytes);
  report.AddBytes("used_memory_vm_total", scripts.interpreter_bytes + functions.interpreter_bytes);
  report.Add("used_memory_scripts_eval", scripts.source_bytes);
  report.Add("used_memory_functions", functions.source_bytes);
  report.AddBytes("used_memory_scripts", scripts.source_bytes + functions.source_bytes);
  report.Add("number_of_cached_scripts", scripts.count);
  report.Add("number_of_functions", functions.functions);
  report.Add("number_of_libraries", functions.libraries);
}

}  // namespace

// The caches fill whatever room they are given, so an alert on memory that counted them would never clear.
void MemorySection(Report& report) {
  const MemoryGovernor::Usage usage = report.runtime.subsystems.memory_governor.Measure();
  const MemoryAccount& clients = report.runtime.clients.registry.memory();
  report.AddBytes("used_memory", usage.needed);
  report.AddBytes("used_memory_rss", usage.resident);
  report.AddBytes("used_memory_peak", usage.peak_needed);
  report.Add("used_memory_peak_perc",
             fmt::format("{:.2f}%", 100.0 * usage.needed / std::max<uint64_t>(usage.peak_needed, 1)));
  report.Add("used_memory_startup", usage.resident_at_start);
  report.Add("used_memory_overhead", usage.needed);  // The data is on disk, and in the caches.
  report.Add("used_memory_dataset", 0);
  report.Add("used_memory_dataset_perc", "0.00%");
  report.AddBytes("used_memory_hot_tier", usage.hot_tier);
  report.AddBytes("used_memory_block_cache", usage.block_cache);
  uint64_t for_replicas = 0;
  for (const auto& client : report.runtime.clients.registry.All()) {
    if (client->kind == ClientKind::kReplica) for_replicas += client->outbox.bytes();
  }
  report.Add("mem_clients_normal", clients.bytes());
  report.Add("mem_clients_slaves", for_replicas);
  report.Add("mem_total_replication_buffers", for_replicas);
  report.Add("clients_waiting_for_memory", clients.waiting());
  report.AddBytes("total_system_memory", PhysicalMemoryBytes());
  AddScripts(report);
  report.AddBytes("maxmemory", report.config.limits.memory.total);
  report.Add("maxmemory_policy", FindSetting("maxmemory-policy")->value.print(report.config));
  AddAllocator(report, usage.resident);
  report.AddZeros({"mem_not_counted_for_evict", "mem_replication_backlog", "mem_cluster_links", "mem_aof_buffer",
                   "active_defrag_running", "lazyfree_pending_objects", "lazyfreed_objects"});
}

}  // namespace scoria
