#pragma once

#include <functional>
#include <memory>
#include <stdexcept>

#include "protocol/request_parser.h"
#include "server/clients/client.h"
#include "server/exec/executor.h"

namespace scoria {

// Redis ran a command that fails here, so the data can no longer be kept the same. Trying again would not help.
class ReplayError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Redis has applied its own limits to what it wrote, so only memory bounds it here.
inline RequestLimits ReplayLimits(const MemoryBudget& memory) {
  return {.max_value_bytes = memory.one_value(), .max_request_bytes = memory.one_request()};
}

// Runs the commands that Redis writes for its replicas, or in its append-only file. A MULTI is one transaction.
class Replayer {
 public:
  // `seal` runs last in each transaction, with a lock held. `client` has its database selected already.
  Replayer(const Runtime& runtime, Client& client, std::function<void(Transaction&, const Session&)> seal);

  // Throws ReplayError or StorageError, and then nothing of the command or its MULTI has been done.
  void Feed(Request request);
  bool in_multi() const { return client_.multi.open; }

 private:
  using Step = std::pair<const CommandEntry*, Request>;
  void Run(std::span<const Step> steps);

  const Runtime& runtime_;
  Client& client_;
  const std::function<void(Transaction&, const Session&)> seal_;
  Executor executor_;
  std::string reply_;
};

}  // namespace scoria
