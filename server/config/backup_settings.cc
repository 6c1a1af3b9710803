#include "server/config/backup_settings.h"

#include "server/config/setting_values.h"
#include "storage/backup/location.h"
#include "storage/backup/schedule.h"
#include "storage/backup/transfer.h"

namespace scoria {
namespace {

std::string ParseSchedule(std::string_view text) try {
  if (!text.empty()) Schedule{text};
  return std::string(text);
} catch (const std::runtime_error& error) {
  throw ConfigError(error.what());
}

std::string ParseRepository(std::string_view text) try {
  ParseS3Location(text);
  return ParseTextSetting(text);
} catch (const std::runtime_error& error) {
  throw ConfigError(error.what());
}

int64_t ParseRate(std::string_view text) {
  const int64_t rate = ParseBytesSetting(text, 0, INT64_MAX);
  if (rate == 0 || rate >= TransferOptions::kLowestRate) return rate;
  throw ConfigError(fmt::format("argument must be 0 or at least {}kb", TransferOptions::kLowestRate >> 10));
}

std::string ParseFileName(std::string_view text) {
  if (text.empty() || text.find('/') != std::string_view::npos)
    throw ConfigError("dbfilename can't be a path, just a filename");
  return ParseTextSetting(text);
}

std::vector<SaveRule> ParseSaveRules(std::string_view text) {
  const std::vector<std::string> words = ParseListSetting(text);
  if (words.size() % 2 != 0) throw ConfigError("Invalid save parameters");
  std::vector<SaveRule> rules;
  for (size_t i = 0; i < words.size(); i += 2) {
    rules.push_back({ParseIntegerSetting(words[i], 1, INT64_MAX), ParseIntegerSetting(words[i + 1], 0, INT64_MAX)});
  }
  return rules;
}

std::string PrintSaveRules(const std::vector<SaveRule>& rules) {
  std::vector<int64_t> numbers;
  for (const SaveRule& rule : rules) numbers.insert(numbers.end(), {rule.seconds, rule.changes});
  return fmt::format("{}", fmt::join(numbers, " "));
}

// The first line replaces the default, and each later one adds to it, but an empty one clears all.
SettingValue SaveRules() {
  SettingValue value = Custom(FIELD(backup.save_rules), ParseSaveRules, PrintSaveRules, /*is_list=*/true);
  value.parse_line = [](Config& config, std::string_view text) {
    const std::vector<SaveRule> more = ParseSaveRules(text);
    std::vector<SaveRule>& rules = config.backup.save_rules;
    if (!std::exchange(config.has_save_line, true) || more.empty()) rules.clear();
    rules.insert(rules.end(), more.begin(), more.end());
  };
  return value;
}

}  // namespace

std::vector<Setting> BackupSettings() {
  return {
      {"backup-dir", Custom(FIELD(backup.directory), ParseRepository, PrintText),
       "The repository for backups and the archive: a folder, `s3://bucket/prefix`, or empty for none.", kAtStartUp},
      {"backup-key-file", Text(FIELD(backup.key_file)), "A key from `scoria-admin keygen`, to encrypt the repository.",
       kAtStartUp},
      {"backup-schedule", Custom(FIELD(backup.schedule), ParseSchedule, PrintText, /*is_list=*/true),
       "When to back up, in local time: a time of day, a cron expression, or empty for never."},
      {"backup-keep", Integer(FIELD(backup.keep), 0), "How many backups to keep, or 0 for all."},
      {"backup-max-rate", Custom(FIELD(backup.bytes_per_second), ParseRate, PrintInteger),
       "The most bytes a second that a backup may move, or 0 for no limit."},
      {"backup-archive-hours", Integer(FIELD(backup.archive_hours), 0, 1'000'000),
       "Keeps every instant of so many hours restorable. 0 is no archive."},
      {"backup-archive-max-lag", Integer(FIELD(backup.archive_lag_s), 2, 3600),
       "The seconds by which the archive may be behind."},
      {"dbfilename", Custom(FIELD(backup.rdb_file), ParseFileName, PrintText),
       "The RDB file in `dir` that SAVE writes, and that the first start imports.", kAtStartUp},
      {"save", SaveRules(), "Pairs of seconds and changes, after which that file is written again if it exists."},
  };
}

}  // namespace scoria
