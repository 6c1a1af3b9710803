#include "server/config/backup_settings.h"

#include "server/config/setting_values.h"
#include "storage/backup/schedule.h"

namespace scoria {
namespace {

std::string ParseSchedule(std::string_view text) try {
  if (!text.empty()) Schedule{text};
  return std::string(text);
} catch (const std::runtime_error& error) {
  throw ConfigError(error.what());
}

}  // namespace

std::vector<Setting> BackupSettings() {
  return {
      {"backup-dir", Text(FIELD(backup.directory)), "The repository for scheduled backups, or empty for none.",
       kAtStartUp},
      {"backup-schedule", Custom(FIELD(backup.schedule), ParseSchedule, PrintText, /*is_list=*/true),
       "When to back up, in local time: a time of day, a cron expression, or empty for never."},
      {"backup-keep", Integer(FIELD(backup.keep), 0), "How many backups to keep, or 0 for all."},
  };
}

}  // namespace scoria
