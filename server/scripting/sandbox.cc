// Stock Lua has no read-only tables, and some of its C functions trust their arguments too far. So a script sees sealed
// views of the real tables, and those functions are wrapped in guards.
#include "server/scripting/sandbox.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <lua.hpp>

#include "server/scripting/interpreter.h"
#include "storage/random.h"

extern "C" int luaopen_bit(lua_State* lua);
extern "C" int luaopen_cjson(lua_State* lua);

namespace scoria {
namespace {

constexpr const char* kRealGlobals = "scoria.globals";
constexpr const char* kSealMark = "__sealed";
constexpr int64_t kMaxUnpackedValues = 8000;
constexpr int kMaxPatternNesting = 200;  // The matcher recurses for each, on the C stack.
constexpr double kMatchStepsPerUnit = 4000;
constexpr int kMaxJsonDepth = 1000;
constexpr size_t kJsonBytesPerUnit = 256;

// ---- Guards. Each checks its arguments, and then runs the function that it stands in for. ----

// Replaces a function of the table on top of the stack. The guard gets the original's upvalue, if it has one, so that
// it can call the original as plain C, and errors still name the script's line.
void Guard(lua_State* lua, const char* name, lua_CFunction guard) {
  lua_getfield(lua, -1, name);
  if (lua_getupvalue(lua, -1, 1) == nullptr) lua_pushnil(lua);
  lua_insert(lua, -2);
  lua_pushcclosure(lua, guard, 2);
  lua_setfield(lua, -2, name);
}

int Original(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(2))(lua); }

int RefuseWrite(lua_State* lua) { return luaL_error(lua, "Attempt to modify a readonly table"); }

int UnlessSealed(lua_State* lua) {
  if (luaL_getmetafield(lua, 1, kSealMark) == 0) return Original(lua);
  lua_pushliteral(lua, "Attempt to modify a readonly table");
  return lua_error(lua);
}

// Iterating over a sealed view shows the table behind it. The iterator keeps that table in an upvalue, out of reach.
int Pairs(lua_State* lua) {
  if (luaL_getmetafield(lua, 1, kSealMark) == 0) return Original(lua);
  const lua_CFunction next = [](lua_State* inner) {
    lua_settop(inner, 2);
    return lua_next(inner, lua_upvalueindex(1)) != 0 ? 2 : 0;
  };
  luaL_getmetafield(lua, 1, "__index");
  lua_pushcclosure(lua, next, 1);
  return 1;
}

int Tainting(lua_State* lua) {
  Interpreter::Of(lua).Taint();
  return Original(lua);
}

// As in Redis, the error of a failed redis.call is caught as a string.
int ProtectedCall(lua_State* lua) {
  const int results = Original(lua);
  if (lua_toboolean(lua, 1) != 0 || !lua_istable(lua, -1)) return results;
  lua_pushliteral(lua, "err");
  lua_rawget(lua, -2);
  lua_isstring(lua, -1) != 0 ? lua_replace(lua, -2) : lua_pop(lua, 1);
  return results;
}

// The original's count of results can overflow (CVE-2025-46817).
int Unpack(lua_State* lua) {
  const int64_t first = luaL_optint(lua, 2, 1);
  if (!lua_isnoneornil(lua, 3) && luaL_checkint(lua, 3) - first >= kMaxUnpackedValues) {
    return luaL_error(lua, "too many results to unpack");
  }
  return Original(lua);
}

// The original negates the width (CVE-2024-31449).
int ToHex(lua_State* lua) {
  if (lua_isnumber(lua, 2) != 0) {
    const double width = lua_tonumber(lua, 2);
    lua_pushnumber(lua, std::isnan(width) ? 8 : std::clamp(width, -8.0, 8.0));
    lua_replace(lua, 2);
  }
  return Original(lua);
}

// Matching backtracks and cannot be interrupted, so it is charged for its worst case.
int Matching(lua_State* lua) {
  const std::string_view pattern = ToBytes(lua, 2);
  const auto count = [&](std::string_view symbols) {
    return std::ranges::count_if(pattern, [&](char c) { return symbols.find(c) != std::string_view::npos; });
  };
  if (count("*+-?(") > kMaxPatternNesting) return luaL_error(lua, "pattern too complex");
  const double steps = std::pow(ToBytes(lua, 1).size() + 1.0, count("*+-") + 1.0) * std::exp2(count("?"));
  Interpreter::Of(lua).Charge(static_cast<uint64_t>(std::min(steps / kMatchStepsPerUnit, 1e9)));
  return Original(lua);
}

int Find(lua_State* lua) {
  if (lua_toboolean(lua, 4) == 0) return Matching(lua);
  Interpreter::Of(lua).Charge(
      static_cast<uint64_t>(ToBytes(lua, 1).size() * ToBytes(lua, 2).size() / kMatchStepsPerUnit));
  return Original(lua);
}

int Repeat(lua_State* lua) {
  if (ToBytes(lua, 1).empty()) {  // The original would count to n all the same.
    luaL_checknumber(lua, 2);
    lua_settop(lua, 1);
    return 1;
  }
  return Original(lua);
}

int Sort(lua_State* lua) {
  if (lua_istable(lua, 1)) Interpreter::Of(lua).Charge(lua_objlen(lua, 1) / 4);
  return UnlessSealed(lua);
}

// An insertion moves every element after its position, and a position far below 1 has billions after it.
int Insert(lua_State* lua) {
  if (lua_gettop(lua) == 3 && luaL_checkint(lua, 2) < 0)
    Interpreter::Of(lua).Charge(-int64_t{luaL_checkint(lua, 2)} / 64);
  return UnlessSealed(lua);
}

// Takes the size of the value on top of the stack from `budget`, counting a table each time that it appears.
void MeasureJson(lua_State* lua, int depth, int64_t& budget) {
  budget -= 8 + (lua_type(lua, -1) == LUA_TSTRING ? lua_objlen(lua, -1) : 0);
  if (budget < 0) luaL_error(lua, "the JSON would be larger than maxmemory allows a script");
  if (!lua_istable(lua, -1)) return;
  if (depth > kMaxJsonDepth) luaL_error(lua, "Cannot serialise, excessive nesting (%d)", depth);
  Interpreter::Of(lua).Charge(1);
  luaL_checkstack(lua, 3, "too deeply nested");
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) {
    if (lua_type(lua, -2) == LUA_TSTRING) budget -= static_cast<int64_t>(lua_objlen(lua, -2));
    MeasureJson(lua, depth + 1, budget);
  }
}

// cjson builds its output outside Lua's allocator, in a buffer whose size is an int (CVE-2022-24834). Escaping can make
// a string six times as long.
int64_t MaxJsonBytes(lua_State* lua) { return std::min<uint64_t>(Interpreter::Of(lua).max_bytes(), INT32_MAX / 16); }

int EncodeJson(lua_State* lua) {
  int64_t budget = MaxJsonBytes(lua);
  if (lua_gettop(lua) == 1) MeasureJson(lua, 1, budget);
  Interpreter::Of(lua).Charge((MaxJsonBytes(lua) - budget) / kJsonBytesPerUnit);
  if (MaxJsonBytes(lua) - budget > (1 << 20)) Interpreter::Of(lua).Taint();  // It keeps the buffer.
  return Original(lua);
}

int DecodeJson(lua_State* lua) {
  const size_t size = ToBytes(lua, 1).size();
  if (static_cast<int64_t>(size) > MaxJsonBytes(lua))
    return luaL_error(lua, "the JSON is larger than maxmemory allows a script");
  Interpreter::Of(lua).Charge(size / kJsonBytesPerUnit);
  return Original(lua);
}

// cjson recurses on the C stack.
int LimitingDepth(lua_State* lua) {
  luaL_argcheck(lua, luaL_optnumber(lua, 1, 1) <= kMaxJsonDepth, 1, "expected an integer of at most 1000");
  return Tainting(lua);
}

int NewJson(lua_State* lua);

void GuardJson(lua_State* lua) {
  Guard(lua, "encode", EncodeJson);
  Guard(lua, "decode", DecodeJson);
  Guard(lua, "new", NewJson);
  for (const char* name : {"encode_max_depth", "decode_max_depth"}) Guard(lua, name, LimitingDepth);
  for (const char* name : {"encode_sparse_array", "encode_number_precision", "encode_keep_buffer",
                           "encode_invalid_numbers", "decode_invalid_numbers"}) {
    Guard(lua, name, Tainting);
  }
}

int NewJson(lua_State* lua) {
  Original(lua);
  GuardJson(lua);
  return 1;
}

// ---- Replacements ----

int LoadString(lua_State* lua) {
  const std::string_view source = ToBytes(lua, 1);
  if (Compile(lua, source, luaL_optstring(lua, 2, source.data()))) return 1;
  lua_pushnil(lua);
  lua_insert(lua, -2);
  return 2;
}

int Load(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  const std::string name = luaL_optstring(lua, 2, "=(load)");
  lua_settop(lua, 1);
  lua_pushliteral(lua, "");
  while (lua_pushvalue(lua, 1), lua_call(lua, 0, 1), !lua_isnil(lua, -1) && !ToBytes(lua, -1).empty())
    lua_concat(lua, 2);
  lua_pop(lua, 1);
  lua_remove(lua, 1);
  PushBytes(lua, name);
  return LoadString(lua);
}

// The originals share one generator among all threads. This one is the same as Redis's, for the same seed.
using RandomState = std::array<unsigned short, 3>;

RandomState& RandomStateOf(lua_State* lua) {
  return *static_cast<RandomState*>(lua_touserdata(lua, lua_upvalueindex(1)));
}

RandomState Seeded(uint32_t seed) {
  return {0x330e, static_cast<unsigned short>(seed), static_cast<unsigned short>(seed >> 16)};
}

int Random(lua_State* lua) {
  const int arguments = lua_gettop(lua);
  if (arguments > 2) return luaL_error(lua, "wrong number of arguments");
  const double fraction = static_cast<double>(nrand48(RandomStateOf(lua).data()) % INT32_MAX) / INT32_MAX;
  const double low = arguments == 2 ? luaL_checkint(lua, 1) : 1;
  const double high = arguments > 0 ? luaL_checkint(lua, arguments) : 1;
  luaL_argcheck(lua, low <= high, arguments, "interval is empty");
  lua_pushnumber(lua, arguments == 0 ? fraction : std::floor(fraction * (high - low + 1)) + low);
  return 1;
}

int RandomSeed(lua_State* lua) {
  RandomStateOf(lua) = Seeded(luaL_checkint(lua, 1));
  return 0;
}

int MissingGlobal(lua_State* lua) {
  return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'", luaL_optstring(lua, 2, "?"));
}

// ---- The libraries. Each of these gets its table on top of the stack. ----

void SetFunction(lua_State* lua, const char* name, lua_CFunction function) {
  lua_pushcfunction(lua, function);
  lua_setfield(lua, -2, name);
}

void Remove(lua_State* lua, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    lua_pushnil(lua);
    lua_setfield(lua, -2, name);
  }
}

void AdjustBase(lua_State* lua) {
  Remove(lua, {"dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy"});
  SetFunction(lua, "load", Load);
  SetFunction(lua, "loadstring", LoadString);
  Guard(lua, "rawset", UnlessSealed);
  Guard(lua, "setmetatable", UnlessSealed);
  Guard(lua, "pairs", Pairs);
  Guard(lua, "pcall", ProtectedCall);
  Guard(lua, "unpack", Unpack);
  Guard(lua, "collectgarbage", Tainting);
}

void AdjustString(lua_State* lua) {
  for (const char* name : {"match", "gmatch", "gfind", "gsub"}) Guard(lua, name, Matching);
  Guard(lua, "find", Find);
  Guard(lua, "rep", Repeat);
}

void AdjustTable(lua_State* lua) {
  Guard(lua, "insert", Insert);
  Guard(lua, "sort", Sort);
}

void AdjustMath(lua_State* lua) {
  new (lua_newuserdata(lua, sizeof(RandomState))) RandomState(Seeded(static_cast<uint32_t>(RandomU64())));
  lua_pushvalue(lua, -1);
  lua_pushcclosure(lua, Random, 1);
  lua_setfield(lua, -3, "random");
  lua_pushcclosure(lua, RandomSeed, 1);
  lua_setfield(lua, -2, "randomseed");
}

void AdjustOs(lua_State* lua) {
  lua_createtable(lua, 0, 1);
  lua_getfield(lua, -2, "clock");
  lua_setfield(lua, -2, "clock");
  lua_remove(lua, -2);
}

struct Library {
  const char* name;
  lua_CFunction open;
  void (*adjust)(lua_State*) = [](lua_State* /*lua*/) {};
};

void Open(lua_State* lua, const Library& library) {
  lua_pushcfunction(lua, library.open);
  lua_pushstring(lua, library.name);
  lua_call(lua, 1, 1);
  library.adjust(lua);
  Seal(lua);
  lua_setglobal(lua, library.name);
}

}  // namespace

void Seal(lua_State* lua) {
  lua_newtable(lua);
  lua_createtable(lua, 0, 4);
  lua_pushvalue(lua, -3);
  lua_setfield(lua, -2, "__index");
  SetFunction(lua, "__newindex", RefuseWrite);
  lua_pushboolean(lua, 1);
  lua_setfield(lua, -2, kSealMark);
  lua_pushboolean(lua, 0);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);
  lua_remove(lua, -2);
}

void SetSealedGlobal(lua_State* lua, const char* name) {
  lua_getfield(lua, LUA_REGISTRYINDEX, kRealGlobals);
  lua_insert(lua, -2);
  lua_setfield(lua, -2, name);
  lua_pop(lua, 1);
}

int OpenSandbox(lua_State* lua) {
  const lua_CFunction open_coroutine = [](lua_State* inner) {
    lua_getglobal(inner, LUA_COLIBNAME);  // The base library made it.
    return 1;
  };
  const Library libraries[] = {
      {"_G", [](lua_State* inner) { return luaopen_base(inner), lua_pushvalue(inner, LUA_GLOBALSINDEX), 1; },
       AdjustBase},
      {LUA_COLIBNAME, open_coroutine},
      {LUA_STRLIBNAME, luaopen_string, AdjustString},
      {LUA_TABLIBNAME, luaopen_table, AdjustTable},
      {LUA_MATHLIBNAME, luaopen_math, AdjustMath},
      {LUA_OSLIBNAME, luaopen_os, AdjustOs},
      {"bit", luaopen_bit, [](lua_State* inner) { Guard(inner, "tohex", ToHex); }},
      {"cjson", luaopen_cjson, GuardJson},
      {"cmsgpack", OpenMessagePack},
      {"struct", OpenStruct},
      {"redis", OpenRedisApi},
  };
  for (const Library& library : libraries) Open(lua, library);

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
  return 0;
}

}  // namespace scoria
