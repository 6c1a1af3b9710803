#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace scoria {

// Stands between two servers on loopback, and holds back what one of them answers: so a test can stop a full sync or a
// failover at a chosen point. Thread-safe.
class Relay {
 public:
  explicit Relay(const std::string& server_port);
  ~Relay();

  std::string port() const;

  // From now on, only this much more comes back from the server, over all connections.
  void Allow(uint64_t bytes);
  void AllowAll() { Allow(UINT64_MAX); }
  // Allows nothing from the moment that a client sends this.
  void HoldAfter(const std::string& text);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace scoria
