#pragma once

#include <string>

#include "server/access/selector.h"
#include "server/exec/call.h"
#include "storage/rocks/disk_budget.h"

namespace scoria {

// Throws the CommandError for which this client may not run this request now, if there is one.
void Admit(Server& server, const Config& config, Client& client, const CommandEntry& command, Request request,
           Origin origin);

// Throws the OOM error for a command that adds data, if the disk has less room than `least`.
void CheckRoom(Server& server, Room least = Room::kEnough);

// Throws the error for a write on a replica, or on a primary with too few of them.
void CheckMayWrite(Server& server, const Config& config);

// Adds a denial to ACL LOG.
void RecordDenial(Server& server, const Client& client, Denial denial, std::string_view username, Origin origin);

// `in_detail` names the key or channel, which the client that was denied is not told.
std::string DescribeDenial(const Denial& denial, std::string_view username, bool in_detail);

}  // namespace scoria
