#pragma once

namespace scoria {

// When the log is synced. Under each, a write is in the log before its reply is sent.
enum class SyncPolicy { kAlways, kEverySecond, kNever };

}  // namespace scoria
