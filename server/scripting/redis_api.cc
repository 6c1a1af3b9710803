// The `redis` library.
#include "server/scripting/redis_api.h"

#include <lua.hpp>

#include "base/digest.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/version.h"
#include "server/scripting/conversions.h"
#include "server/scripting/libraries.h"
#include "server/scripting/script_run.h"

namespace scoria {
namespace {

constexpr int kReplicateToAll = 3;
constexpr size_t kMaxLogLineBytes = 64 << 10;

// Returns the number of results, or pushes {err = text} and returns nothing.
std::optional<int> Catching(lua_State* lua, absl::FunctionRef<int()> body) {
  std::optional<int> results;
  Interpreter::Of(lua).Shielded([&] {
    try {
      results = body();
    } catch (const CommandError& error) {
      PushTagged(lua, "err", error.what());
    }
  });
  return results;
}

ScriptRun& CurrentRun(lua_State* lua) {
  ScriptRun* const run = ScriptRun::Of(lua);
  if (run == nullptr) throw Error("this cannot be called while a library is loading");
  return *run;
}

// A number is spelled in full, where Lua would round it to 14 digits.
std::vector<std::string_view> RequestFromStack(lua_State* lua) {
  if (lua_gettop(lua) == 0) throw Error("Please specify at least one argument for this redis lib call");
  std::vector<std::string_view> words;
  words.reserve(lua_gettop(lua));
  for (int index = 1; index <= lua_gettop(lua); ++index) {
    if (lua_type(lua, index) == LUA_TNUMBER) {
      PushBytes(lua, FormatDouble(lua_tonumber(lua, index) + 0.0));  // Adding zero drops the sign of -0.
      lua_replace(lua, index);
    }
    if (lua_type(lua, index) != LUA_TSTRING) throw Error("Lua redis lib command arguments must be strings or integers");
    words.push_back(ToBytes(lua, index));
  }
  // One string may be passed thousands of times, and the command would copy each.
  if (const size_t max_bytes = Interpreter::Of(lua).max_bytes(); OwnedRequest::BytesFor(words) > max_bytes) {
    throw Error("the command would be larger than the {} bytes that maxmemory allows a script", max_bytes);
  }
  return words;
}

int RunCommand(lua_State* lua) {
  std::string_view resp = CurrentRun(lua).RunCommand(RequestFromStack(lua));
  lua_settop(lua, 0);  // The arguments may have filled the stack.
  if (resp.starts_with('-')) throw CommandError(std::string(resp.substr(1, resp.size() - 3)));
  PushReply(lua, resp);
  return 1;
}

int SetResp(lua_State* lua) {
  if (lua_gettop(lua) != 1) throw Error("redis.setresp() requires one argument.");
  const double version = lua_tonumber(lua, 1);
  if (version != 2 && version != 3) throw Error("RESP version must be 2 or 3.");
  CurrentRun(lua).set_protocol(version == 2 ? Protocol::kResp2 : Protocol::kResp3);
  return 0;
}

int CheckPermission(lua_State* lua) {
  const std::vector<std::string_view> request = RequestFromStack(lua);
  const CommandEntry* const command = CurrentRun(lua).Find(request);
  if (command == nullptr) throw Error("Invalid command passed to redis.acl_check_cmd()");
  if (!command->accepts(request.size())) throw Error("Wrong number of args for redis.acl_check_cmd()");
  lua_pushboolean(lua, CurrentRun(lua).IsPermitted(*command, request));
  return 1;
}

int Sha1(lua_State* lua) {
  if (lua_gettop(lua) != 1) throw Error("wrong number of arguments");
  const std::string_view bytes = lua_isstring(lua, 1) != 0 ? ToBytes(lua, 1) : "";
  Interpreter::Of(lua).Charge(bytes.size() / 512);
  PushBytes(lua, Sha1Hex(bytes));
  return 1;
}

int WriteToLog(lua_State* lua) {
  if (lua_gettop(lua) < 2) throw Error("redis.log() requires two arguments or more.");
  if (lua_isnumber(lua, 1) == 0) throw Error("First argument must be a number (log level).");
  const lua_Integer level = lua_tointeger(lua, 1);
  if (level < 0 || level > static_cast<int>(LogLevel::kWarning)) throw Error("Invalid log level.");
  std::string line;
  for (int index = 2; index <= lua_gettop(lua); ++index) {
    if (lua_isstring(lua, index) == 0 || line.size() >= kMaxLogLineBytes) continue;
    line.append(index > 2, ' ');
    line.append(ToBytes(lua, index).substr(0, kMaxLogLineBytes - line.size()));
  }
  const auto write = [level, line] { Log(static_cast<LogLevel>(level), "A script says {}", Quote(line)); };
  if (ScriptRun* const run = ScriptRun::Of(lua)) run->AfterReply(line.size(), write);
  else write();
  return 0;
}

bool HasOneString(lua_State* lua) { return lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING; }
constexpr std::string_view kNotOneString = "ERR wrong number or type of arguments";

int StatusReply(lua_State* lua) {
  HasOneString(lua) ? PushTagged(lua, "ok", ToBytes(lua, 1)) : PushTagged(lua, "err", kNotOneString);
  return 1;
}

// The first word is the code, unless it is the only word.
int ErrorReply(lua_State* lua) {
  std::string_view text = HasOneString(lua) ? ToBytes(lua, 1) : kNotOneString;
  text.remove_prefix(text.starts_with('-'));
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  PushTagged(lua, "err", fmt::format("{}{}", text.find(' ') == std::string_view::npos ? "ERR " : "", text));
  return 1;
}

// Every write of a script goes to the log and to the replicas, whatever it asks for. Scripts ask in order to spare them
// scratch keys, and come to no harm if they get those too.
int SetReplication(lua_State* lua) {
  if (lua_gettop(lua) != 1) throw Error("redis.set_repl() requires one argument.");
  if ((lua_tointeger(lua, 1) & ~kReplicateToAll) != 0) {
    throw Error("Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.");
  }
  return 0;
}

template <bool kAnswer>
int Answer(lua_State* lua) {
  lua_pushboolean(lua, kAnswer);
  return 1;
}

template <int (*kBody)(lua_State*)>
int Raising(lua_State* lua) {
  return RaisingErrors(lua, [&] { return kBody(lua); });
}

int ProtectedRunCommand(lua_State* lua) {
  return Catching(lua, [&] { return RunCommand(lua); }).value_or(1);
}

void SetNumbers(lua_State* lua, std::initializer_list<std::pair<const char*, int>> numbers) {
  for (const auto& [name, number] : numbers) {
    lua_pushinteger(lua, number);
    lua_setfield(lua, -2, name);
  }
}

}  // namespace

int RaisingErrors(lua_State* lua, absl::FunctionRef<int()> body) {
  const std::optional<int> results = Catching(lua, body);
  return results ? *results : lua_error(lua);
}

void PushBasicRedisApi(lua_State* lua) {
  static constexpr luaL_Reg kFunctions[] = {{"log", Raising<WriteToLog>}, {}};
  lua_newtable(lua);
  luaL_register(lua, nullptr, kFunctions);
  SetNumbers(lua, {{"LOG_DEBUG", 0},
                   {"LOG_VERBOSE", 1},
                   {"LOG_NOTICE", 2},
                   {"LOG_WARNING", 3},
                   {"REDIS_VERSION_NUM", kRedisVersionNumber}});
  PushBytes(lua, kRedisVersion);
  lua_setfield(lua, -2, "REDIS_VERSION");
}

int OpenRedisApi(lua_State* lua) {
  static constexpr luaL_Reg kFunctions[] = {
      {"call", Raising<RunCommand>},
      {"pcall", ProtectedRunCommand},
      {"setresp", Raising<SetResp>},
      {"acl_check_cmd", Raising<CheckPermission>},
      {"sha1hex", Raising<Sha1>},
      {"status_reply", StatusReply},
      {"error_reply", ErrorReply},
      {"set_repl", Raising<SetReplication>},
      {"replicate_commands", Answer<true>},
      {"breakpoint", Answer<false>},  // These two act only in a debugging session, which there never is.
      {"debug", [](lua_State* /*lua*/) { return 0; }},
      {},
  };
  PushBasicRedisApi(lua);
  luaL_register(lua, nullptr, kFunctions);
  SetNumbers(
      lua, {{"REPL_NONE", 0}, {"REPL_AOF", 1}, {"REPL_SLAVE", 2}, {"REPL_REPLICA", 2}, {"REPL_ALL", kReplicateToAll}});
  return 1;
}

}  // namespace scoria
