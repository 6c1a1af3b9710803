#pragma once

#include <absl/functional/function_ref.h>

struct lua_State;

namespace scoria {

// Pushes the part of the `redis` library that needs no running script, which is what a library sees as it loads.
void PushBasicRedisApi(lua_State* lua);

// Runs the body of a C function. A CommandError becomes an error that the script can catch, and any other exception an
// abort.
int RaisingErrors(lua_State* lua, absl::FunctionRef<int()> body);

}  // namespace scoria
