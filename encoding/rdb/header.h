// The first bytes of an RDB file, and the records that belong to no key.
#pragma once

#include <cstdint>
#include <string_view>

#include "encoding/rdb/io.h"

namespace scoria::rdb {

bool StartsLikeFile(std::string_view bytes);
// Returns the version. Throws CorruptData.
uint64_t ReadHeader(Input& in);

// Modules write such a record whether they are in use or not. Throws CorruptData, naming the module, if it holds
// anything but zeros and empty strings.
void SkipEmptyModuleRecord(Input& in);

}  // namespace scoria::rdb
