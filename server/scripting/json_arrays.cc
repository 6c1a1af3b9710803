#include "server/scripting/json_arrays.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <lua.hpp>

#include "base/random.h"
#include "server/scripting/interpreter.h"

namespace scoria {
namespace {

constexpr const char* kMark = "__is_cjson_array";

}  // namespace

bool IsMarkedArray(lua_State* lua) {
  if (luaL_getmetafield(lua, -1, kMark) == 0) return false;
  const bool marked = lua_toboolean(lua, -1) != 0;
  lua_pop(lua, 1);
  return marked;
}

EmptyArrays::EmptyArrays() : placeholder_(fmt::format("{:016x}", RandomU64())) {}

std::string EmptyArrays::FillInText(std::string_view valid_json) const {
  std::string filled;
  bool in_string = false;
  bool escaped = false;
  char previous = 0;  // But for white space.
  for (const char c : valid_json) {
    if (!in_string && c == ']' && previous == '[') filled += '"' + placeholder_ + '"';
    filled += c;
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
    if (std::string_view(" \t\r\n").find(c) == std::string_view::npos) previous = c;
  }
  return filled;
}

void EmptyArrays::MarkAndEmptyValue(lua_State* lua) const {
  lua_newtable(lua);
  lua_pushboolean(lua, 1);
  lua_setfield(lua, -2, kMark);
  lua_pushvalue(lua, -2);
  MarkWith(lua, lua_gettop(lua) - 1);
  lua_pop(lua, 2);
}

// An object's keys are strings, so a table with a first element is an array.
void EmptyArrays::MarkWith(lua_State* lua, int metatable) const {
  if (!lua_istable(lua, -1)) return;
  luaL_checkstack(lua, 3, "too deeply nested");
  for (lua_pushnil(lua); lua_next(lua, -2) != 0; lua_pop(lua, 1)) MarkWith(lua, metatable);
  lua_rawgeti(lua, -1, 1);
  const bool is_array = !lua_isnil(lua, -1);
  const bool is_empty = lua_type(lua, -1) == LUA_TSTRING && ToBytes(lua, -1) == placeholder_;
  lua_pop(lua, 1);
  if (is_empty) {
    lua_pushnil(lua);
    lua_rawseti(lua, -2, 1);
  }
  if (is_array) {
    lua_pushvalue(lua, metatable);
    lua_setmetatable(lua, -2);
  }
}

void EmptyArrays::FillInValue(lua_State* lua) const {
  if (!lua_istable(lua, -1)) return;
  luaL_checkstack(lua, 5, "too deeply nested");
  const int original = lua_gettop(lua);
  const bool is_array = IsMarkedArray(lua);
  const size_t length = lua_objlen(lua, original);
  lua_newtable(lua);
  for (lua_pushnil(lua); lua_next(lua, original) != 0; lua_pop(lua, 1)) {
    const double index = lua_type(lua, -2) == LUA_TNUMBER ? lua_tonumber(lua, -2) : 0;
    if (is_array && (index < 1 || index > static_cast<double>(length))) continue;
    lua_pushvalue(lua, -2);
    lua_pushvalue(lua, -2);
    FillInValue(lua);
    lua_rawset(lua, original + 1);
  }
  if (is_array && length == 0) {
    PushBytes(lua, placeholder_);
    lua_rawseti(lua, -2, 1);
  }
  lua_replace(lua, original);
}

std::string EmptyArrays::EmptyText(std::string_view json) const {
  return absl::StrReplaceAll({json.data(), json.size()}, {{'"' + placeholder_ + '"', ""}});
}

}  // namespace scoria
