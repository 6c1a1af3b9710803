// Whether a command may run. It is asked with the command's locks held, whatever its origin. Whoever changes a user's
// permissions, the role, a pause or the slots that are served takes the gate, so the answer stands until the command
// has committed.
#pragma once

#include <string>

#include "server/access/selector.h"
#include "server/clients/pause.h"
#include "server/exec/call.h"
#include "storage/rocks/disk_budget.h"

namespace scoria {

struct Applicant {
  const CommandEntry& command;
  Request request;  // Of the right arity.
  Origin origin;
  // What it needs leave for, out of kWrite, kGrows and kMayWrite. That is not always what its row says: EXEC asks for
  // its whole queue, and a script that has written may finish.
  uint32_t demands;
  Room least_room = Room::kEnough;  // For kGrows.
  bool in_read_only_script = false;
};

// The command must wait, and then run again from the start. Not a std::exception, for the same reason as Restart.
struct Paused {
  int64_t until_ms;
};

// The flags of the command; or, for EXEC, those of everything in its queue.
uint32_t DemandsOf(const Client& client, const CommandEntry& command);

// Throws the CommandError for which the client may not run the request, or Paused.
void Admit(const Runtime& runtime, const Config& config, Pause::Ends pause, Client& client, const Applicant& applicant);

// Adds a denial to ACL LOG.
void RecordDenial(const Runtime& runtime, const Client& client, Denial denial, std::string_view username,
                  Origin origin);

// `in_detail` names the key or channel, which the client that was denied is not told.
std::string DescribeDenial(const Denial& denial, std::string_view username, bool in_detail);

// On a replica that has lost its primary, if it is not to serve what it has.
void RefuseIfStale(const Runtime& runtime, const Config& config);

}  // namespace scoria
