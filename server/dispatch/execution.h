#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/dispatch/call.h"

namespace scoria {

struct Waiter;

// One command that ran, kept until the commit so that an attempt that is dropped counts for nothing.
struct CallRecord {
  const CommandEntry* command;
  int64_t duration_us = 0;
  bool failed = false;
};

// One attempt at a client's request, shared by the commands that it runs if it is an EXEC or a script.
struct Execution {
  Server& server;
  Client& client;
  const Config& config;
  Transaction& txn;

  absl::InlinedVector<CallRecord, 1> calls;
  std::vector<std::string> errors;  // The text of each error reply.
  std::vector<std::function<void()>> after_reply;
  std::shared_ptr<Waiter> waiter;  // Set if the command blocked.

  // Runs a command that has been admitted. If it fails, its writes are undone, its reply is the error, and the result
  // is false. Restart, and errors that end the whole transaction, pass through.
  bool Run(const CommandEntry& command, Request request, Origin origin, Session& session, Reply& reply);

  void ReplyWithError(Reply& reply, std::string text);
};

}  // namespace scoria
