#include "server/scripting/conversions.h"

#include <cstdlib>
#include <lua.hpp>

#include "protocol/value.h"
#include "server/scripting/interpreter.h"

namespace scoria {
namespace {

using Kind = Value::Kind;

constexpr int kMaxReplyDepth = 500;
constexpr size_t kVerbatimFormatBytes = 3;

// Replaces the value on top of the stack with {name = value}.
void WrapInTable(lua_State* lua, const char* name) {
  lua_createtable(lua, 0, 1);
  lua_insert(lua, -2);
  lua_setfield(lua, -2, name);
}

void PushVerbatim(lua_State* lua, std::string_view text) {
  PushTagged(lua, "format", text.substr(0, kVerbatimFormatBytes));
  PushBytes(lua, text.substr(kVerbatimFormatBytes + 1));
  lua_setfield(lua, -2, "string");
  WrapInTable(lua, "verbatim_string");
}

void PushMapOrSet(lua_State* lua, const Token& header, std::string_view& resp) {
  const bool is_map = header.kind == Kind::kMap;
  lua_newtable(lua);
  for (uint64_t left = header.elements; left > 0; left -= is_map ? 2 : 1) {
    PushReply(lua, resp);
    is_map ? PushReply(lua, resp) : lua_pushboolean(lua, 1);
    lua_rawset(lua, -3);
  }
  WrapInTable(lua, is_map ? "map" : "set");
}

// What C's cast gives on x86-64, where Redis relies on it, without the undefined behaviour.
int64_t Truncated(double number) {
  return number >= -0x1p63 && number < 0x1p63 ? static_cast<int64_t>(number) : INT64_MIN;
}

class Writer {
 public:
  Writer(lua_State* lua, Protocol script_protocol, Reply& reply)
      : lua_(lua), script_protocol_(script_protocol), reply_(reply) {}

  // The value on top of the stack, which stays there.
  void Write(int depth) {
    if (depth > kMaxReplyDepth || lua_checkstack(lua_, 6) == 0) return reply_.Error("ERR reached lua stack limit");
    const int top = lua_gettop(lua_);
    switch (lua_type(lua_, -1)) {
      case LUA_TSTRING: return reply_.Bulk(ToBytes(lua_, -1));
      case LUA_TNUMBER: return reply_.Integer(Truncated(lua_tonumber(lua_, -1)));
      case LUA_TBOOLEAN:
        if (script_protocol_ == Protocol::kResp3) return reply_.Boolean(lua_toboolean(lua_, -1) != 0);
        return lua_toboolean(lua_, -1) != 0 ? reply_.Integer(1) : reply_.Null();
      case LUA_TTABLE: WriteTable(depth); return lua_settop(lua_, top);
      default: return reply_.Null();
    }
  }

 private:
  void WriteTable(int depth) {
    Interpreter::Of(lua_).Charge(1 + lua_objlen(lua_, -1) / 16);
    if (PushFieldIf(lua_, "err", LUA_TSTRING)) reply_.Error(lua_tostring(lua_, -1));
    else if (PushFieldIf(lua_, "ok", LUA_TSTRING)) reply_.Status(lua_tostring(lua_, -1));
    else if (PushFieldIf(lua_, "double", LUA_TNUMBER)) reply_.Double(lua_tonumber(lua_, -1));
    else if (PushFieldIf(lua_, "big_number", LUA_TSTRING)) reply_.BigNumber(ToBytes(lua_, -1));
    else if (TryVerbatim()) return;
    else if (PushFieldIf(lua_, "map", LUA_TTABLE)) WriteKeys(/*with_values=*/true, depth);
    else if (PushFieldIf(lua_, "set", LUA_TTABLE)) WriteKeys(/*with_values=*/false, depth);
    else WriteArray(depth);
  }

  bool TryVerbatim() {
    const int top = lua_gettop(lua_);
    if (PushFieldIf(lua_, "verbatim_string", LUA_TTABLE) && PushFieldIf(lua_, "format", LUA_TSTRING)) {
      std::string format(ToBytes(lua_, -1));
      format.resize(kVerbatimFormatBytes, ' ');
      lua_pop(lua_, 1);
      if (PushFieldIf(lua_, "string", LUA_TSTRING)) {
        reply_.Verbatim(ToBytes(lua_, -1), format);
        return true;
      }
    }
    lua_settop(lua_, top);
    return false;
  }

  void WriteKeys(bool with_values, int depth) {
    const size_t start = reply_.position();
    size_t count = 0;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), ++count) {
      lua_pushvalue(lua_, -2);
      Write(depth + 1);
      lua_pop(lua_, 1);
      if (with_values) Write(depth + 1);
    }
    reply_.Prepend(start, [&] { with_values ? reply_.Map(count) : reply_.Set(count); });
  }

  // Up to the first nil.
  void WriteArray(int depth) {
    int count = 0;
    for (; lua_rawgeti(lua_, -1, count + 1), !lua_isnil(lua_, -1); lua_pop(lua_, 1)) ++count;
    lua_pop(lua_, 1);
    reply_.Array(count);
    for (int index = 1; index <= count; ++index, lua_pop(lua_, 1)) {
      lua_rawgeti(lua_, -1, index);
      Write(depth + 1);
    }
  }

  lua_State* lua_;
  Protocol script_protocol_;
  Reply& reply_;
};

}  // namespace

void PushTagged(lua_State* lua, const char* name, std::string_view text) {
  PushBytes(lua, text);
  WrapInTable(lua, name);
}

bool PushFieldIf(lua_State* lua, const char* name, int type) {
  lua_pushstring(lua, name);
  lua_rawget(lua, -2);
  if (lua_type(lua, -1) == type) return true;
  lua_pop(lua, 1);
  return false;
}

void PushWords(lua_State* lua, Request words) {
  lua_createtable(lua, static_cast<int>(words.size()), 0);
  int index = 0;
  for (const std::string_view word : words) {
    PushBytes(lua, word);
    lua_rawseti(lua, -2, ++index);
  }
}

void PushReply(lua_State* lua, std::string_view& resp) {
  const Token value = TakeToken(resp).value();
  luaL_checkstack(lua, 4, "the reply is too deeply nested");
  switch (value.kind) {
    case Kind::kBulk: return PushBytes(lua, value.text);
    case Kind::kInteger: return lua_pushnumber(lua, static_cast<double>(value.integer));
    case Kind::kStatus: return PushTagged(lua, "ok", value.text);
    case Kind::kError: return PushTagged(lua, "err", value.text);
    case Kind::kBigNumber: return PushTagged(lua, "big_number", value.text);
    case Kind::kVerbatim: return PushVerbatim(lua, value.text);
    case Kind::kNull: return lua_pushnil(lua);
    case Kind::kBoolean:
    case Kind::kNullBulk:
    case Kind::kNullArray: return lua_pushboolean(lua, static_cast<int>(value.integer));
    case Kind::kDouble:
      lua_pushnumber(lua, std::strtod(std::string(value.text).c_str(), nullptr));
      return WrapInTable(lua, "double");
    case Kind::kMap:
    case Kind::kSet: return PushMapOrSet(lua, value, resp);
    case Kind::kArray:
    case Kind::kPush:
      lua_createtable(lua, static_cast<int>(value.elements), 0);
      for (uint64_t index = 1; index <= value.elements; ++index) {
        PushReply(lua, resp);
        lua_rawseti(lua, -2, static_cast<int>(index));
      }
  }
}

void ReplyWithLuaValue(lua_State* lua, Protocol script_protocol, Reply& reply) {
  Writer(lua, script_protocol, reply).Write(0);
}

}  // namespace scoria
