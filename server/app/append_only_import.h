#pragma once

#include <string>
#include <vector>

#include "base/progress.h"
#include "server/config/config.h"

namespace scoria {

// The files that Redis's manifest in `folder` lists, in the order that Redis would load them. Throws ConfigError.
std::vector<std::string> AppendOnlyFilesIn(const std::string& folder, const std::string& manifest_name);

// Fills `config.dir`, all at once, from files that each hold RDB data, commands, or the one and then the other. If
// `may_be_cut_short`, the last may end in the middle of a command or a MULTI. Errors name the file and the offset.
void ImportAppendOnlyFiles(const std::vector<std::string>& paths, const Config& config, bool may_be_cut_short,
                           const Progress& progress);

}  // namespace scoria
