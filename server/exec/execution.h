#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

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

// What an attempt leaves to be done once it has committed.
struct Aftermath {
  absl::InlinedVector<CallRecord, 1> calls;
  std::vector<std::string> errors;  // The text of each error reply.
  std::vector<SlowCommand> slow_commands;
  std::vector<std::string> monitor_lines;
  std::vector<std::function<void()>> actions;
  uint64_t requests = 1;
  std::shared_ptr<Waiter> waiter;  // Set if the command blocked.
};

// One attempt at a client's request, shared by the commands that it runs if it is an EXEC or a script.
struct Execution {
  Server& server;
  Client& client;
  const Config& config;
  Transaction& txn;
  Aftermath aftermath;

  // Runs a command that has been admitted. If it fails, its writes are undone, its reply is the error, and the result
  // is false. Restart, and errors that end the whole transaction, pass through.
  bool Run(const CommandEntry& command, Request request, Origin origin, Session& session, Reply& reply);

  void ReplyWithError(Reply& reply, std::string text);

  // After the commit: feeds the statistics, SLOWLOG, LATENCY and MONITOR.
  void Report();

 private:
  void NoteForMonitors(const Call& call);
  void NoteCall(const Call& call, int64_t duration_us, bool failed);
};

}  // namespace scoria
