// Some C functions of stock libraries trust their arguments too far. A guard checks the arguments, and then runs the
// function that it stands in for.
#pragma once

#include <lua.hpp>

#include "server/scripting/interpreter.h"

namespace scoria {

// Pushes a library's table. Lua's manual has its opener called through Lua, never directly.
inline void OpenStock(lua_State* lua, lua_CFunction open) {
  lua_pushcfunction(lua, open);
  lua_call(lua, 0, 1);
}

// Replaces a function of the table on top of the stack. The guard gets the original's upvalue, if it has one, so that
// it can call the original as plain C, and errors still name the script's line.
inline void Guard(lua_State* lua, const char* name, lua_CFunction guard) {
  lua_getfield(lua, -1, name);
  if (lua_getupvalue(lua, -1, 1) == nullptr) lua_pushnil(lua);
  lua_insert(lua, -2);
  lua_pushcclosure(lua, guard, 2);
  lua_setfield(lua, -2, name);
}

inline int Original(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(2))(lua); }

// The guard of a function that changes what later scripts would see.
inline int Tainting(lua_State* lua) {
  Interpreter::Of(lua).Taint();
  return Original(lua);
}

}  // namespace scoria
