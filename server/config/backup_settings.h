#pragma once

#include <vector>

#include "server/config/setting.h"

namespace scoria {

// The settings of saves and backups.
std::vector<Setting> BackupSettings();

}  // namespace scoria
