#pragma once

#include <string>

#include "server/config/config.h"

namespace scoria {

// The process as an init system sees it: `daemonize`, `pidfile` and `supervised`.
class Service {
 public:
  // To daemonize, it forks, and only the child returns; the parent exits once the child is ready, or has failed. So
  // make this before starting any thread.
  explicit Service(const Config& config);
  Service(const Service&) = delete;
  ~Service();

  void AnnounceReady();

 private:
  std::string pidfile_;
  std::string notify_socket_;
  int parent_pipe_ = -1;
  bool wrote_pidfile_ = false;
};

}  // namespace scoria
