#pragma once

#include <vector>

#include "server/config/setting.h"

namespace scoria {

// The settings of Redis 8.8 that Scoria has no use for, so that an existing redis.conf still starts it. Most are
// accepted and do nothing. One that it would mislead to ignore takes only its default.
std::vector<Setting> RedisOnlySettings();

}  // namespace scoria
