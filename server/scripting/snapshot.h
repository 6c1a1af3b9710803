// A copy of what a function can change: the upvalues and tables that it can reach. With it, a call that is dropped can
// be undone, and so run again. Each interpreter has room for one, in its registry.
#pragma once

struct lua_State;

namespace scoria {

// Adds what the function on top of the stack can reach, unless that is in the snapshot already. Returns false if it is
// too much to copy for every call, or holds a coroutine, which cannot be copied.
[[nodiscard]] bool AddToSnapshot(lua_State* lua);
// Puts everything back as it was when it was added.
void RestoreSnapshot(lua_State* lua);
void ClearSnapshot(lua_State* lua);

}  // namespace scoria
