#include "server/commands/info/report.h"
#include "server/commands/subsystems.h"
#include "storage/engine/store.h"
#include "storage/maintenance/space_monitor.h"

namespace scoria {

void StorageSection(Report& report) {
  Store& store = report.runtime.store;
  const SpaceReport space = report.runtime.subsystems.space_monitor.report();
  report.AddBytes("disk_used", space.volume.used);
  report.AddBytes("disk_data", space.data);
  report.AddBytes("disk_reclaimable", space.reclaimable());
  report.AddBytes("disk_free", space.volume.free);
  report.AddBytes("maxdisk", space.limit);
  report.Add("disk_full", int{store.headroom().room() != Room::kEnough});

  const Stats& stats = report.runtime.telemetry.stats;
  const CacheReport caches = store.caches();
  report.AddHitRate("hot_tier", stats.Get(Counter::kHotReads), stats.Get(Counter::kHotMisses));
  report.AddHitRate("block_cache", caches.block_hits, caches.block_misses);
  report.Add("cold_reads", Counter::kColdReads);
  report.Add("tombstones_skipped", caches.tombstones_skipped);

  const CommitLog::Totals log = store.log().totals();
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
