#include "storage/rocks/disk.h"

#include <fmt/core.h>
#include <rocksdb/convenience.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/write_buffer_manager.h>

#include <algorithm>
#include <thread>

#include "base/errors.h"
#include "storage/rocks/database.h"
#include "storage/rocks/flush_reminder.h"
#include "storage/rocks/options.h"
#include "storage/rocks/rocksdb_compat.h"
#include "storage/rocks/splice_operator.h"
#include "storage/rocks/table_reads.h"
#include "storage/rocks/tombstone_hints.h"
#include "storage/rocks/watched_files.h"

namespace scoria {
namespace {

constexpr int kCheckpointAttempts = 3;  // Before RocksDB 9.6, one can lose a race with a new MANIFEST.

// A splice that a read has met probably lies in a file of its own. See Row::splice_cost.
constexpr uint64_t kCostOfStoredSplice = 8;

// What one thread, or a few, use for every read. Were it shared by all, each read would wait for its cache line.
struct alignas(64) ReaderSlot {
  Mutex mutex;
  std::shared_ptr<Database> database ABSL_GUARDED_BY(mutex);  // With a reference count of its own.
  std::atomic<uint64_t> blocks_from_cache = 0;
  std::atomic<uint64_t> blocks_from_files = 0;
};
constexpr size_t kReaderSlots = 64;

// Adds the blocks that this thread reads while it lives to the counters.
class BlockMeter {
 public:
  explicit BlockMeter(ReaderSlot& slot) : slot_(slot) { rocksdb::SetPerfLevel(rocksdb::PerfLevel::kEnableCount); }
  ~BlockMeter() {
    if (const uint64_t blocks = perf_.block_cache_hit_count - from_cache_) slot_.blocks_from_cache += blocks;
    if (const uint64_t blocks = perf_.block_read_count - from_files_) slot_.blocks_from_files += blocks;
  }

 private:
  ReaderSlot& slot_;
  const rocksdb::PerfContext& perf_ = *rocksdb::get_perf_context();
  const uint64_t from_cache_ = perf_.block_cache_hit_count;
  const uint64_t from_files_ = perf_.block_read_count;
};

uint64_t ApproximateSize(const Database& database, const RowRange& range, bool with_memtables) {
  rocksdb::SizeApproximationOptions options;
  options.include_memtables = with_memtables;
  const rocksdb::Range stored(StoredKey(range.begin), StoredEnd(range));
  uint64_t bytes = 0;
  Check(database.db->GetApproximateSizes(options, database.handle(range.begin), &stored, 1, &bytes));
  return bytes;
}

// A row that is read goes to the hot tier, so its block would only cost the block cache room and time. Index and filter
// blocks do belong there, but RocksDB has one switch for all three. So a thread caches nothing until it has had to
// fetch one of those two, and then everything for its next few reads.
rocksdb::Status GetCachingIndexes(const Database& database, std::string_view row_key, rocksdb::PinnableSlice& value) {
  constexpr int kCachingReadsAfterMiss = 8;
  thread_local int caching_reads = 0;
  const rocksdb::PerfContext& perf = *rocksdb::get_perf_context();
  const auto misses = [&perf] { return perf.index_block_read_count + perf.filter_block_read_count; };

  rocksdb::ReadOptions options = database.disk_read;
  options.fill_cache = caching_reads > 0;
  const uint64_t misses_before = misses();
  rocksdb::Status status = database.db->Get(options, database.handle(row_key), StoredKey(row_key), &value);
  caching_reads = misses() > misses_before ? kCachingReadsAfterMiss : std::max(0, caching_reads - 1);
  return status;
}

// Returns nothing if the read would have had to wait, and may not.
std::optional<Row> ReadRow(const Database& database, std::string_view row_key) {
  const uint64_t splices = SplicesAppliedByThisThread();
  rocksdb::PinnableSlice value;
  const auto status = GetCachingIndexes(database, row_key, value);
  if (status.IsNotFound()) return Row::Absent(row_key);
  if (status.IsTimedOut() && WithoutWaiting::applies()) return std::nullopt;
  Check(status);
  Row row(row_key, value.ToStringView());
  row.set_splice_cost(std::min<uint64_t>((SplicesAppliedByThisThread() - splices) * kCostOfStoredSplice, UINT8_MAX));
  return row;
}

}  // namespace

struct Disk::State {
  std::shared_ptr<Database> Open() {
    return {new Database(options, cache, memtables, volume), [this](const Database* last_lease) {
              delete last_lease;
              closed.Raise();
            }};
  }

  ReaderSlot& slot() {
    static std::atomic<size_t> threads = 0;
    thread_local const size_t index = threads++ % kReaderSlots;
    return slots[index];
  }

  std::shared_ptr<Database> Lease() {
    ReaderSlot& own = slot();
    if (const MutexLock lock(own.mutex); own.database) return own.database;
    const MutexLock lock(mutex);
    if (reopener == std::this_thread::get_id()) return database;
    if (reopener) throw Superseded();
    struct alignas(64) Holder {
      std::shared_ptr<Database> shared;
    };
    const MutexLock own_lock(own.mutex);
    return own.database = {std::make_shared<Holder>(Holder{database}), database.get()};
  }

  const DiskOptions options;
  Volume volume{options.env, options.path};
  TombstoneHints tombstone_hints;
  const std::shared_ptr<rocksdb::Cache> cache = NewBlockCache(options.memory);
  const std::shared_ptr<rocksdb::WriteBufferManager> memtables =
      std::make_shared<rocksdb::WriteBufferManager>(options.memory.memtables(), cache);
  Signal closed;
  Mutex mutex;
  std::optional<std::thread::id> reopener ABSL_GUARDED_BY(mutex);
  std::shared_ptr<Database> database ABSL_GUARDED_BY(mutex) = Open();
  std::array<ReaderSlot, kReaderSlots> slots;
};

Disk::Disk(const DiskOptions& options) : state_(new State{.options = options}) {}

// Old cursors could finish on the old rows only if both databases were open at once, and RocksDB knows its files by
// their paths: the old one would then delete files of the new.
void Disk::Reopen(absl::FunctionRef<void()> while_closed, absl::FunctionRef<void()> once_open) {
  MutexLock lock(state_->mutex);
  state_->reopener = std::this_thread::get_id();
  std::shared_ptr<Database> database = std::move(state_->database);
  for (ReaderSlot& slot : state_->slots) {
    const MutexLock slot_lock(slot.mutex);
    slot.database.reset();
  }
  lock.Unlock();
  database->superseded = true;
  database.reset();
  state_->closed.Wait();

  state_->volume.ReleaseBallast();
  while_closed();
  database = state_->Open();
  lock.Lock();
  state_->database = std::move(database);
  lock.Unlock();
  once_open();
  lock.Lock();
  state_->reopener.reset();
}

Disk::~Disk() = default;

Row Disk::Get(std::string_view row_key) const {
  const BlockMeter meter(state_->slot());
  return ReadRow(*state_->Lease(), row_key).value();
}

std::optional<Row> Disk::GetIfCached(std::string_view row_key) const {
  const BlockMeter meter(state_->slot());
  const WithoutWaiting hurry;
  return ReadRow(*state_->Lease(), row_key);
}

void Disk::GetMany(std::span<const std::string> row_keys, absl::FunctionRef<void(Row)> found) const {
  const std::shared_ptr<Database> database = state_->Lease();
  const BlockMeter meter(state_->slot());
  const auto is_settled = [&](std::string_view row_key) {
    try {
      std::optional<Row> row = ReadRow(*database, row_key);
      if (!row) return false;
      found(std::move(*row));
    } catch (const StorageError&) {  // NOLINT(bugprone-empty-catch): whoever needs the row will meet it again.
    }
    return true;
  };
  std::vector<std::string_view> started;
  for (const WithoutWaiting hurry; const std::string& row_key : row_keys) {
    if (!is_settled(row_key)) started.push_back(row_key);
  }
  for (const std::string_view row_key : started) is_settled(row_key);
}

DiskCursor Disk::Scan(const RowRange& range, uint64_t max_skips) const {
  return {state_->Lease(), state_->tombstone_hints, range, max_skips};
}

TombstoneHints& Disk::tombstone_hints() { return state_->tombstone_hints; }

void Disk::Write(std::span<const Row* const> rows, bool sync, absl::FunctionRef<void()> on_logged) {
  const std::shared_ptr<Database> database = state_->Lease();
  database->memtable_limit->Enforce(*database, *state_->memtables);
  size_t bytes = 0;
  for (const Row* row : rows) bytes += row->key().size() + row->value().size() + 16;
  rocksdb::WriteBatch batch(bytes);
  for (const Row* row : rows) {
    rocksdb::ColumnFamilyHandle* const family = database->handle(row->key());
    const rocksdb::Slice key = StoredKey(row->key());
    if (row->is_splice()) Check(batch.Merge(family, key, row->value()));
    else Check(row->exists() ? batch.Put(family, key, row->value()) : batch.Delete(family, key));
  }
  // SyncWAL is not used: after a failed write to the log it aborts the process, or leaves an error that never clears.
  rocksdb::WriteOptions options;
  options.sync = sync;
  Check(WriteNotingLog(*database->db, options, batch, on_logged));
}

void Disk::NoteSynced(GroupId group) { state_->Lease()->marks->NoteGroup(group); }

std::shared_ptr<const Disk::Snapshot> Disk::TakeSnapshot() {
  return std::make_shared<const Snapshot>(*state_->Lease()->db);
}

void Disk::SetGarbageHorizon(std::shared_ptr<const Snapshot> synced) { state_->Lease()->SetHorizon(std::move(synced)); }

void Disk::Compact(const RowRange& range) {
  const std::shared_ptr<Database> database = state_->Lease();
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  const rocksdb::Slice begin = StoredKey(range.begin);
  const rocksdb::Slice end = StoredEnd(range);
  const FlushReminder reminder(*database);
  const auto status = database->db->CompactRange(options, database->handle(range.begin), &begin, &end);
  if (!status.IsManualCompactionPaused()) Check(status);
}

void Disk::CancelCompactions() {
  const std::shared_ptr<Database> database = state_->Lease();
  if (!database->compactions_cancelled.exchange(true)) database->db->DisableManualCompaction();
}

void Disk::AllowCompactions() {
  const std::shared_ptr<Database> database = state_->Lease();
  if (database->compactions_cancelled.exchange(false)) database->db->EnableManualCompaction();
}

void Disk::FlushMemtables() {
  const std::shared_ptr<Database> database = state_->Lease();
  const FlushReminder reminder(*database);
  Check(database->db->Flush({}, database->handles));
  // Tables that a read still held when their compaction ended are deleted by the next job. An empty flush is not one.
  Check(database->db->DisableFileDeletions());
  Check(EnableFileDeletions(*database->db));
}

uint64_t Disk::ApproximateBytes(const RowRange& range) const {
  return ApproximateSize(*state_->Lease(), range, /*with_memtables=*/true);
}

uint64_t Disk::ApproximateFileBytes(const RowRange& range) const {
  return ApproximateSize(*state_->Lease(), range, /*with_memtables=*/false);
}

FamilyUsage Disk::Usage(Family family) const { return UsageOf(*state_->Lease(), family); }

void Disk::VerifyChecksums() const {
  const std::shared_ptr<Database> database = state_->Lease();
  Check(database->db->VerifyChecksum(database->disk_read));
}

void Disk::Checkpoint(const std::string& path) {
  const std::shared_ptr<Database> database = state_->Lease();
  const GroupId group = Read<ProgressRow>(SystemRowKey(SystemTag::kProgress)).group;
  rocksdb::Checkpoint* created = nullptr;
  Check(rocksdb::Checkpoint::Create(database->db.get(), &created));
  const std::unique_ptr<rocksdb::Checkpoint> checkpoint(created);
  const FlushReminder reminder(*database);
  rocksdb::Status status;
  for (int attempt = 0; attempt < kCheckpointAttempts; ++attempt) {
    status = checkpoint->CreateCheckpoint(path);
    if (status.ok()) break;
  }
  Check(status);

  rocksdb::Env* const env = database->db->GetEnv();
  std::vector<std::string> names;
  Check(env->GetChildren(path, &names));
  SyncedMarks marks;
  for (const std::string& name : names) {
    const std::string file = fmt::format("{}/{}", path, name);
    if (const auto manifest = ManifestNumber(name)) {
      marks.manifest = ManifestMark::Of(file, *manifest);
    } else if (LogNumber(name)) {  // Before RocksDB 9.4, one that was linked may not have been synced.
      std::unique_ptr<rocksdb::RandomRWFile> log;
      Check(env->NewRandomRWFile(file, &log, {}));
      Check(log->Fsync());
    }
  }
  marks.group = group;
  const SyncedMarksFile written(path, marks);
  SyncDirectory(path);
}

WritePressure Disk::Pressure() const {
  const std::shared_ptr<Database> database = state_->Lease();
  using Properties = rocksdb::DB::Properties;
  WritePressure pressure{.bytes_per_second = database->Property(Family::kSystem, Properties::kActualDelayedWriteRate),
                         .stopped = database->Property(Family::kSystem, Properties::kIsWriteStopped) != 0};
  for (const Family family : kFamilies) {
    pressure.compaction_debt += database->Property(family, Properties::kEstimatePendingCompactionBytes);
  }
  return pressure;
}

BlockReads Disk::block_reads() const {
  BlockReads reads;
  for (const ReaderSlot& slot : state_->slots) {
    reads.from_cache += slot.blocks_from_cache;
    reads.from_files += slot.blocks_from_files;
  }
  return reads;
}

uint64_t Disk::FileReadsOfThisThread() { return rocksdb::get_perf_context()->block_read_count; }
Volume& Disk::volume() { return state_->volume; }

void Disk::Resize(const MemoryBudget& memory) {
  state_->cache->SetCapacity(memory.block_cache());
  state_->memtables->SetBufferSize(memory.memtables());
}

uint64_t Disk::cache_bytes() const { return state_->cache->GetUsage(); }

std::string Disk::EngineVersion() { return rocksdb::GetRocksVersionAsString(); }

}  // namespace scoria
