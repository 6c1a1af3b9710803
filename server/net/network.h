#pragma once

#include <functional>
#include <memory>

#include "base/progress.h"

namespace scoria {

class Server;
struct Config;

// The listening sockets, the network threads and the workers.
class Network {
 public:
  // Binds every address, and catches SIGTERM and SIGINT from here on. Throws a std::runtime_error that names an address
  // which cannot be had.
  explicit Network(const Config& config);
  ~Network();

  // Runs `load`, and answers LOADING meanwhile. The Progress lasts as long as this does, and throws Stopped after a
  // signal or SHUTDOWN. Call it once, before Serve.
  void Load(const std::function<void(const Progress&)>& load);
  // Serves clients until a signal or SHUTDOWN. When it returns, nothing here refers to `server` any more.
  void Serve(Server& server, const std::function<void()>& on_ready);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace scoria
