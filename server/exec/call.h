// All that a handler needs.
//
// A handler may be dropped at any read or write and run again from the start, so it changes nothing but `txn`,
// `session` and `reply`. A command that must change something else has the flag kUnrepeatable, and does so last.
#pragma once

#include <functional>
#include <string_view>

#include "protocol/reply.h"
#include "server/clients/session.h"
#include "server/exec/runtime.h"
#include "server/spec/arguments.h"
#include "server/spec/command_table.h"
#include "storage/engine/key.h"

namespace scoria {

class Client;
struct Attempt;
struct Config;

enum class Origin { kClient, kWakeUp, kMulti, kScript, kReplay };

// What a blocking command waits for. When one of the keys changes, the command runs again from the start.
struct Wait {
  Request keys;
  ValueType type;                     // A key of another type wakes nobody...
  bool until_deleted = false;         // ...unless this is set, and then a missing key does too.
  int64_t deadline_ms = kNoDeadline;  // At which the client gets a null array.
  int64_t retry_at_ms = kNoDeadline;  // At which the command runs again, though no key has changed.
  Request retry_as;                   // The request to run again, if it is not the one that blocked.
};

struct Call {
  const Runtime& runtime;
  Client& client;
  const Config& config;
  Transaction& txn;
  Session& session;
  Reply& reply;
  const CommandEntry& command;
  Request request;
  Arguments args;  // What follows the name, and the subcommand if there is one.
  Origin origin;
  Attempt& attempt;

  Clients& clients() const { return runtime.clients; }
  Telemetry& telemetry() const { return runtime.telemetry; }
  Subsystems& subsystems() const { return runtime.subsystems; }

  // Each opens a key in the selected database. They differ in their statistics: a read counts as a hit or a miss, and
  // publishes `keymiss`; a peek is a read that does not count as a use of the key.
  Key Read(std::string_view name);
  Key Peek(std::string_view name);
  Key Write(std::string_view name) { return {txn, session.db, name}; }

  // Blocks the client instead of replying. Returns false in MULTI or a script, where the command must reply at once.
  [[nodiscard]] bool Block(const Wait& wait);

  // Runs `action` after the commit, once the reply is queued.
  void AfterReply(std::function<void()> action);
  // The same, but even if the transaction fails after this command: for the second half of something that is done.
  void Finally(std::function<void()> action);

  // Asks for admission again, once the command knows more than its row does. See Applicant.
  void Demand(uint32_t demands) const;

  bool is_nested() const { return origin != Origin::kClient && origin != Origin::kWakeUp; }
  // A view of a whole database is consistent with the rest of a MULTI or a script only under the gate.
  void IsolateIfNested() {
    if (is_nested()) txn.RequireGate();
  }
};

}  // namespace scoria
