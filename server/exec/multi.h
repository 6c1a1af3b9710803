// The queue of a client that has sent MULTI.
#pragma once

#include "server/clients/client.h"
#include "server/spec/command_table.h"

namespace scoria {

class Server;

// Throws CommandError if the queue would outgrow what one request may take.
void Enqueue(Client& client, const CommandEntry& command, Request request, const Config& config);

// Empties the queue, and ends the client's watches.
void CloseMulti(Server& server, Client& client);

inline bool IsExec(const CommandEntry& command) { return command.name == "exec"; }

}  // namespace scoria
