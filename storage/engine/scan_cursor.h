#pragma once

namespace scoria {

// The size of every cursor of SCAN and its kin. That keeps it below 10^14: Lua's tostring and cjson round a number to
// 14 digits, and a scan that went on from a rounded cursor would silently skip members.
inline constexpr int kCursorBits = 46;

}  // namespace scoria
