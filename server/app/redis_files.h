// What to do about the files that Redis left in the data directory.
#pragma once

#include <string>

#include "base/progress.h"
#include "server/config/config.h"

namespace scoria {

// The `dir` of a server that was given none. That is `data`, but Redis's is the working folder. So unless `data` is in
// use, Redis's files there, or the data that an earlier start made of them, make it ours too.
std::string DefaultDirectory(Config config);

// If the directory holds no data of Scoria's, imports the files that Redis would load. Throws rather than start with
// less than Redis would.
void ImportRedisFiles(const Config& config, const Progress& progress);

}  // namespace scoria
