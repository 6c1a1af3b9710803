#pragma once

struct lua_State;

namespace scoria {

// A lua_CFunction that opens the libraries a script may use, and seals them and the globals against change.
int OpenSandbox(lua_State* lua);

// Pops a value, and makes it a global in spite of the seal.
void SetSealedGlobal(lua_State* lua, const char* name);
// The same for `redis`, which Valkey's scripts call `server`.
void SetRedisGlobal(lua_State* lua);

// Replaces the table on top of the stack with a view of it that cannot be written to. The table is the `__index`
// of the view's hidden metatable.
void Seal(lua_State* lua);
bool IsSealed(lua_State* lua, int index);

}  // namespace scoria
