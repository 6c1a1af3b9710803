// Who owns what. The whole map is one value in etcd, and changes only by compare-and-swap.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "encoding/slots.h"

namespace scoria {

inline constexpr size_t kClusterIdDigits = 40;  // Of a node, a shard or a move.

struct ClusterNode {
  std::string id;
  std::string host;
  int64_t port = 0;  // Either may be 0.
  int64_t tls_port = 0;
  std::string hostname;
  // Of a replica: it may succeed the primary, which in turn acknowledges nothing without its promise not to.
  bool in_sync = false;

  Address AddressFor(bool tls) const { return {host, (tls && tls_port != 0) || port == 0 ? tls_port : port}; }
  std::string Name() const;  // HOST:PORT
  bool operator==(const ClusterNode&) const = default;
};

struct Shard {
  std::string id;
  SlotSet slots;
  uint64_t epoch = 1;              // Grows with each change of primary.
  std::vector<ClusterNode> nodes;  // The primary first.
  Address source;                  // Of a Redis that the primary follows, if it has a host.

  const ClusterNode& primary() const { return nodes.front(); }
  const ClusterNode* Find(std::string_view node_id) const;
  ClusterNode* Find(std::string_view node_id);
};

// An order to the primary of `from`, which removes it when it is done or has failed.
struct SlotMove {
  std::string id;
  std::string from;
  std::string to;
  SlotSet slots;
  uint64_t bytes_per_second = 0;  // 0 for no limit.
};

struct ClusterMap {
  std::string id;
  uint64_t version = 0;  // Grows with each change. Nodes order maps by it, since a restored etcd reuses revisions.
  int64_t term_ms = 5000;
  std::vector<Shard> shards;
  std::vector<SlotMove> moves;  // A shard is in at most one.

  // Each returns null if there is none.
  const Shard* FindShard(std::string_view shard_id) const;
  Shard* FindShard(std::string_view shard_id);
  const Shard* ShardOfNode(std::string_view node_id) const;
  Shard* ShardOfNode(std::string_view node_id);
  const Shard* OwnerOf(Slot slot) const;
  const SlotMove* FindMove(std::string_view move_id) const;
  const SlotMove* MoveOf(std::string_view shard_id) const;

  // Makes a replica its shard's primary. No other is in sync with it yet, and a move that the shard is in is off.
  void Promote(std::string_view node_id);
  // Returns false if it is not there.
  bool DropMove(std::string_view move_id);

  // JSON. Decoding throws CorruptData.
  std::string Encode() const;
  static ClusterMap Decode(std::string_view text);
};

// A map as etcd had it, or is to have it in the place of what it had.
struct MapAtRevision {
  ClusterMap map;
  int64_t revision = 0;
};

}  // namespace scoria
