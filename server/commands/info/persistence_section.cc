#include "server/commands/info/report.h"
#include "server/commands/subsystems.h"
#include "storage/backup/backup_service.h"

namespace scoria {
namespace {

void AddBackups(Report& report) {
  constexpr std::string_view kOutcomes[] = {"none", "ok", "err"};
  const ScheduledBackups::Status backup = report.runtime.subsystems.backups.backup_status();
  report.Add("backup_in_progress", int{backup.in_progress});
  report.Add("backup_last_status", kOutcomes[static_cast<size_t>(backup.outcome)]);
  report.Add("backup_last_error", backup.error);
  report.Add("backup_last_id", backup.id);
  report.Add("backup_last_time", backup.time_ms / 1000);
  report.AddBytes("backup_last_size", backup.bytes);
}

void AddArchive(Report& report) {
  constexpr std::string_view kStates[] = {"off", "standby", "ok", "err"};
  const Archiver::Status archive = report.runtime.subsystems.backups.archive_status();
  report.Add("backup_archive_status", kStates[static_cast<size_t>(archive.state)]);
  report.Add("backup_archive_error", archive.error);
  report.Add("backup_archive_time", archive.until_us / 1'000'000);
  report.Add("backup_archive_lag", archive.lag_us / 1'000'000);
  report.Add("backup_archive_pending_bytes", archive.pending_bytes);
  report.Add("backup_archive_gaps", archive.gaps);
}

}  // namespace

// The write-ahead log stands for the append-only file. Any failure to write it stops the server.
void PersistenceSection(Report& report) {
  const Saver::Status save = report.runtime.subsystems.backups.saver().status();
  report.Add("loading", int{report.runtime.replication.loading});
  report.Add("async_loading", 0);
  report.Add("rdb_changes_since_last_save", save.changes);
  report.Add("rdb_bgsave_in_progress", int{save.in_progress});
  report.Add("rdb_last_save_time", save.last_save_s);
  report.Add("rdb_last_bgsave_status", save.last_succeeded ? "ok" : "err");
  report.Add("rdb_last_bgsave_time_sec", save.last_duration_s);
  report.Add("rdb_current_bgsave_time_sec", save.current_duration_s);
  report.Add("rdb_saves", save.saves);
  report.Add("aof_enabled", 1);
  report.Add("aof_rewrite_in_progress", 0);
  report.Add("aof_last_write_status", "ok");
  report.Add("aof_last_bgrewrite_status", "ok");
  report.Add("aof_last_rewrite_time_sec", -1);
  report.Add("aof_current_rewrite_time_sec", -1);
  report.AddZeros({"aof_rewrite_scheduled", "aof_rewrites", "aof_rewrites_consecutive_failures", "aof_pending_rewrite",
                   "aof_buffer_length", "aof_pending_bio_fsync", "aof_delayed_fsync", "aof_last_cow_size",
                   "rdb_last_cow_size", "current_cow_peak", "current_cow_size", "current_cow_size_age",
                   "current_fork_perc", "module_fork_in_progress", "module_fork_last_cow_size"});
  AddBackups(report);
  AddArchive(report);
}

}  // namespace scoria
