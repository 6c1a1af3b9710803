#include "storage/rocks/options.h"

#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>
#include <rocksdb/write_buffer_manager.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "base/log.h"
#include "base/system.h"
#include "storage/rocks/rocksdb_compat.h"
#include "storage/rocks/splice_operator.h"
#include "storage/rocks/table_reads.h"

namespace scoria {
namespace {

// Sends RocksDB's complaints to our log, so that the data directory has none of its own.
class Logger final : public rocksdb::Logger {
 public:
  Logger() : rocksdb::Logger(rocksdb::WARN_LEVEL) {}

  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    if (level < rocksdb::WARN_LEVEL || level == rocksdb::HEADER_LEVEL) return;
    char line[1024];
    std::vsnprintf(line, sizeof line, format, arguments);
    Log(LogLevel::kVerbose, "RocksDB: {}", line);
  }
};

// A failed flush or compaction stops all writes, or soon will, and no client's reply may say why.
class FailureListener final : public rocksdb::EventListener {
 public:
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override {
    if (reason == rocksdb::BackgroundErrorReason::kWriteCallback) return;  // The committer reports those.
    Log(LogLevel::kWarning, "{} has failed: {}",
        reason == rocksdb::BackgroundErrorReason::kCompaction ? "A compaction" : "Writing a table", error->ToString());
  }
};

// Whether commands often ask for rows that are not there.
bool SeesMisses(Family family) {
  return family == Family::kMetadata || family == Family::kHashFields || family == Family::kSetMembers ||
         family == Family::kZsetMembers || family == Family::kBloomBlocks || family == Family::kCuckooBuckets;
}

uint64_t MemtableBytes(const MemoryBudget& memory, const DiskBudget& space) {
  return std::min(memory.one_memtable(), space.one_file());
}

// An insert into a large skip list is mostly cache misses. Several small lists, flushed together, have far fewer, but
// each is one more place for a cold read to look.
int ListsInMemtable(uint64_t bytes) { return bytes > 32 << 20 ? 8 : 1; }

rocksdb::BlockBasedTableOptions TableOptions(const std::shared_ptr<rocksdb::Cache>& cache) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;  // The newest that 7.8 reads, so that either build opens the other's directory.
  table.checksum = rocksdb::kXXH3;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  // Indexes and filters grow with the data, so they are split into blocks and compete for the cache.
  table.block_cache = cache;
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  // When the data is many times the cache, most reads fetch one of each. So the blocks are small, and indexes dense.
  table.metadata_block_size = 4 << 10;
  table.index_block_restart_interval = 8;
  // Every cold read looks in each table of level 0, and those are few and small.
  table.metadata_cache_options.partition_pinning = rocksdb::PinningTier::kFlushedAndSimilar;
  table.optimize_filters_for_memory = true;
  for (const auto role : {rocksdb::CacheEntryRole::kFilterConstruction, rocksdb::CacheEntryRole::kBlockBasedTableReader,
                          rocksdb::CacheEntryRole::kFileMetadata}) {
    table.cache_usage_options.options_overrides[role].charged = rocksdb::CacheEntryRoleOptions::Decision::kEnabled;
  }
  return table;
}

}  // namespace

rocksdb::DBOptions DatabaseOptions(const DiskOptions& disk, std::shared_ptr<rocksdb::WriteBufferManager> memtables,
                                   const DiskBudget& space) {
  rocksdb::DBOptions options;
  options.env = disk.env != nullptr ? disk.env : &LocalFiles();
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.info_log = std::make_shared<Logger>();
  options.listeners.push_back(std::make_shared<FailureListener>());
  options.stats_dump_period_sec = 0;

  options.max_open_files = -1;                   // Opening a table could wait for the disk.
  options.avoid_unnecessary_blocking_io = true;  // A read must not be the one to delete obsolete files.

  options.max_total_wal_size = 8 * MemtableBytes(disk.memory, space);
  options.max_manifest_file_size = space.one_file();
  options.allow_fallocate = false;
  options.bytes_per_sync = 1 << 20;

  options.write_buffer_manager = std::move(memtables);
  options.allow_concurrent_memtable_write = false;  // There is one writer.
  options.max_background_flushes = 1;               // Concurrent flushes that fail can delete each other's output.
  options.max_background_compactions = static_cast<int>(std::clamp(AvailableCores() / 2, 1U, 8U));
  options.delayed_write_rate = 128 << 20;  // Where slowing starts. It tightens for as long as the debt grows.
  options.max_file_opening_threads = options.max_background_compactions;
  options.compaction_readahead_size = 256 << 10;
  return options;
}

rocksdb::ColumnFamilyOptions FamilyOptions(Family family, const MemoryBudget& memory,
                                           const std::shared_ptr<rocksdb::Cache>& cache, const DiskBudget& space) {
  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(TableOptions(cache)));
  options.merge_operator = NewSpliceOperator();
  options.compression = rocksdb::kLZ4Compression;
  options.level_compaction_dynamic_level_bytes = true;
  const int lists = ListsInMemtable(MemtableBytes(memory, space));
  options.write_buffer_size = MemtableBytes(memory, space) / lists;
  options.min_write_buffer_number_to_merge = lists;
  options.arena_block_size = 64 << 10;
  options.max_write_buffer_number = 3 * lists;
  options.max_bytes_for_level_base = 8 * MemtableBytes(memory, space);
  options.target_file_size_base = space.one_file();
  options.max_compaction_bytes = 8 * space.one_file();
  // By default a file is rewritten at the age of a month, and so all that was imported on one day. The reclaimer goes
  // by where the garbage is.
  options.periodic_compaction_seconds = 0;
  options.ttl = 0;
  // Writes are slowed well before they are stopped.
  options.level0_slowdown_writes_trigger = 16;
  options.level0_stop_writes_trigger = 48;
  if (SeesMisses(family)) {
    options.memtable_whole_key_filtering = true;
    options.memtable_prefix_bloom_size_ratio = 0.02;
  }
  return options;
}

std::shared_ptr<rocksdb::Cache> NewBlockCache(const MemoryBudget& memory) {
  const int shard_bits = std::clamp(static_cast<int>(std::bit_width(memory.block_cache() >> 23)), 4, 6);
  return rocksdb::NewLRUCache(memory.block_cache(), shard_bits);
}

rocksdb::ReadOptions DiskRead() {
  rocksdb::ReadOptions options;
  // Without this, an iterator that cannot read a file's first block skips the rest of the level and reports no error.
  // The price is that nothing may ever call DeleteRange.
  options.ignore_range_deletions = true;
  return options;
}

}  // namespace scoria
