#pragma once

#include "storage/backup/location.h"
#include "storage/backup/object_store.h"

namespace scoria {

inline constexpr size_t kS3PartBytes = 8 << 20;

// Objects under a prefix of a bucket that exists. The store must list an object as soon as it has taken it, as S3 does.
std::unique_ptr<ObjectStore> OpenS3Store(const S3Location& location, const TransferOptions& options);

}  // namespace scoria
