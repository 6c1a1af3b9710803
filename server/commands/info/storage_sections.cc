// The sections of INFO on memory and the disk.
#include "base/system.h"
#include "server/clients/client_registry.h"
#include "server/clients/memory_governor.h"
#include "server/commands/info/report.h"
#include "server/config/setting.h"
#include "server/scripting/scripts.h"
#include "storage/backup/saver.h"
#include "storage/backup/scheduled_backups.h"
#include "storage/engine/store.h"
#include "storage/maintenance/space_monitor.h"

namespace scoria {
namespace {

void AddBackups(Report& report) {
  constexpr std::string_view kOutcomes[] = {"none", "ok", "err"};
  const ScheduledBackups::Status backup = report.server.backups().status();
  report.Add("backup_in_progress", int{backup.in_progress});
  report.Add("backup_last_status", kOutcomes[static_cast<size_t>(backup.outcome)]);
  report.Add("backup_last_error", backup.error);
  report.Add("backup_last_id", backup.id);
  report.Add("backup_last_time", backup.time_ms / 1000);
  report.AddBytes("backup_last_size", backup.bytes);
}

}  // namespace

// The caches fill whatever room they are given, so an alert on memory that counted them would never clear.
void MemorySection(Report& report) {
  const MemoryGovernor::Usage usage = report.server.memory_governor().Measure();
  const MemoryAccount& clients = report.server.clients().memory();
  report.AddBytes("used_memory", usage.needed);
  report.AddBytes("used_memory_rss", usage.resident);
  report.AddBytes("used_memory_peak", usage.peak_needed);
  report.AddBytes("used_memory_hot_tier", usage.hot_tier);
  report.AddBytes("used_memory_block_cache", usage.block_cache);
  report.Add("mem_clients_normal", clients.bytes());
  report.Add("clients_waiting_for_memory", clients.waiting());
  report.AddBytes("total_system_memory", PhysicalMemoryBytes());
  report.Add("number_of_cached_scripts", report.server.scripts().size());
  report.AddBytes("maxmemory", report.config.limits.memory.total);
  report.Add("maxmemory_policy", FindSetting("maxmemory-policy")->value.print(report.config));
}

// The write-ahead log stands for the append-only file. Any failure to write it stops the server.
void PersistenceSection(Report& report) {
  const Saver::Status save = report.server.saver().status();
  report.Add("loading", 0);
  report.Add("async_loading", 0);
  report.Add("rdb_changes_since_last_save",
             report.server.store().committer().totals().transactions - save.transactions_at_last_save);
  report.Add("rdb_bgsave_in_progress", int{save.in_progress});
  report.Add("rdb_last_save_time", save.last_save_s);
  report.Add("rdb_last_bgsave_status", save.last_succeeded ? "ok" : "err");
  report.Add("rdb_last_bgsave_time_sec", save.last_duration_s);
  report.Add("rdb_saves", save.saves);
  report.Add("aof_enabled", 1);
  report.Add("aof_rewrite_in_progress", 0);
  report.Add("aof_last_write_status", "ok");
  AddBackups(report);
}

void StorageSection(Report& report) {
  Store& store = report.server.store();
  const SpaceReport space = report.server.space_monitor().report();
  report.AddBytes("disk_used", space.volume.used);
  report.AddBytes("disk_data", space.data());
  report.AddBytes("disk_reclaimable", space.reclaimable);
  report.AddBytes("disk_free", space.volume.free);
  report.AddBytes("maxdisk", space.limit);
  report.Add("disk_full", int{store.room() != Room::kEnough});

  const Stats& stats = report.server.stats();
  const BlockReads blocks = store.disk().block_reads();
  report.AddHitRate("hot_tier", stats.Get(Counter::kHotReads), stats.Get(Counter::kHotMisses));
  report.AddHitRate("block_cache", blocks.from_cache, blocks.from_files);
  report.Add("cold_reads", Counter::kColdReads);

  const Committer::Totals log = store.committer().totals();
  report.Add("commit_groups", log.groups);
  report.AddRatio("commit_group_avg_transactions", log.transactions, log.groups);
  report.AddRatio("commit_group_avg_rows", log.rows, log.groups);
  report.Add("log_syncs", log.syncs);
  report.AddRatio("log_sync_avg_usec", log.sync_us, log.syncs);
  report.Add("write_stalls", space.stalls);
  report.Add("write_stall_usec", space.stalled_us);
  report.Add("write_state", space.pressure.stopped ? "stopped" : space.pressure.is_stalled() ? "slowed" : "ok");
  report.AddBytes("compaction_debt", space.pressure.compaction_debt);
}

}  // namespace scoria
