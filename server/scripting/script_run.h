#pragma once

#include <optional>
#include <string>

#include "server/exec/call.h"
#include "server/exec/running_scripts.h"
#include "server/scripting/interpreter.h"
#include "storage/rocks/disk_budget.h"

namespace scoria {

struct ScriptTerms {
  std::string_view name;          // A SHA-1, or the name of a function.
  std::optional<uint32_t> flags;  // Of ScriptFlag. An old-style script declares none.
  bool is_function = false;
};

// One run of a script or a function, inside its caller's transaction.
class ScriptRun final : public Supervisor {
 public:
  // Throws CommandError if a read-only command names a script that may write.
  ScriptRun(Call& call, const ScriptTerms& terms);
  ~ScriptRun() override;

  // `push_call` pushes a Lua function and its arguments, and returns how many those are. The function's result is the
  // reply. If it fails, this throws CommandError, and the commands that it ran still stand.
  void Execute(Interpreter& interpreter, absl::FunctionRef<int(lua_State*)> push_call);

  void Tick() override;
  void Charge(uint64_t units) override { call_.txn.Charge(units); }
  void Hold(size_t bytes) override;

  // ---- For the `redis` library. ----

  // Null while a library is being loaded.
  static ScriptRun* Of(lua_State* lua);
  // Returns the reply in RESP, valid until the next command. Throws CommandError if a script may not run this one.
  std::string_view RunCommand(Request request);
  const CommandEntry* Find(Request request) const;
  bool IsPermitted(const CommandEntry& command, Request request) const;
  void set_protocol(Protocol protocol) { session_.protocol = protocol; }
  // Holds back something with an effect outside, of about `bytes`, until the script can no longer be restarted.
  void AfterReply(size_t bytes, std::function<void()> action) {
    call_.txn.Reserve(sizeof action + bytes);
    call_.AfterReply(std::move(action));
  }

 private:
  static int NoteErrorLocation(lua_State* lua);
  std::string DescribeError(lua_State* lua, int status) const;
  void CheckSlot(const CommandEntry& command, Request request);
  void SortReply();

  Call& call_;
  // Until 7.0, Redis could pass on a script in the place of its writes. That is run as Redis ran it, and never refused.
  const bool is_replay_;
  Session session_;
  bool read_only_;
  std::optional<uint32_t> flags_;
  Room least_room_;  // For its first write to be one that adds data. A script that has written may finish.
  RunningScripts::Script script_;
  std::optional<Slot> slot_;  // In a cluster: that of the keys so far.
  std::string reply_;
  size_t reply_room_ = 0;
  size_t held_bytes_ = 0;
  std::string error_location_;
  std::optional<std::string> lacking_command_;
};

}  // namespace scoria
