// Lua's own libraries and `bit`, less what a script must not have.
#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "base/random.h"
#include "server/scripting/guard.h"
#include "server/scripting/libraries.h"
#include "server/scripting/sandbox.h"

extern "C" int luaopen_bit(lua_State* lua);

namespace scoria {
namespace {

constexpr int64_t kMaxUnpackedValues = 8000;
constexpr size_t kMaxPatternNesting = 2000;  // The matcher recurses for each, on the C stack.
constexpr double kMatchStepsPerUnit = 4000;
constexpr int64_t kMovesPerUnit = 64;

// ---- Guards ----

int UnlessSealed(lua_State* lua) {
  if (!IsSealed(lua, 1)) return Original(lua);
  lua_pushliteral(lua, "Attempt to modify a readonly table");
  return lua_error(lua);
}

// Iterating over a sealed view shows the table behind it. The iterator keeps that table in an upvalue, out of reach.
int Pairs(lua_State* lua) {
  if (!IsSealed(lua, 1)) return Original(lua);
  const lua_CFunction next = [](lua_State* inner) {
    lua_settop(inner, 2);
    return lua_next(inner, lua_upvalueindex(1)) != 0 ? 2 : 0;
  };
  luaL_getmetafield(lua, 1, "__index");
  lua_pushcclosure(lua, next, 1);
  return 1;
}

// For `next` and `rawget`, which only read, and show nothing of the table but its contents.
int BehindSeal(lua_State* lua) {
  if (IsSealed(lua, 1)) {
    luaL_getmetafield(lua, 1, "__index");
    lua_replace(lua, 1);
  }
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
  luaL_checktype(lua, 1, LUA_TTABLE);
  const int64_t first = luaL_optint(lua, 2, 1);
  const int64_t last = luaL_optint(lua, 3, static_cast<int>(lua_objlen(lua, 1)));
  return last - first >= kMaxUnpackedValues ? luaL_error(lua, "too many results to unpack") : Original(lua);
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

// The pattern without its escapes and sets, within which a symbol stands for itself.
std::string OperatorsIn(std::string_view pattern) {
  std::string operators;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%') {
      at += pattern.substr(at).starts_with("%b") ? 3 : 1;
    } else if (pattern[at] == '[') {
      at += pattern.substr(at).starts_with("[^") ? 2 : 1;
      do at += at < pattern.size() && pattern[at] == '%' ? 2 : 1;  // The first may be a bracket.
      while (at < pattern.size() && pattern[at] != ']');
    } else if (std::string_view("*+-?()").find(pattern[at]) != std::string_view::npos) {
      operators += pattern[at];
    }
  }
  return operators;
}

// Matching backtracks and cannot be interrupted, so it is charged for its worst case.
int Matching(lua_State* lua) {
  const std::string operators = OperatorsIn(ToBytes(lua, 2));
  const auto count = [&](std::string_view symbols) {
    return std::ranges::count_if(operators, [&](char c) { return symbols.find(c) != std::string_view::npos; });
  };
  if (operators.size() > kMaxPatternNesting) return luaL_error(lua, "pattern too complex");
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

int Sort(lua_State* lua) {
  if (lua_istable(lua, 1)) Interpreter::Of(lua).Charge(lua_objlen(lua, 1) / 4);
  return UnlessSealed(lua);
}

// Charges for a walk from `position` to the end of the first argument. That can be billions of steps even in a small
// table, since a position may be far below 1, and the length of a table with holes may be any of its borders. Nothing
// can interrupt the walk, so one that is longer than any real table is refused.
void ChargeFrom(lua_State* lua, int64_t position) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const int64_t steps = static_cast<int64_t>(lua_objlen(lua, 1)) - position;
  luaL_argcheck(lua, std::cmp_less_equal(steps, Interpreter::Of(lua).max_bytes() / sizeof(lua_Number)), 2,
                "position out of bounds");
  if (steps >= kMovesPerUnit) Interpreter::Of(lua).Charge(steps / kMovesPerUnit);
}

int Insert(lua_State* lua) {
  if (lua_gettop(lua) == 3) ChargeFrom(lua, luaL_checkint(lua, 2));
  return UnlessSealed(lua);
}

int RemoveElement(lua_State* lua) {
  if (!lua_isnoneornil(lua, 2)) ChargeFrom(lua, luaL_checkint(lua, 2));
  return Original(lua);
}

int ForEachIndex(lua_State* lua) {
  ChargeFrom(lua, 1);
  return Original(lua);
}

// ---- Replacements ----

// The original joins ever longer pieces, which makes several times the result in garbage.
int Repeat(lua_State* lua) {
  const std::string_view piece = ToBytes(lua, 1);
  const size_t size = piece.size() * std::max(luaL_checkint(lua, 2), 0);
  char* const bytes = static_cast<char*>(lua_newuserdata(lua, size));
  for (size_t at = 0; at < size; at += piece.size()) piece.copy(bytes + at, piece.size());
  PushBytes(lua, {bytes, size});
  return 1;
}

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

// The originals share one generator among all threads. This one is POSIX's rand48, as Redis's is.
using RandomState = std::linear_congruential_engine<uint64_t, 0x5deece66d, 0xb, uint64_t{1} << 48>;

RandomState& RandomStateOf(lua_State* lua) {
  return *static_cast<RandomState*>(lua_touserdata(lua, lua_upvalueindex(1)));
}

RandomState Seeded(uint32_t seed) { return RandomState(uint64_t{seed} << 16 | 0x330e); }

int Random(lua_State* lua) {
  const int arguments = lua_gettop(lua);
  if (arguments > 2) return luaL_error(lua, "wrong number of arguments");
  const double fraction = static_cast<double>((RandomStateOf(lua)() >> 17) % INT32_MAX) / INT32_MAX;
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

void Remove(lua_State* lua, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    lua_pushnil(lua);
    lua_setfield(lua, -2, name);
  }
}

}  // namespace

int OpenBase(lua_State* lua) {
  OpenStock(lua, luaopen_base);
  lua_pushvalue(lua, LUA_GLOBALSINDEX);
  Remove(lua, {"dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy"});
  SetFunction(lua, "load", Load);
  SetFunction(lua, "loadstring", LoadString);
  Guard(lua, "rawset", UnlessSealed);
  Guard(lua, "setmetatable", UnlessSealed);
  Guard(lua, "pairs", Pairs);
  for (const char* name : {"next", "rawget"}) Guard(lua, name, BehindSeal);
  Guard(lua, "pcall", ProtectedCall);
  Guard(lua, "unpack", Unpack);
  Guard(lua, "collectgarbage", Tainting);
  return 1;
}

int OpenString(lua_State* lua) {
  OpenStock(lua, luaopen_string);
  for (const char* name : {"match", "gmatch", "gfind", "gsub"}) Guard(lua, name, Matching);
  Guard(lua, "find", Find);
  SetFunction(lua, "rep", Repeat);
  return 1;
}

int OpenTable(lua_State* lua) {
  OpenStock(lua, luaopen_table);
  Guard(lua, "insert", Insert);
  Guard(lua, "remove", RemoveElement);
  Guard(lua, "foreachi", ForEachIndex);
  Guard(lua, "sort", Sort);
  return 1;
}

int OpenMath(lua_State* lua) {
  OpenStock(lua, luaopen_math);
  new (lua_newuserdata(lua, sizeof(RandomState))) RandomState(Seeded(static_cast<uint32_t>(RandomU64())));
  lua_pushvalue(lua, -1);
  lua_pushcclosure(lua, Random, 1);
  lua_setfield(lua, -3, "random");
  lua_pushcclosure(lua, RandomSeed, 1);
  lua_setfield(lua, -2, "randomseed");
  return 1;
}

void SeedRandom(lua_State* lua, int seed) {
  lua_getglobal(lua, LUA_MATHLIBNAME);
  lua_getfield(lua, -1, "randomseed");
  lua_pushinteger(lua, seed);
  lua_call(lua, 1, 0);
  lua_pop(lua, 1);
}

int OpenOs(lua_State* lua) {
  OpenStock(lua, luaopen_os);
  lua_createtable(lua, 0, 1);
  lua_getfield(lua, -2, "clock");
  lua_setfield(lua, -2, "clock");
  lua_remove(lua, -2);
  return 1;
}

int OpenCoroutine(lua_State* lua) {
  lua_getglobal(lua, LUA_COLIBNAME);
  return 1;
}

int OpenBit(lua_State* lua) {
  OpenStock(lua, luaopen_bit);
  Guard(lua, "tohex", ToHex);
  return 1;
}

}  // namespace scoria
