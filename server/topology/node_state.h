// What a node remembers across restarts, and what it tells others.
#pragma once

#include <optional>
#include <string>

#include "server/topology/cluster_map.h"

namespace scoria {

// The file `cluster.json` in the data directory. It is no part of a backup, so a restored copy is a new node.
struct NodeFile {
  std::string id;
  MapAtRevision last;  // Empty until it has seen one.
  // A change that has been sent to etcd, or is about to be, and whose outcome is not known. Until it is, the node acts
  // only as both maps would allow.
  std::optional<MapAtRevision> proposal;

  // Gives a new id if there is no file. Both throw std::runtime_error.
  static NodeFile Load(const std::string& directory);
  void Save(const std::string& directory) const;
};

struct NodeStatus {
  ClusterNode node;  // As its settings announce it. The host is empty unless they name one.
  std::string cluster_name;
  uint32_t databases = 0;
  int64_t keys = 0;
  SlotSet stored_slots;  // Those that its data is of.
  bool has_strays = false;

  uint64_t version = 0;  // Of the map that it is acting on.
  uint64_t epoch = 0;
  bool is_serving = false;  // As a primary.
  bool link_is_up = false;  // To its primary in this epoch, or to the shard's source.
  bool promises = false;    // In answer to a heartbeat.
  std::string era;
  uint64_t offset = 0;

  std::string problem;  // That keeps it from reading the map, or from following its primary, and needs an operator.

  uint64_t moved_bytes = 0;  // In the move that it is the source of.
  std::string move_error;    // Why its last one failed.

  // JSON. Decoding throws CorruptData.
  std::string Encode() const;
  static NodeStatus Decode(std::string_view text);
};

}  // namespace scoria
