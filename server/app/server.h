#pragma once

#include <memory>

#include "server/exec/runtime.h"

namespace scoria {

class BackgroundJobs;
struct Config;
struct StoreEnvironment;

// Where the parts are put together: everything but the sockets, for which see Network. No part knows of this.
class Server {
 public:
  // Opens the data directory. Throws StorageError.
  Server(const Config& config, const StoreEnvironment& environment);
  // Waits for its threads, and syncs the log. No client may be left.
  ~Server();

  // Starts the background jobs, and follows the primary if there is one.
  void Start();
  // Makes whatever is under way end early, and does not wait for it.
  void Interrupt();

  const Runtime& runtime();
  Store& store() { return runtime().store; }
  Subsystems& subsystems() { return runtime().subsystems; }
  BackgroundJobs& jobs();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace scoria
