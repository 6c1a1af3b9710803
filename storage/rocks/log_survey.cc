#include "storage/rocks/log_survey.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/wal_filter.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "encoding/byte_order.h"
#include "encoding/bytes.h"
#include "storage/rocks/database.h"
#include "storage/rocks/rocksdb_compat.h"
#include "storage/rocks/watched_files.h"

namespace scoria {
namespace {

constexpr std::string_view kSystemFamily = kFamilyNames[static_cast<size_t>(Family::kSystem)];
constexpr int kTablesToKeepOpen = 32;

// Finds the number of the group that a batch is, which its progress row gives.
class GroupFinder final : public rocksdb::WriteBatch::Handler {
 public:
  explicit GroupFinder(uint32_t system_id) : system_id_(system_id) {}

  rocksdb::Status PutCF(uint32_t family, const rocksdb::Slice& key, const rocksdb::Slice& value) override try {
    if (family == system_id_ && key == StoredKey(progress_key_))
      group = ProgressRow::Decode(value.ToStringView()).group;
    return {};
  } catch (const CorruptData& error) {
    return rocksdb::Status::Corruption(error.what());
  }
  rocksdb::Status MergeCF(uint32_t /*family*/, const rocksdb::Slice& /*key*/,
                          const rocksdb::Slice& /*splice*/) override {
    return {};
  }
  rocksdb::Status DeleteCF(uint32_t /*family*/, const rocksdb::Slice& /*key*/) override { return {}; }

  std::optional<GroupId> group;

 private:
  const uint32_t system_id_;
  const std::string progress_key_ = SystemRowKey(SystemTag::kProgress);
};

// Follows the batches up to the first gap between two of them, and keeps them all from the memtables.
class Walk final : public rocksdb::WalFilter {
 public:
  const char* Name() const override { return "scoria.Walk"; }

  void ColumnFamilyLogNumberMap(const std::map<uint32_t, uint64_t>& first_logs,
                                const std::map<std::string, uint32_t>& ids) override {
    if (const auto id = ids.find(std::string(kSystemFamily)); id != ids.end()) system_id_ = id->second;
    if (!first_logs.empty()) unflushed_from.clear();
    for (const auto& [id, log] : first_logs) unflushed_from.insert(log);
  }

  WalProcessingOption LogRecordFound(unsigned long long log, const std::string& /*path*/,
                                     const rocksdb::WriteBatch& batch, rocksdb::WriteBatch* /*replacement*/,
                                     bool* /*replaced*/) override {
    GroupFinder finder(system_id_);
    batch.Iterate(&finder).PermitUncheckedError();  // The replay will meet the same error.
    // A group is written again if the disk was full.
    survey.has_gap = finder.group && first_group && *finder.group > survey.last_group + 1;
    if (survey.has_gap) return WalProcessingOption::kStopReplay;

    if (survey.batches++ == 0) first_log = log;
    survey.bytes += batch.GetDataSize();
    survey.last_group = finder.group.value_or(survey.last_group);
    if (!first_group) first_group = finder.group;
    last_log = log;
    // A batch starts with the sequence number of its first row.
    if (batch.Count() > 0)
      last_sequence = LittleEndian(std::string_view(batch.Data()).substr(0, 8)) + batch.Count() - 1;
    return WalProcessingOption::kIgnoreCurrentRecord;
  }

  LogSurvey survey;
  std::optional<GroupId> first_group;
  uint64_t first_log = 0;
  uint64_t last_log = 0;
  uint64_t last_sequence = 0;
  std::set<uint64_t> unflushed_from = {0};  // For each family, the first log that it has not flushed.

 private:
  uint32_t system_id_ = UINT32_MAX;
};

// What the MANIFEST and the tables hold, without the log.
struct Tables {
  GroupId group = 0;
  uint64_t last_sequence = 0;
  uint64_t first_needed_log = 0;
  std::set<std::string> names;
};

rocksdb::Status WalkLog(const std::string& folder, rocksdb::DBOptions& options,
                        const std::vector<rocksdb::ColumnFamilyDescriptor>& families, Walk& walk, Tables& tables) {
  options.wal_filter = &walk;
  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::Status status = OpenRocksDb(options, folder, families, /*read_only=*/true, handles, db);
  if (!status.ok()) return status;
  const absl::Cleanup close = [&] {
    for (rocksdb::ColumnFamilyHandle* handle : handles) db->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  };

  db->GetIntProperty(rocksdb::DB::Properties::kMinLogNumberToKeep, &tables.first_needed_log);
  tables.first_needed_log = std::max(tables.first_needed_log, *walk.unflushed_from.begin());
  std::vector<rocksdb::LiveFileMetaData> files;
  db->GetLiveFilesMetaData(&files);
  for (const rocksdb::LiveFileMetaData& file : files) {
    tables.last_sequence = std::max(tables.last_sequence, file.largest_seqno);
    tables.names.insert(file.relative_filename);
  }
  for (rocksdb::ColumnFamilyHandle* handle : handles) {
    if (handle->GetName() != kSystemFamily) continue;
    std::string value;
    status = db->Get(DiskRead(), handle, StoredKey(SystemRowKey(SystemTag::kProgress)), &value);
    if (!status.IsNotFound()) Check(status);
    tables.group = ProgressRow::Decode(value).group;
  }
  return {};
}

std::set<uint64_t> LogsIn(const std::string& folder) {
  std::set<uint64_t> logs;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    if (const auto log = LogNumber(path.filename().string())) logs.insert(*log);
  }
  return logs;
}

// A crash can leave tables that the MANIFEST does not name, and RocksDB deletes them. They never hold anything that is
// not also elsewhere, unless it is the MANIFEST that has lost its end.
void CheckUnnamedTables(const std::string& folder, const Tables& tables, GroupId last_group) {
  const std::string progress_key = SystemRowKey(SystemTag::kProgress);
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    if (path.extension() != ".sst" || tables.names.contains(path.filename())) continue;
    rocksdb::SstFileReader table{rocksdb::Options()};
    if (!table.Open(path).ok() || table.GetTableProperties()->column_family_name != kSystemFamily) continue;
    const std::unique_ptr<rocksdb::Iterator> row(table.NewIterator({}));
    row->Seek(StoredKey(progress_key));
    if (!row->Valid() || row->key() != StoredKey(progress_key)) continue;
    if (ProgressRow::Decode(row->value().ToStringView()).group <= last_group) continue;
    throw StorageError(fmt::format("the MANIFEST has been cut short: it lacks the table {}", Quote(path.string())));
  }
}

}  // namespace

LogSurvey SurveyLog(const std::string& folder, rocksdb::DBOptions options,
                    std::vector<rocksdb::ColumnFamilyDescriptor> families, const std::optional<SyncedMarks>& marks) {
  // A crash in the very first start leaves some families unmade.
  std::vector<std::string> existing;
  Check(rocksdb::DB::ListColumnFamilies(options, folder, &existing));
  std::erase_if(families, [&](const auto& family) { return std::ranges::count(existing, family.name) == 0; });
  families.emplace_back(rocksdb::kDefaultColumnFamilyName, rocksdb::ColumnFamilyOptions());

  options.create_if_missing = options.create_missing_column_families = false;
  options.max_open_files = kTablesToKeepOpen;
  options.skip_stats_update_on_db_open = true;

  // The first mode forgives a log that is short and nothing else. If the second one succeeds, the log was at fault.
  Walk walk;
  Tables tables;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  if (const rocksdb::Status status = WalkLog(folder, options, families, walk, tables); !status.ok()) {
    if (!status.IsCorruption()) Check(status);
    walk = {};
    walk.survey.has_bad_record = true;
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
    Check(WalkLog(folder, options, families, walk, tables));
  }

  // A whole log may be gone from the front. Without marks, the start of the oldest one on the disk is taken on trust:
  // after a full sync, the first release let the numbers jump there.
  LogSurvey& survey = walk.survey;
  const std::set<uint64_t> logs = LogsIn(folder);
  const bool starts_late = walk.first_group > tables.group + 1;
  if (starts_late && (marks || walk.first_log != *logs.begin())) {
    survey = {.has_bad_record = survey.has_bad_record, .has_gap = true};
  }
  if (survey.batches == 0 || !walk.first_group) survey.last_group = tables.group;

  if (!marks) CheckUnnamedTables(folder, tables, starts_late ? tables.group : survey.last_group);

  const bool needs_oldest_log = marks && marks->oldest_log != 0 && marks->oldest_log >= tables.first_needed_log;
  const bool lacks_oldest_log = needs_oldest_log && (survey.batches == 0 || walk.first_log > marks->oldest_log);
  const bool tables_have_lost_log = lacks_oldest_log && *walk.unflushed_from.rbegin() > marks->oldest_log;
  if (marks) tables.last_sequence = std::max(tables.last_sequence, marks->flushed_sequence);
  const bool tables_pass_log =
      survey.batches > 0 && walk.last_sequence != 0 && tables.last_sequence > walk.last_sequence;
  survey.tables_disagree = tables_have_lost_log || tables_pass_log;

  uint64_t last_log = walk.last_log;
  if (lacks_oldest_log) last_log = marks->oldest_log;
  else if (survey.batches == 0) last_log = logs.empty() ? tables.first_needed_log : *logs.begin();
  survey.last_file = fmt::format("{}/{:06}.log", folder, last_log);
  return survey;
}

}  // namespace scoria
