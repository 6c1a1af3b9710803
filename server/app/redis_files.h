// What to do about the files that Redis left in the data directory. They are never changed.
#pragma once

#include "server/config/config.h"

namespace scoria {

// If the directory holds no data of Scoria's, imports Redis's RDB file. Throws rather than start with less than Redis
// would have loaded, as it would if the data is in an append-only file.
void ImportRedisFiles(const Config& config);

// A job that runs BGSAVE and copies the RDB file would copy the same old one for ever.
void WarnOfStaleRdbFile(const Config& config);

}  // namespace scoria
