// The queue of a client that has sent MULTI.
#pragma once

#include "server/clients/client.h"
#include "server/spec/command_table.h"

namespace scoria {

// Throws CommandError if the queue would outgrow what one request may take.
void Enqueue(Client& client, const CommandEntry& command, Request request, const Config& config);

}  // namespace scoria
