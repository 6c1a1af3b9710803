#include "storage/rocks/usage.h"

#include <rocksdb/metadata.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/errors.h"
#include "encoding/bytes.h"
#include "storage/rocks/database.h"

namespace scoria {
namespace {

using TableFile = rocksdb::SstFileMetaData;

// The id, or the time, that a stored key starts with.
uint64_t LeadingNumber(std::string key) {
  key.resize(sizeof(uint64_t));
  return ByteReader(key).U64();
}

// Takes the rows of `older` to be spread evenly over its ids. Objects are mostly written in the order of their ids, so
// two files often share only the few at their ends.
double BytesBeneath(const TableFile& newer, const TableFile& older) {
  const uint64_t shared = LeadingNumber(std::min(newer.largestkey, older.largestkey)) -
                          LeadingNumber(std::max(newer.smallestkey, older.smallestkey));
  const uint64_t all = LeadingNumber(older.largestkey) - LeadingNumber(older.smallestkey);
  return static_cast<double>(older.size) * (static_cast<double>(shared) + 1) / (static_cast<double>(all) + 1);
}

RowVolume OverlapAmong(const rocksdb::ColumnFamilyMetaData& family) {
  std::vector<std::span<const TableFile>> runs;  // Newest first. The files of a run are in order, and do not overlap.
  for (const rocksdb::LevelMetaData& level : family.levels) {
    if (level.level == 0) {
      for (const TableFile& file : level.files) runs.emplace_back(&file, 1);
    } else if (!level.files.empty()) {
      runs.emplace_back(level.files);
    }
  }
  RowVolume overlap;
  for (size_t run = 0; run + 1 < runs.size(); ++run) {
    for (const TableFile& file : runs[run]) {
      double beneath = 0;
      for (const std::span<const TableFile> older : std::span(runs).subspan(run + 1)) {
        auto other = std::ranges::lower_bound(older, file.smallestkey, {}, &TableFile::largestkey);
        for (; other != older.end() && other->smallestkey <= file.largestkey; ++other) {
          beneath += BytesBeneath(file, *other);
        }
      }
      const double share = std::min(1.0, beneath / static_cast<double>(file.size));
      overlap.bytes += static_cast<uint64_t>(share * static_cast<double>(file.size));
      overlap.entries += static_cast<uint64_t>(share * static_cast<double>(file.num_entries));
    }
  }
  return overlap;
}

}  // namespace

// A flush moves rows from the memtables to the files, so looking in that order can count a row twice but never miss it.
// The reclaimer forgets the dead objects of a family that seems empty.
FamilyUsage UsageOf(const Database& database, Family family) {
  using Properties = rocksdb::DB::Properties;
  const auto sum = [&](const std::string& active, const std::string& immutable) {
    const uint64_t first = database.Property(family, active);
    return first + database.Property(family, immutable);
  };
  FamilyUsage usage{.tombstones = sum(Properties::kNumDeletesActiveMemTable, Properties::kNumDeletesImmMemTables),
                    .memtables = {database.Property(family, Properties::kCurSizeAllMemTables),
                                  sum(Properties::kNumEntriesActiveMemTable, Properties::kNumEntriesImmMemTables)}};

  std::map<std::string, std::string> totals;
  if (!database.db->GetMapProperty(database.handle(family), Properties::kAggregatedTableProperties, &totals)) {
    throw StorageError("the properties of a table file cannot be read");
  }
  usage.entries = usage.memtables.entries + std::stoull(totals.at("num_entries"));
  usage.tombstones += std::stoull(totals.at("num_deletions"));
  usage.edits = std::stoull(totals.at("num_merge_operands"));

  rocksdb::ColumnFamilyMetaData files;
  database.db->GetColumnFamilyMetaData(database.handle(family), &files);
  usage.bytes = usage.memtables.bytes + files.size;
  usage.overlapping = OverlapAmong(files);
  return usage;
}

}  // namespace scoria
