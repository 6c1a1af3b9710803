// Redis's rules for turning replies into Lua values, and back.
#pragma once

#include <string_view>

#include "protocol/reply.h"
#include "protocol/request.h"

struct lua_State;

namespace scoria {

// Takes one whole value from the front of `resp`, and pushes it.
void PushReply(lua_State* lua, std::string_view& resp);
void PushWords(lua_State* lua, Request words);

// Pushes {name = text}.
void PushTagged(lua_State* lua, const char* name, std::string_view text);

// Pushes a field of the table on top of the stack if it has that type, without consulting any metatable.
bool PushFieldIf(lua_State* lua, const char* name, int type);

// Writes the value on top of the stack. `script_protocol` is what the script chose with redis.setresp.
void ReplyWithLuaValue(lua_State* lua, Protocol script_protocol, Reply& reply);

}  // namespace scoria
