// The libraries that a script may use. Each function pushes its library's table.
#pragma once

#include <string>

struct lua_State;

namespace scoria {

// stock_libraries.cc
int OpenBase(lua_State* lua);  // Its table is the globals.
int OpenBit(lua_State* lua);
int OpenCoroutine(lua_State* lua);  // After OpenBase.
int OpenMath(lua_State* lua);
int OpenOs(lua_State* lua);
int OpenString(lua_State* lua);
int OpenTable(lua_State* lua);
void SeedRandom(lua_State* lua, int seed);  // As math.randomseed does.

// Each has a file of its own.
int OpenJson(lua_State* lua);
int OpenMessagePack(lua_State* lua);
int OpenRedisApi(lua_State* lua);
int OpenStruct(lua_State* lua);

// Lua code that gives another interpreter's `cjson` the settings of this one's.
std::string DescribeJsonSettings(lua_State* lua);

}  // namespace scoria
