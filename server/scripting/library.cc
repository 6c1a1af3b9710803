#include "server/scripting/library.h"

#include <absl/cleanup/cleanup.h>

#include <lua.hpp>

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"
#include "server/scripting/conversions.h"
#include "server/scripting/redis_api.h"
#include "server/scripting/sandbox.h"
#include "server/scripting/script_run.h"
#include "server/scripting/shebang.h"
#include "server/scripting/snapshot.h"

namespace scoria {
namespace {

constexpr int64_t kMaxLoadUs = 500'000;

class LoadTimer final : public Supervisor {
 public:
  explicit LoadTimer(int64_t max_us) : max_us_(max_us) {}

  void Tick() override {
    if (SteadyUs() - started_us_ > max_us_) throw Error("Error registering functions: ERR FUNCTION LOAD timeout");
  }
  void Charge(uint64_t /*units*/) override {}
  void Hold(size_t /*bytes*/) override {}

 private:
  const int64_t max_us_;
  const int64_t started_us_ = SteadyUs();
};

// The list on top of the stack.
uint32_t ReadFlags(lua_State* lua) {
  if (!lua_istable(lua, -1))
    throw Error("flags argument to redis.register_function must be a table representing function flags");
  uint32_t flags = 0;
  for (int index = 1; lua_rawgeti(lua, -1, index), !lua_isnil(lua, -1); ++index, lua_pop(lua, 1)) {
    const auto flag = lua_isstring(lua, -1) != 0 ? FindScriptFlag(Lowercase(ToBytes(lua, -1))) : std::nullopt;
    if (!flag) throw Error("unknown flag given");
    flags |= *flag;
  }
  lua_pop(lua, 1);
  return flags;
}

void ReadNamedArgument(lua_State* lua, const std::string& key, Library::Function& function) {
  if (key == "function_name" || key == "description") {
    if (lua_isstring(lua, -1) == 0) throw Error("{} argument given to redis.register_function must be a string", key);
    if (key == "description") function.description = ToBytes(lua, -1);
    else function.name = ToBytes(lua, -1);
  } else if (key == "callback") {
    if (!lua_isfunction(lua, -1)) throw Error("callback argument given to redis.register_function must be a function");
    lua_pushvalue(lua, -1);
    function.reference = luaL_ref(lua, LUA_REGISTRYINDEX);
  } else if (key == "flags") {
    function.flags = ReadFlags(lua);
  } else {
    throw Error("unknown argument given to redis.register_function");
  }
}

// (name, callback) or {function_name = name, callback = callback, description = text, flags = {...}}
Library::Function ReadRegistration(lua_State* lua) {
  Library::Function function;
  if (lua_gettop(lua) == 2) {
    if (lua_isstring(lua, 1) == 0) throw Error("first argument to redis.register_function must be a string");
    if (!lua_isfunction(lua, 2)) throw Error("second argument to redis.register_function must be a function");
    return {.name = std::string(ToBytes(lua, 1)), .reference = luaL_ref(lua, LUA_REGISTRYINDEX)};
  }
  if (lua_gettop(lua) != 1 || !lua_istable(lua, 1)) throw Error("wrong number of arguments to redis.register_function");
  for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1)) {
    if (lua_type(lua, -2) != LUA_TSTRING)
      throw Error("named argument key given to redis.register_function is not a string");
    ReadNamedArgument(lua, Lowercase(ToBytes(lua, -2)), function);
  }
  if (function.name.empty()) throw Error("redis.register_function must get a function name argument");
  if (function.reference == 0) throw Error("redis.register_function must get a callback argument");
  return function;
}

}  // namespace

Library::Library(std::string_view source, size_t max_bytes, Standing standing)
    : name_(NameOf(source, standing)), source_(source) {
  try {
    ParseLibraryName(source);
    LoadTimer timer(standing == Standing::kNew ? kMaxLoadUs : INT64_MAX);
    const auto error = interpreter_.Run(timer, max_bytes, [this](lua_State* lua) { Load(lua); });
    if (error) throw Error("Error registering functions: ERR {}", *error);
    if (functions_.empty()) throw Error("No functions registered");
  } catch (const CommandError& error) {
    if (standing == Standing::kNew) throw;
    functions_.clear();
    Log(LogLevel::kWarning, "The library {} does not load, and has no functions until it is replaced: {}", Quote(name_),
        Quote(error.what()));
  }
  bytes_ = interpreter_.bytes();
}

// One whose first line we cannot read still needs a name, by which it can be deleted.
std::string Library::NameOf(std::string_view source, Standing standing) try {
  return ParseLibraryName(source);
} catch (const CommandError&) {
  if (standing == Standing::kNew) throw;
  return "unknown_" + Sha1Hex(source).substr(0, 8);
}

// While the source runs, `redis` is a table that can register functions and cannot run commands.
void Library::Load(lua_State* lua) {
  lua_getglobal(lua, "redis");
  PushBasicRedisApi(lua);
  lua_pushlightuserdata(lua, this);
  lua_pushcclosure(lua, Register, 1);
  lua_setfield(lua, -2, "register_function");
  Seal(lua);
  SetRedisGlobal(lua);

  if (!Compile(lua, WithoutShebang(source_), "@user_function"))
    throw Error("Error compiling function: {}", lua_tostring(lua, -1));
  if (lua_pcall(lua, 0, 0, 0) != 0) {
    Interpreter::Of(lua).Shielded([&] {
      if (lua_istable(lua, -1) && PushFieldIf(lua, "err", LUA_TSTRING))
        throw Error("Error registering functions: {}", lua_tostring(lua, -1));
    });
    lua_error(lua);
  }
  SetRedisGlobal(lua);
}

int Library::Register(lua_State* lua) {
  return RaisingErrors(lua, [&] {
    if (ScriptRun::Of(lua) != nullptr)
      throw Error("redis.register_function can only be called on FUNCTION LOAD command");
    const Function function = ReadRegistration(lua);
    CheckFunctionName(function.name);
    Library& self = *static_cast<Library*>(lua_touserdata(lua, lua_upvalueindex(1)));
    if (!self.functions_.emplace(Lowercase(function.name), function).second)
      throw Error("Function already exists in the library");
    return 0;
  });
}

// The state is put back here, and not when an attempt is dropped, because that would mean running Lua in a destructor.
void Library::JoinAttempt(Call& call, lua_State* lua) {
  if (is_uncommitted_) RestoreSnapshot(lua);
  ClearSnapshot(lua);
  is_uncommitted_ = true;
  const auto attempt = std::make_shared<std::shared_ptr<Library>>(shared_from_this());
  attempt_ = attempt;
  call.AfterReply([attempt] { (*attempt)->is_uncommitted_ = false; });
}

void Library::Run(Call& call, const Function& function, Request keys, Request arguments) {
  const absl::Cleanup measure = [this] { bytes_.store(interpreter_.bytes(), std::memory_order_relaxed); };
  ScriptRun(call, {.name = function.name, .flags = function.flags, .is_function = true})
      .Execute(interpreter_, [&](lua_State* lua) {
        if (attempt_.expired()) JoinAttempt(call, lua);
        lua_rawgeti(lua, LUA_REGISTRYINDEX, function.reference);
        // Nothing restarts under the gate, so a call that holds it needs no snapshot.
        if (!call.txn.holds_gate() && !AddToSnapshot(lua)) call.txn.RequireGate();
        PushWords(lua, keys);
        PushWords(lua, arguments);
        return 2;
      });
}

}  // namespace scoria
