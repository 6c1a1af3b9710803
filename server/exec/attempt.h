#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/exec/admission.h"
#include "server/exec/call.h"
#include "server/stats/slow_log.h"

namespace scoria {

struct Waiter;

// One command that ran, kept until the commit so that an attempt that is dropped counts for nothing.
struct CallRecord {
  const CommandEntry* command;
  int64_t duration_us = 0;
  bool failed = false;
};

// What an attempt puts off until it has committed.
struct Deferred {
  absl::InlinedVector<CallRecord, 1> calls;
  std::vector<std::string> errors;  // The text of each error reply.
  std::vector<SlowCommand> slow_commands;
  std::vector<std::string> monitor_lines;
  std::vector<std::function<void()>> actions;
  uint64_t requests = 1;
  std::shared_ptr<Waiter> waiter;  // Set if the command blocked.
};

// One try at a transaction, shared by the commands that it runs if it is an EXEC or a script.
struct Attempt {
  const Runtime& runtime;
  const Config& config;
  Transaction& txn;
  Client* client;     // Null for the server's own work, which runs no command.
  Session session;    // The client's, as the commit will leave it.
  Pause::Ends pause;  // Read once, so that every decision within the attempt agrees.
  Deferred deferred;
  std::vector<std::function<void()>> final_actions;  // See Call::Finally.

  // See admission.h. What a primary has accepted is not questioned.
  void Admit(const Applicant& applicant) const {
    if (!txn.is_replay()) scoria::Admit(runtime, config, pause, *client, applicant);
  }

  // Runs a command that has been admitted. If it fails, its writes are undone, its reply is the error, and the result
  // is false. Restart, Paused, and errors that end the whole transaction, pass through.
  bool Run(const CommandEntry& command, Request request, Origin origin, Session& session, Reply& reply);

  void ReplyWithError(Reply& reply, std::string text);

  // After the commit: feeds the statistics, SLOWLOG, LATENCY and MONITOR.
  void Report();

 private:
  void NoteForMonitors(const Call& call);
  void NoteCall(const Call& call, int64_t duration_us, bool failed);
};

}  // namespace scoria
