// The snapshot is a table from each object to its copy: a list of a function's upvalues, or a table's own pairs.
#include "server/scripting/snapshot.h"

#include <lua.hpp>

#include "server/scripting/interpreter.h"
#include "server/scripting/sandbox.h"

namespace scoria {
namespace {

constexpr const char* kSnapshot = "scoria.snapshot";
constexpr int kMaxValues = 4096;
constexpr int kValuesPerUnit = 8;

// The key of a table's metatable in its copy. The only light userdata that a script can get is cjson.null.
void* MetatableKey(lua_State* lua) { return &Interpreter::Of(lua); }

// Keeps the objects that it has still to copy on the stack, above the snapshot.
class Copier {
 public:
  explicit Copier(lua_State* lua) : lua_(lua), snapshot_(lua_gettop(lua)) {}

  bool CopyAllFrom(int index) {
    Meet(index);
    while (lua_gettop(lua_) > snapshot_ && is_possible()) {
      const int object = lua_gettop(lua_);
      lua_pushvalue(lua_, object);
      lua_rawget(lua_, snapshot_);
      const bool is_new = lua_isnil(lua_, -1) && !IsSealed(lua_, object);
      lua_pop(lua_, 1);
      if (is_new) Copy(object);
      lua_remove(lua_, object);
    }
    Interpreter::Of(lua_).Charge(values_ / kValuesPerUnit);
    return is_possible();
  }

 private:
  bool is_possible() const { return values_ <= kMaxValues && !has_coroutine_; }

  // Pushes the value if it is an object that can change.
  void Meet(int index) {
    luaL_checkstack(lua_, 8, "the library has too much state");
    const int type = lua_type(lua_, index);
    ++values_;
    has_coroutine_ |= type == LUA_TTHREAD;
    if (type == LUA_TFUNCTION || type == LUA_TTABLE) lua_pushvalue(lua_, index);
  }

  void Copy(int object) {
    lua_newtable(lua_);
    const int copy = object + 1;
    if (lua_isfunction(lua_, object)) {
      for (int i = 1; lua_getupvalue(lua_, object, i) != nullptr; ++i) lua_rawseti(lua_, copy, i);
    } else {
      int pairs = 0;
      for (lua_pushnil(lua_); lua_next(lua_, object) != 0; lua_rawset(lua_, copy)) {
        if (++pairs > kMaxValues) {
          values_ += pairs;
          return;
        }
        lua_pushvalue(lua_, -2);
        lua_insert(lua_, -2);
      }
      lua_pushlightuserdata(lua_, MetatableKey(lua_));
      lua_getmetatable(lua_, object) != 0 ? lua_rawset(lua_, copy) : lua_pop(lua_, 1);
    }
    lua_pushvalue(lua_, object);
    lua_pushvalue(lua_, copy);
    lua_rawset(lua_, snapshot_);
    MeetContentsOf(copy);
    lua_remove(lua_, copy);
  }

  // The key that lua_next goes on from stays on top, above what has been met.
  void MeetContentsOf(int copy) {
    for (lua_pushnil(lua_); is_possible() && lua_next(lua_, copy) != 0;) {
      const int key = lua_gettop(lua_) - 1;
      Meet(key + 1);
      if (lua_type(lua_, key) > LUA_TSTRING) Meet(key);
      lua_pushvalue(lua_, key);
      lua_remove(lua_, key);
      lua_remove(lua_, key);
    }
  }

  lua_State* const lua_;
  const int snapshot_;
  int values_ = 0;
  bool has_coroutine_ = false;
};

void RestoreUpvalues(lua_State* lua, int function, int copy) {
  for (int i = 1; lua_rawgeti(lua, copy, i), lua_setupvalue(lua, function, i) != nullptr;) ++i;
}

void RestoreTable(lua_State* lua, int table, int copy) {
  for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_rawset(lua, table)) {
    lua_pop(lua, 1);
    lua_pushvalue(lua, -1);
    lua_pushnil(lua);
  }
  for (lua_pushnil(lua); lua_next(lua, copy) != 0;) {
    lua_pushvalue(lua, -2);
    lua_insert(lua, -2);
    lua_touserdata(lua, -2) == MetatableKey(lua) ? lua_pop(lua, 2) : lua_rawset(lua, table);
  }
  lua_pushlightuserdata(lua, MetatableKey(lua));
  lua_rawget(lua, copy);
  lua_setmetatable(lua, table);
}

}  // namespace

bool AddToSnapshot(lua_State* lua) {
  const int function = lua_gettop(lua);
  if (lua_getupvalue(lua, function, 1) == nullptr) return true;
  lua_getfield(lua, LUA_REGISTRYINDEX, kSnapshot);
  if (lua_isnil(lua, -1)) {
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, kSnapshot);
  }
  const bool is_whole = Copier(lua).CopyAllFrom(function);
  lua_settop(lua, function);
  return is_whole;
}

void RestoreSnapshot(lua_State* lua) {
  lua_getfield(lua, LUA_REGISTRYINDEX, kSnapshot);
  const int snapshot = lua_gettop(lua);
  for (lua_pushnil(lua); lua_istable(lua, snapshot) && lua_next(lua, snapshot) != 0; lua_settop(lua, snapshot + 1)) {
    (lua_isfunction(lua, -2) ? RestoreUpvalues : RestoreTable)(lua, snapshot + 1, snapshot + 2);
  }
  lua_settop(lua, snapshot - 1);
}

void ClearSnapshot(lua_State* lua) {
  lua_pushnil(lua);
  lua_setfield(lua, LUA_REGISTRYINDEX, kSnapshot);
}

}  // namespace scoria
