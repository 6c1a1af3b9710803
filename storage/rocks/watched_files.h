// The file system as RocksDB sees it.
#pragma once

#include <rocksdb/env.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/rocks/synced_marks.h"

namespace scoria {

// Each gives the number in the name of such a file, and nothing for any other name.
std::optional<uint64_t> LogNumber(std::string_view name);
std::optional<uint64_t> ManifestNumber(std::string_view name);

// Adds two things to `base`. It tells `marks` of each sync of a log or a MANIFEST in `folder`. And it reports a spent
// quota as a full disk, which RocksDB waits out; any other error in a write, it never recovers from.
std::unique_ptr<rocksdb::Env> WatchFiles(rocksdb::Env& base, std::string folder, SyncedMarksFile& marks);

}  // namespace scoria
