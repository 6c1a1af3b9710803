#pragma once

#include <initializer_list>
#include <stop_token>
#include <string_view>

#include "base/clock.h"
#include "server/clients/client.h"
#include "server/config/live_config.h"

namespace scoria {

// A feed's end of a replica's connection. It writes at the pace that the replica reads, and so holds little for it.
// Throws std::exception: Stopped, once the feed is asked to stop or the client has gone.
class Sink {
 public:
  static constexpr size_t kPieceBytes = 128 << 10;  // How much to write at a time.

  Sink(const LiveConfig& config, Client& client, std::stop_token stop)
      : config_(config), client_(client), stop_(std::move(stop)) {}

  void Write(std::string_view bytes);
  void Status(std::string_view text);
  void Frame(std::initializer_list<std::string_view> words);

  // Whether nothing has been written for `repl-ping-replica-period`.
  bool IsDueForPing();
  void ThrowIfStopped() const;

 private:
  const ReplicationConfig& settings() { return config_.Current().replication; }

  ConfigView config_;
  Client& client_;
  const std::stop_token stop_;
  int64_t written_at_us_ = SteadyUs();
};

}  // namespace scoria
