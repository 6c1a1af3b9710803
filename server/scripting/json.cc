// The `cjson` library: the stock one, within a script's limits.
#include <algorithm>

#include "server/scripting/guard.h"
#include "server/scripting/json_arrays.h"
#include "server/scripting/libraries.h"

extern "C" int luaopen_cjson(lua_State* lua);

namespace scoria {
namespace {

constexpr const char* kMarksArrays = "decode_array_with_array_mt";
constexpr int kMaxJsonDepth = 1000;
constexpr size_t kJsonBytesPerUnit = 256;

// Takes the size of the value on top of the stack from `budget`, counting a table each time that it appears.
// Returns whether it has a table that is marked as an array.
bool MeasureJson(lua_State* lua, int depth, int64_t& budget) {
  budget -= 8 + (lua_type(lua, -1) == LUA_TSTRING ? lua_objlen(lua, -1) : 0);
  if (budget < 0) luaL_error(lua, "the JSON would be larger than maxmemory allows a script");
  if (!lua_istable(lua, -1)) return false;
  if (depth > kMaxJsonDepth) luaL_error(lua, "Cannot serialise, excessive nesting (%d)", depth);
  Interpreter::Of(lua).Charge(1);
  luaL_checkstack(lua, 3, "too deeply nested");
  bool has_mark = IsMarkedArray(lua);
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) {
    if (lua_type(lua, -2) == LUA_TSTRING) budget -= static_cast<int64_t>(lua_objlen(lua, -2));
    has_mark |= MeasureJson(lua, depth + 1, budget);
  }
  return has_mark;
}

// cjson builds its output outside Lua's allocator, in a buffer whose size is an int (CVE-2022-24834). Escaping can make
// a string six times as long.
int64_t MaxJsonBytes(lua_State* lua) { return std::min<uint64_t>(Interpreter::Of(lua).max_bytes(), INT32_MAX / 16); }

int EncodeJson(lua_State* lua) {
  int64_t budget = MaxJsonBytes(lua);
  const bool has_mark = lua_gettop(lua) == 1 && MeasureJson(lua, 1, budget);
  Interpreter::Of(lua).Charge((MaxJsonBytes(lua) - budget) / kJsonBytesPerUnit);
  if (MaxJsonBytes(lua) - budget > (1 << 20)) Interpreter::Of(lua).Taint();  // It keeps the buffer.
  if (!has_mark) return Original(lua);
  const EmptyArrays arrays;
  arrays.FillInValue(lua);
  Original(lua);
  PushBytes(lua, arrays.EmptyText(ToBytes(lua, -1)));
  return 1;
}

// Each cjson keeps its settings in a userdata, the first upvalue of its functions. Ours is in that one's environment.
bool MarksArrays(lua_State* lua) {
  lua_getfenv(lua, lua_upvalueindex(1));
  lua_getfield(lua, -1, kMarksArrays);
  const bool marks = lua_toboolean(lua, -1) != 0;
  lua_pop(lua, 2);
  return marks;
}

int SetMarksArrays(lua_State* lua) {
  static constexpr const char* kChoices[] = {"off", "on", nullptr};
  luaL_argcheck(lua, lua_gettop(lua) <= 1, 2, "found too many arguments");
  if (!lua_isnoneornil(lua, 1)) {
    Interpreter::Of(lua).Taint();
    lua_getfenv(lua, lua_upvalueindex(1));
    lua_pushboolean(lua, lua_isboolean(lua, 1) ? lua_toboolean(lua, 1) : luaL_checkoption(lua, 1, nullptr, kChoices));
    lua_setfield(lua, -2, kMarksArrays);
  }
  lua_pushboolean(lua, MarksArrays(lua));
  return 1;
}

int Decode(lua_State* lua) {
  const size_t size = ToBytes(lua, 1).size();
  if (static_cast<int64_t>(size) > MaxJsonBytes(lua))
    return luaL_error(lua, "the JSON is larger than maxmemory allows a script");
  return Interpreter::Of(lua).Prepaid(size / kJsonBytesPerUnit, [&] { return Original(lua); });
}

int DecodeJson(lua_State* lua) {
  Decode(lua);  // The text as it was given comes first, so that an error names the right place.
  if (!MarksArrays(lua)) return 1;
  const EmptyArrays arrays;
  if (const std::string filled = arrays.FillInText(ToBytes(lua, 1)); filled.size() > lua_objlen(lua, 1)) {
    lua_settop(lua, 0);
    PushBytes(lua, filled);
    Decode(lua);
  }
  arrays.MarkAndEmptyValue(lua);
  return 1;
}

// cjson recurses on the C stack.
int LimitingDepth(lua_State* lua) {
  luaL_argcheck(lua, luaL_optnumber(lua, 1, 1) <= kMaxJsonDepth, 1, "expected an integer of at most 1000");
  return Tainting(lua);
}

int NewJson(lua_State* lua);

void AddArraySetting(lua_State* lua) {
  lua_getfield(lua, -1, "decode");
  lua_getupvalue(lua, -1, 1);
  lua_newtable(lua);
  lua_setfenv(lua, -2);
  lua_pushcclosure(lua, SetMarksArrays, 1);
  lua_setfield(lua, -3, kMarksArrays);
  lua_pop(lua, 1);
}

void GuardJson(lua_State* lua) {
  AddArraySetting(lua);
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

}  // namespace

int OpenJson(lua_State* lua) {
  OpenStock(lua, luaopen_cjson);
  GuardJson(lua);
  return 1;
}

}  // namespace scoria
