// Whole RDB files, in and out, in bounded memory. Both return how many keys they moved, and throw std::runtime_error.
#pragma once

#include <cstdint>
#include <string>

#include "storage/limits.h"
#include "storage/progress.h"
#include "storage/store.h"

namespace scoria::rdb {

// Fills `options.directory`, which must hold no data, and still holds none if this fails or is stopped. Keys and fields
// that are due are left out. CorruptData names the offset, and the key if there is one.
uint64_t Import(const std::string& path, StoreOptions options, const Limits& limits,
                const Progress& progress = IgnoreProgress);

// What to do about Bloom and Cuckoo filters, which an RDB file cannot carry.
enum class Filters { kFail, kSkip };

// Writes the oldest version that can hold the data. `path` is replaced only once the new file is whole and synced.
// Nothing else may use the store meanwhile.
uint64_t Export(Store& store, const Limits& limits, const std::string& path, const Progress& progress = IgnoreProgress,
                Filters filters = Filters::kFail);

}  // namespace scoria::rdb
