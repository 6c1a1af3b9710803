// The commands of cluster mode, answered as a standalone Redis does. Clients probe with them, and ACL rules name them.
#include "server/exec/call.h"

namespace scoria {
namespace {

void Refuse(Call& /*call*/) { throw Error("This instance has cluster support disabled"); }

constexpr Command Refused(std::string_view name, int arity, uint32_t flags, uint32_t categories = 0) {
  return {.name = name,
          .arity = arity,
          .flags = flags,
          .categories = categories,
          .run = Refuse,
          .summary = "Says that there is no cluster mode."};
}

constexpr Command kClusterCommands[] = {
    Refused("asking", Exactly(1), kFast, kConnectionCategory),
    Refused("cluster|addslots", AtLeast(3), kAdmin | kStale),
    Refused("cluster|addslotsrange", AtLeast(4), kAdmin | kStale),
    Refused("cluster|bumpepoch", Exactly(2), kAdmin | kStale),
    Refused("cluster|count-failure-reports", Exactly(3), kAdmin | kAnyTime),
    Refused("cluster|countkeysinslot", Exactly(3), kStale),
    Refused("cluster|delslots", AtLeast(3), kAdmin | kStale),
    Refused("cluster|delslotsrange", AtLeast(4), kAdmin | kStale),
    Refused("cluster|failover", AtLeast(2), kAdmin | kStale),
    Refused("cluster|flushslots", Exactly(2), kAdmin | kStale),
    Refused("cluster|forget", Exactly(3), kAdmin | kStale),
    Refused("cluster|getkeysinslot", Exactly(4), kStale),
    Refused("cluster|help", Exactly(2), kAnyTime),
    Refused("cluster|info", Exactly(2), kAnyTime),
    Refused("cluster|keyslot", Exactly(3), kAnyTime),
    Refused("cluster|links", Exactly(2), kAnyTime),
    Refused("cluster|meet", AtLeast(4), kAdmin | kStale),
    Refused("cluster|migration", AtLeast(4), kAdmin | kStale),
    Refused("cluster|myid", Exactly(2), kAnyTime),
    Refused("cluster|myshardid", Exactly(2), kAnyTime),
    Refused("cluster|nodes", Exactly(2), kAnyTime),
    Refused("cluster|replicas", Exactly(3), kAdmin | kAnyTime),
    Refused("cluster|replicate", Exactly(3), kAdmin | kStale),
    Refused("cluster|reset", AtLeast(2), kAdmin | kNoScript | kStale),
    Refused("cluster|saveconfig", Exactly(2), kAdmin | kStale),
    Refused("cluster|set-config-epoch", Exactly(3), kAdmin | kStale),
    Refused("cluster|setslot", AtLeast(4), kAdmin | kStale),
    Refused("cluster|shards", Exactly(2), kAnyTime),
    Refused("cluster|slaves", Exactly(3), kAdmin | kAnyTime),
    Refused("cluster|slot-stats", AtLeast(4), kAnyTime),
    Refused("cluster|slots", Exactly(2), kAnyTime),
    Refused("cluster|syncslots", AtLeast(3), kAdmin | kStale),
    Refused("readonly", Exactly(1), kAnyTime | kFast, kConnectionCategory),
    Refused("readwrite", Exactly(1), kAnyTime | kFast, kConnectionCategory),
    Refused("trimslots", AtLeast(5), kWrite, kKeyspaceCategory | kDangerousCategory),
};

}  // namespace

CommandFamily ClusterCommands() { return {"cluster", 0, kClusterCommands}; }

}  // namespace scoria
