// Stock Lua has no read-only tables, so a script sees sealed views of the globals and the libraries.
#include "server/scripting/sandbox.h"

#include <lua.hpp>

#include "server/scripting/interpreter.h"
#include "server/scripting/libraries.h"

namespace scoria {
namespace {

constexpr const char* kRealGlobals = "scoria.globals";
constexpr const char* kSealMark = "__sealed";

constexpr luaL_Reg kLibraries[] = {
    {"_G", OpenBase},       {"coroutine", OpenCoroutine}, {"string", OpenString},
    {"table", OpenTable},   {"math", OpenMath},           {"os", OpenOs},
    {"bit", OpenBit},       {"cjson", OpenJson},          {"cmsgpack", OpenMessagePack},
    {"struct", OpenStruct},
};

int RefuseWrite(lua_State* lua) { return luaL_error(lua, "Attempt to modify a readonly table"); }

int MissingGlobal(lua_State* lua) {
  return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'", luaL_optstring(lua, 2, "?"));
}

}  // namespace

void Seal(lua_State* lua) {
  lua_newtable(lua);
  lua_createtable(lua, 0, 4);
  lua_pushvalue(lua, -3);
  lua_setfield(lua, -2, "__index");
  SetFunction(lua, "__newindex", RefuseWrite);
  lua_pushlightuserdata(lua, &Interpreter::Of(lua));  // Which no script can forge.
  lua_setfield(lua, -2, kSealMark);
  lua_pushboolean(lua, 0);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);
  lua_remove(lua, -2);
}

bool IsSealed(lua_State* lua, int index) {
  if (luaL_getmetafield(lua, index, kSealMark) == 0) return false;
  const bool sealed = lua_touserdata(lua, -1) == &Interpreter::Of(lua);
  lua_pop(lua, 1);
  return sealed;
}

void SetSealedGlobal(lua_State* lua, const char* name) {
  lua_getfield(lua, LUA_REGISTRYINDEX, kRealGlobals);
  lua_insert(lua, -2);
  lua_setfield(lua, -2, name);
  lua_pop(lua, 1);
}

void SetRedisGlobal(lua_State* lua) {
  lua_pushvalue(lua, -1);
  SetSealedGlobal(lua, "redis");
  SetSealedGlobal(lua, "server");
}

int OpenSandbox(lua_State* lua) {
  for (const auto& [name, open] : kLibraries) {
    lua_pushcfunction(lua, open);
    lua_call(lua, 0, 1);
    Seal(lua);
    lua_setglobal(lua, name);
  }

  // The metatable of strings leads to the real string library.
  lua_pushliteral(lua, "");
  lua_getmetatable(lua, -1);
  lua_newtable(lua);
  lua_getglobal(lua, LUA_STRLIBNAME);
  lua_setfield(lua, -2, "__index");
  Seal(lua);
  lua_setfield(lua, -2, "__metatable");

  lua_getglobal(lua, "_G");
  lua_pushvalue(lua, LUA_GLOBALSINDEX);
  lua_newtable(lua);
  SetFunction(lua, "__index", MissingGlobal);
  lua_setmetatable(lua, -2);
  lua_setfield(lua, LUA_REGISTRYINDEX, kRealGlobals);
  lua_replace(lua, LUA_GLOBALSINDEX);

  OpenRedisApi(lua);
  Seal(lua);
  SetRedisGlobal(lua);
  return 0;
}

}  // namespace scoria
