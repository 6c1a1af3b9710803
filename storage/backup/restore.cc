#include <deque>
#include <filesystem>
#include <future>

#include "base/checksum.h"
#include "base/file.h"
#include "storage/backup/jobs.h"
#include "storage/log/batch.h"
#include "storage/log/record.h"
#include "storage/rocks/disk.h"
#include "storage/rocks/new_data_directory.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

// Unlike the scratch folder, this outlasts a restore that was cut short.
constexpr const char* kWorkFolder = ".scoria-restore";

constexpr MemoryBudget kReplayMemory{.total = 1 << 30};
// Small segments come from a quiet server, and then the wait for each is all that matters.
constexpr size_t kSegmentsAhead = 16;
constexpr uint64_t kBytesAhead = 24 << 20;

bool HasArrived(const fs::path& path, const BackupFile& file, ParallelStage& stage) {
  if (!fs::exists(path) || fs::file_size(path) != file.size) return false;
  Checksum checksum;
  ForEachPiece(path, [&](std::string_view piece) { checksum.Add(piece), stage.Advance(0); });
  return checksum.Hex() == file.checksum;
}

// Leaves the folder with exactly the backup's files, whatever an earlier try has done to it.
void Fetch(const Repository& repository, const BackupManifest& manifest, const fs::path& folder,
           const Progress& progress) {
  CreateDirectories(folder);
  std::set<fs::path> strays(fs::directory_iterator(folder), {});
  for (const BackupFile& file : manifest.files) strays.erase(folder / file.name);
  for (const fs::path& stray : strays) fs::remove_all(stray);

  ParallelStage stage(progress, "restoring", manifest.bytes());
  stage.Run(manifest.files.size(), repository.transfers_at_once(), [&](size_t i) {
    const BackupFile& file = manifest.files[i];
    const fs::path path = folder / file.name;
    if (HasArrived(path, file, stage)) {
      File(path).Sync();
      return stage.Advance(file.size);
    }
    File copy(path, File::Mode::kCreate);
    repository.ReadFile(file, [&](std::string_view piece) { copy.Write(piece), stage.Advance(piece.size()); });
    copy.Sync();
  });
}

// The records of one step.
struct DecodedStep {
  std::vector<Row> rows;
  std::vector<const Row*> latest;
  ProgressRow progress;
};

DecodedStep Prepare(const Repository& repository, const RestorePlan::Step& step, int64_t until_us) try {
  const std::string bytes = repository.ReadSegment(step.segment);
  const std::string_view wanted =
      std::string_view(bytes).substr(step.start - step.segment.start, step.end - step.start);
  Records records = Records::Decode(step.start, wanted, until_us);
  if (until_us == kLatest && records.bytes.size() != wanted.size()) throw CorruptData("it ends within a record");
  DecodedStep batch{
      .rows = std::move(records.rows),
      .progress = {
          .next_id = records.next_id, .offset = step.start + records.bytes.size(), .time_us = records.time_us}};
  batch.latest = LatestInKeyOrder(batch.rows);
  return batch;
} catch (const CorruptData&) {
  throw DamagedSegment(step.segment);
}

// Splices could be stored as they are, but nothing would then bound how many a read has to apply.
void WriteWhole(Disk& disk, std::span<const Row* const> rows) {
  std::deque<Row> whole;
  std::vector<const Row*> write;
  uint64_t bytes = 0;
  const auto flush = [&] {
    disk.Write(write, /*sync=*/false);
    whole.clear(), write.clear(), bytes = 0;
  };
  ResolveSplices(
      rows, [&](std::string_view row_key) { return disk.Get(row_key); },
      [&](Row row) {
        if ((bytes += row.footprint()) > kReplayMemory.unlogged_groups() && !write.empty()) flush();
        write.push_back(&whole.emplace_back(std::move(row)));
      });
  flush();
}

// A record has every row that its group wrote, the catalog's too, so this needs none of a running store. Other threads
// fetch, decode and sort the steps ahead, and this one only writes.
void Replay(const Repository& repository, const RestorePlan& plan, const std::string& folder,
            const Progress& progress) {
  Disk disk({.path = folder, .memory = kReplayMemory});
  const std::string progress_key = SystemRowKey(SystemTag::kProgress);
  auto reached = disk.Read<ProgressRow>(progress_key);
  const uint64_t first_offset = plan.steps.front().start;

  std::deque<std::future<DecodedStep>> ahead;
  auto next = plan.steps.begin();
  for (const RestorePlan::Step& step : plan.steps) {
    progress("replaying", step.start - first_offset, plan.steps.back().end - first_offset);
    for (; next != plan.steps.end() && ahead.size() < kSegmentsAhead && next->start - step.start < kBytesAhead;
         ++next) {
      const int64_t until_us = next + 1 == plan.steps.end() ? plan.until_us : kLatest;
      ahead.push_back(std::async(std::launch::async, Prepare, std::cref(repository), std::cref(*next), until_us));
    }
    DecodedStep batch = ahead.front().get();
    ahead.pop_front();
    if (reached.offset != step.start) throw CorruptData("the archive does not follow on from the backup");
    if (batch.progress.offset == step.start) break;
    batch.progress.group = reached.group + 1;
    reached = batch.progress;
    const Row row(progress_key, reached.Encode());
    batch.latest.push_back(&row);
    WriteWhole(disk, batch.latest);
  }
  disk.FlushMemtables();
}

}  // namespace

void Restore(const Repository& repository, const RestorePlan& plan, const std::string& directory,
             const Progress& progress) {
  const BackupManifest manifest = repository.Manifest(plan.base.id);
  if (plan.witness) repository.ReadSegment(*plan.witness);
  const NewDataDirectory target(directory);
  const fs::path work = fs::path(directory) / kWorkFolder;
  Fetch(repository, manifest, work, progress);
  if (!plan.steps.empty()) Replay(repository, plan, work, progress);
  fs::rename(work, DataDirectory::RowsPath(target.staging_path()));
  target.Publish();
}

}  // namespace scoria
