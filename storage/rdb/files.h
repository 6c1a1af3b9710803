// Whole RDB files, in and out, in bounded memory. All count the keys that they move, and throw std::runtime_error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/progress.h"
#include "encoding/rdb/io.h"
#include "storage/engine/limits.h"
#include "storage/engine/store.h"

namespace scoria::rdb {

// Commands that follow the file may put a deadline off.
enum class DueKeys { kLeftOut, kKept };

struct Loaded {
  uint64_t keys = 0;
  DbIndex stream_db = 0;  // Which Redis had selected, for the commands that follow the file.
};

// Reads one file from the front of `in`, into a store that nothing else is using, and that has none of its keys.
Loaded Load(Store& store, const Limits& limits, Input& in, DueKeys due_keys);

// Fills `options.directory`, which must hold no data, and still holds none if this fails or is stopped. Keys and fields
// that are due are left out. Several files, such as a cluster's shards, may share libraries but no key. CorruptData
// names the file, the offset, and the key if there is one.
uint64_t Import(const std::vector<std::string>& paths, StoreOptions options, const Limits& limits,
                const Progress& progress = IgnoreProgress);

struct Exported {
  uint64_t keys = 0;
  uint64_t skipped_filters = 0;
  bool has_json = false;
  uint64_t version = 0;      // As Redis numbers them.
  std::string deciding_key;  // One that no older version holds, if there is any.

  // Says which releases of Redis have that version, and why it is not older.
  std::string DescribeVersion() const;
};

struct ExportOptions {
  bool skip_filters = false;  // Redis cannot load a file that has any.
  bool only_functions = false;
  bool keeps_due_keys = false;  // And fields, for when commands follow the file. See DueKeys.
  bool omits_activity = false;  // See WithoutActivity.
  bool for_valkey = false;      // Which has its own form for field deadlines, and its own version.
  uint64_t least_version = 0;
  Progress progress = IgnoreProgress;
  // These throw to refuse. The first is called before anything is written, with all but the number of keys.
  std::function<void(const Exported&)> after_survey = [](const Exported&) {};
  std::function<void(uint64_t bytes)> before_write = [](uint64_t) {};
};

// Writes the oldest version that can hold the data. Nothing else may use the store meanwhile.
Exported Write(Store& store, const Limits& limits, Output& out, const ExportOptions& options);

// The same, to a file. `path` is replaced only once the new one is whole and synced.
Exported Export(Store& store, const Limits& limits, const std::string& path, const ExportOptions& options = {});
// Where that builds the file, which a crash may leave behind.
std::string UnfinishedPathOf(const std::string& path);

}  // namespace scoria::rdb
