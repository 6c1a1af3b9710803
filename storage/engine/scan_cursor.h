#pragma once

#include <cstdint>

#include "storage/rocks/disk_cursor.h"

namespace scoria {

// The size of every cursor of SCAN and its kin. That keeps it below 10^14: Lua's tostring and cjson round a number to
// 14 digits, and a scan that went on from a rounded cursor would silently skip members.
inline constexpr int kCursorBits = 46;

// A page of `count` rows ends early once it has stepped over this many tombstones, and may well be empty.
constexpr uint64_t MaxSkipsForPage(uint64_t count) { return count > UINT32_MAX ? kAnySkips : 4096 + 16 * count; }

}  // namespace scoria
