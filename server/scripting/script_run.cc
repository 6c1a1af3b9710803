#include "server/scripting/script_run.h"

#include <algorithm>
#include <lua.hpp>

#include "base/clock.h"
#include "base/errors.h"
#include "protocol/value.h"
#include "server/access/user.h"
#include "server/clients/client.h"
#include "server/config/config.h"
#include "server/exec/attempt.h"
#include "server/exec/routing.h"
#include "server/scripting/conversions.h"
#include "server/scripting/libraries.h"
#include "server/scripting/shebang.h"

namespace scoria {
namespace {

constexpr uint64_t kUnitsPerTick = 10;

}  // namespace

ScriptRun::ScriptRun(Call& call, const ScriptTerms& terms)
    : call_(call),
      is_replay_(call.origin == Origin::kReplay),
      session_(call.session),
      read_only_(call.command.has(kReadOnly) || (terms.flags.value_or(0) & kNoWrites)),
      flags_(terms.flags),
      least_room_(terms.flags ? Room::kInReserve : Room::kEnough),
      script_{.name = terms.name, .request = call.request, .is_function = terms.is_function, .started_us = SteadyUs()} {
  session_.protocol = Protocol::kResp2;
  if (call.command.has(kReadOnly) && terms.flags && !(*terms.flags & kNoWrites)) {
    throw Error("Can not execute a script with write flag using *_ro command.");
  }
  if (!call.config.cluster.enabled || is_replay_) return;
  if (terms.flags.value_or(0) & kNoCluster) throw Error("Can not run script on cluster, 'no-cluster' flag is set.");
  slot_ = SlotOfRequest(call.command, call.request);
}

ScriptRun::~ScriptRun() {
  call_.runtime.running_scripts.Remove(script_);
  call_.txn.Release(held_bytes_);
}

void ScriptRun::Hold(size_t bytes) {
  call_.txn.Hold(bytes);
  held_bytes_ += bytes;
}

ScriptRun* ScriptRun::Of(lua_State* lua) { return dynamic_cast<ScriptRun*>(&Interpreter::Of(lua).supervisor()); }

void ScriptRun::Execute(Interpreter& interpreter, absl::FunctionRef<int(lua_State*)> push_call) {
  if (!is_replay_ && !(flags_.value_or(0) & kAllowStale)) RefuseIfStale(call_.runtime, call_.config);
  // A script without flags is let in like a read, but for a pause, and each of its commands answers for itself.
  if (!read_only_) call_.Demand(!flags_ ? kMayWrite : *flags_ & kAllowOom ? kWrite : kWrite | kGrows);
  const auto error = interpreter.Run(*this, call_.config.limits.memory.one_script(), [&](lua_State* lua) {
    if (is_replay_) SeedRandom(lua, 0);
    lua_pushcfunction(lua, NoteErrorLocation);
    const int status = lua_pcall(lua, push_call(lua), 1, 1);
    Interpreter::Of(lua).Shielded([&] {
      // Redis may well have known it, so the script has not done the same here, even if it caught the error.
      if (lacking_command_) throw Error("its script calls the unknown command {}", Quote(*lacking_command_));
      if (status == LUA_ERRRUN && is_replay_) return call_.reply.Null();  // It failed there too, after some writes.
      if (status != 0) throw CommandError(DescribeError(lua, status));
      if (lua_istable(lua, -1) && PushFieldIf(lua, "err", LUA_TSTRING)) {
        return call_.attempt.ReplyWithError(call_.reply, lua_tostring(lua, -1));
      }
      ReplyWithLuaValue(lua, session_.protocol, call_.reply);
    });
  });
  if (error) throw Error("{}", *error);
}

// Lua calls this at the point of an error, while the script's frames are still there.
int ScriptRun::NoteErrorLocation(lua_State* lua) {
  lua_Debug frame{};
  for (int level = 1; lua_getstack(lua, level, &frame) != 0 && lua_getinfo(lua, "Sl", &frame) != 0; ++level) {
    if (frame.currentline < 0) continue;  // A C function.
    Of(lua)->error_location_ = fmt::format("{}:{}", Excerpt(frame.source), frame.currentline);
    break;
  }
  return 1;
}

std::string ScriptRun::DescribeError(lua_State* lua, int status) const {
  if (status == LUA_ERRMEM) return OutOfMemoryText(Interpreter::Of(lua).max_bytes());
  std::string text = "ERR unknown error";
  if (lua_isstring(lua, -1) != 0) text = fmt::format("ERR {}", lua_tostring(lua, -1));
  else if (lua_isboolean(lua, -1)) text = lua_toboolean(lua, -1) != 0 ? "ERR true" : "ERR false";
  else if (!lua_istable(lua, -1)) text = fmt::format("ERR {}", luaL_typename(lua, -1));
  else if (PushFieldIf(lua, "err", LUA_TSTRING)) text = lua_tostring(lua, -1);
  return error_location_.empty() ? text : fmt::format("{} script: {}, on {}.", text, script_.name, error_location_);
}

void ScriptRun::Tick() {
  Charge(kUnitsPerTick);
  if (call_.txn.thread() == Thread::kNetwork) return;
  RunningScripts& running = call_.runtime.running_scripts;
  if (running.stopping()) throw StorageError("the server is shutting down");
  if (is_replay_) return;
  running.Add(script_);
  if (script_.killed) {
    throw Error("Script killed by user with {} KILL... script: {}", script_.is_function ? "FUNCTION" : "SCRIPT",
                script_.name);
  }
  const int64_t threshold_ms = call_.config.busy_reply_threshold_ms;
  if (threshold_ms > 0 && SteadyUs() - script_.started_us >= threshold_ms * 1000) running.MarkBusy(script_);
}

const CommandEntry* ScriptRun::Find(Request request) const { return FindCommand(request, call_.config.renames); }

std::string_view ScriptRun::RunCommand(Request request) {
  const CommandEntry* const command = Find(request);
  if (command == nullptr && is_replay_) lacking_command_ = Excerpt(request[0]);
  if (command == nullptr) throw Error("Unknown Redis command called from script");
  if (!command->accepts(request.size())) throw Error("Wrong number of args calling Redis command from script");
  if (command->has(kNoScript)) throw Error("This Redis command is not allowed from script");
  if (call_.config.cluster.enabled && !is_replay_) CheckSlot(*command, request);
  call_.attempt.Admit({.command = *command,
                       .request = request,
                       .origin = Origin::kScript,
                       .demands = script_.has_written ? 0 : command->flags,
                       .least_room = least_room_,
                       .in_read_only_script = read_only_});
  if (command->has(kUnrepeatable)) call_.txn.RequireGate();
  if (command->has(kOnWorker)) call_.txn.RequireWorker();
  if (command->has(kWrite)) script_.has_written = true;

  reply_.clear();
  size_t room = 0;
  Reply reply(reply_, session_.protocol, call_.config.limits.memory.one_script(), [this, &room](size_t more) {
    if ((room += more) > reply_room_) Hold(room - std::exchange(reply_room_, room));
  });
  call_.attempt.Run(*command, request, is_replay_ ? Origin::kReplay : Origin::kScript, session_, reply);
  if (is_replay_ && reply_.starts_with('*') && command->has(kSortedInReplay)) SortReply();
  return reply_;
}

// A script that declares no flags may use any slot that is served here.
void ScriptRun::CheckSlot(const CommandEntry& command, Request request) {
  std::optional<Slot> slot;
  try {
    slot = SlotOfRequest(command, request);
  } catch (const CommandError&) {
    throw Error("Command '{}' in script attempted to access keys that don't hash to the same slot", command.name);
  }
  if (!slot || !flags_ || (*flags_ & kAllowCrossSlotKeys)) return;
  if (!slot_) slot_ = slot;
  if (slot != slot_) throw Error("Script attempted to access keys that do not hash to the same slot");
}

void ScriptRun::SortReply() {
  std::string_view resp = reply_;
  std::vector<std::string_view> elements(TakeToken(resp).value().elements);
  for (std::string_view& element : elements) element = TakeToken(resp).value().text;
  std::ranges::sort(elements);
  reply_ = EncodeRequest(elements);
}

bool ScriptRun::IsPermitted(const CommandEntry& command, Request request) const {
  return !call_.client.user()->Check(command, request);
}

}  // namespace scoria
