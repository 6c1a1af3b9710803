#pragma once

#include <functional>
#include <string>

namespace scoria {

// When the log is synced. Under each, a write is in the log before its reply is sent.
enum class SyncPolicy { kAlways, kEverySecond, kNever };

// Told of an error in the log, after which nothing more is written or acknowledged. A full disk is waited out.
using LogFailureHandler = std::function<void(const std::string& reason)>;

}  // namespace scoria
