#include "storage/store.h"

#include <cstdlib>

#include "encoding/hashing.h"
#include "encoding/text.h"
#include "storage/errors.h"
#include "storage/log.h"

namespace scoria {
namespace {

// Memory now holds writes that the log does not. Starting again from the log is the only way to agree with it.
[[noreturn]] void StopProcess(const std::string& reason) {
  Log(LogLevel::kWarning, "Stopping, because the write-ahead log cannot be written: {}", reason);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

Store::Store(const StoreOptions& options) try
    : clock_(*options.environment.clock),
      opened_ms_(clock_.NowMs()),
      directory_(options.directory),
      disk_({.path = DataDirectory::RowsPath(directory_.path()),
             .memory = options.tuning.memory,
             .env = options.environment.files}),
      catalog_(disk_, options.databases),
      committer_(disk_, catalog_,
                 options.environment.on_log_failure ? options.environment.on_log_failure : StopProcess),
      hot_tier_(0, committer_.applied()) {
  Tune(options.tuning);
  BuryUnfinishedObjects();
} catch (const std::runtime_error& error) {
  throw StorageError(fmt::format("cannot use the data directory {}: {}", Quote(options.directory), error.what()));
}

void Store::Tune(const StoreTuning& tuning) {
  disk_.Resize(tuning.memory);
  hot_tier_.Resize(tuning.hot_tier_bytes.value_or(tuning.memory.hot_tier()));
  committer_.Configure(tuning.sync, tuning.memory.unapplied_groups());
}

uint64_t Store::Prefetch(DbIndex db, std::span<const std::string> keys) {
  std::vector<std::string> cold;
  for (const std::string& key : keys) {
    std::string row_key = MetadataRowKey(catalog_.keyspace(db), key);
    if (!hot_tier_.Find(row_key, /*now_s=*/0)) cold.push_back(std::move(row_key));
  }
  const uint64_t file_reads = Disk::FileReadsOfThisThread();
  if (cold.size() > 1) disk_.Prefetch(cold);
  return std::min<uint64_t>(Disk::FileReadsOfThisThread() - file_reads, cold.size());
}

void Store::Warm(DbIndex db, std::span<const std::string_view> keys) {
  absl::InlinedVector<uint64_t, 32> hashes;
  std::string row_key = MetadataRowKey(catalog_.keyspace(db), {});
  for (const std::string_view key : keys) {
    row_key.resize(kRowPrefixBytes);
    hashes.push_back(HashForTable(row_key.append(key)));
  }
  hot_tier_.Warm(hashes);
}

void Store::BuryUnfinishedObjects() {
  for (auto row = disk_.Scan(RowsStartingWith(SystemRowKey(SystemTag::kBuilding))); row.valid(); row.Next()) {
    const Row changes[] = {Row::Absent(row.key()),
                           Row(SystemRowKey(SystemTag::kDeadObject, LastIdInSystemRow(row.key())), {})};
    committer_.Commit(changes);
  }
}

}  // namespace scoria
