#include "server/exec/multi.h"

#include "server/config/config.h"
#include "server/spec/command_error.h"

namespace scoria {

void Enqueue(Client& client, const CommandEntry& command, Request request, const Config& config) {
  MultiState& multi = client.multi;
  if (multi.spoiled) return;
  const size_t bytes = client.queued_bytes + sizeof(MultiState::Queued) + OwnedRequest::BytesFor(request);
  if (bytes > config.max_request_bytes()) {
    throw Error("the transaction would be larger than the {} bytes that maxmemory and client-query-buffer-limit allow",
                config.max_request_bytes());
  }
  multi.queue.push_back({&command, OwnedRequest(request)});
  multi.flags |= command.flags;
  client.queued_bytes = bytes;
  client.queued_commands = std::ssize(multi.queue);
}

}  // namespace scoria
