// The one key that a cluster has in etcd, through etcd's JSON gateway.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "server/config/cluster_config.h"
#include "server/topology/cluster_map.h"

namespace scoria {

// No member of etcd gave an answer. A swap that meets this may have been made, or may yet be.
class EtcdError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Used by one thread at a time. Every call is one linearizable transaction, and throws EtcdError or CorruptData.
class EtcdMap {
 public:
  // `timeout` is for each member in turn.
  EtcdMap(EtcdConfig config, std::chrono::milliseconds timeout);
  ~EtcdMap();

  // Returns nothing if it is still at `revision`. Where there is no map, the revision is 0 and the map is empty.
  std::optional<MapAtRevision> ReadIfChanged(int64_t revision);
  MapAtRevision Read() { return ReadIfChanged(0).value_or(MapAtRevision{}); }

  struct Outcome {
    bool swapped;
    MapAtRevision now;
  };
  // Puts the map in the place of the one at its revision, if that is still there.
  Outcome Swap(const MapAtRevision& proposal);

 private:
  class Session;
  const std::unique_ptr<Session> session_;
};

}  // namespace scoria
