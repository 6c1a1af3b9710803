#pragma once

struct lua_State;

namespace scoria {

// A lua_CFunction that opens the libraries a script may use, and seals them and the globals against change.
int OpenSandbox(lua_State* lua);

// Pops a value, and makes it a global in spite of the seal.
void SetSealedGlobal(lua_State* lua, const char* name);

// Replaces the table on top of the stack with a view of it that cannot be written to.
void Seal(lua_State* lua);

// Each pushes its library's table.
int OpenMessagePack(lua_State* lua);
int OpenStruct(lua_State* lua);
int OpenRedisApi(lua_State* lua);

}  // namespace scoria
