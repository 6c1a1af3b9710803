#pragma once

#include <functional>
#include <memory>

#include "base/progress.h"

namespace scoria {

struct Runtime;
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

  // Each is called on the thread of Serve.
  struct Hooks {
    std::function<void()> on_ready;
    std::function<void()> on_signal;
    std::function<void()> on_stopping;  // Must make the commands that are running end soon.
  };

  // Serves clients until Stop. When it returns no client is left, but their sockets stay open until this is destroyed:
  // so whoever sent SHUTDOWN sees the connection close only when the process has let go of its data.
  void Serve(const Runtime& runtime, const Hooks& hooks);
  void Stop();  // From any thread.

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace scoria
