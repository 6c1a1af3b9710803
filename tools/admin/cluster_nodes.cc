// The commands of scoria-admin that say which servers a cluster has, and in which roles.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "tools/admin/cluster_site.h"
#include "tools/admin/remote_cluster.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

template <typename... Args>
[[noreturn]] void Refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

// A server that is to join. Its node has the host that others will reach it by.
NodeStatus Candidate(const ClusterSite& site, const AdminOptions& options, const Address& address) {
  NodeStatus status = site.StatusAt(address);
  if (status.node.host.empty()) status.node.host = address.host;
  if (status.cluster_name != options.etcd.name)
    Refuse("{} has 'cluster-name' {}", status.node.Name(), Quote(status.cluster_name));
  if (ClusterMap::Decode(site.Connect(address).Call({"REPLCONF", "CLUSTER", "MAP"}).text).ShardOfNode(status.node.id) !=
      nullptr) {
    Refuse("{} is in a cluster already", status.node.Name());
  }
  return status;
}

void RequireEmpty(const NodeStatus& server) {
  if (server.keys > 0) Refuse("{} holds {} keys, which it would lose by joining", server.node.Name(), server.keys);
}

void RequireAlike(const NodeStatus& replica, const NodeStatus& primary) {
  if (replica.databases != primary.databases)
    Refuse("{} and {} differ in 'databases'", replica.node.Name(), primary.node.Name());
}

// Shards that were restored from a cluster's backups have the slots that their data is of.
void GiveStoredSlots(std::vector<Shard>& shards, std::span<const NodeStatus> primaries) {
  SlotSet given;
  for (size_t i = 0; i < shards.size(); ++i) {
    const bool is_new = primaries[i].keys == 0 && primaries[i].stored_slots.all();
    if (!is_new) shards[i].slots = primaries[i].stored_slots;
    if ((given & shards[i].slots).any()) {
      Refuse("{} has data of the slots {}, and so has another. Restore every shard to one instant",
             shards[i].primary().Name(), FormatSlots(given & shards[i].slots));
    }
    given |= shards[i].slots;
  }
  if (!given.all())
    Refuse("no server has the data of the slots {}. Restore every shard to one instant", FormatSlots(~given));
}

void GiveSlots(std::vector<Shard>& shards, std::span<const NodeStatus> primaries, const AdminOptions& options) {
  if (!options.source.address.host.empty()) {
    std::ranges::for_each(primaries, RequireEmpty);
    Remote source(options.source);
    const std::vector<RemoteShard> theirs = ShardsOf(source);
    if (theirs.size() != shards.size())
      Refuse("the source has {} primaries, and there must be as many here", theirs.size());
    for (size_t i = 0; i < shards.size(); ++i) shards[i].slots = theirs[i].slots, shards[i].source = theirs[i].primary;
  } else if (std::ranges::all_of(primaries, [](const NodeStatus& server) { return server.keys == 0; })) {
    for (Slot slot = 0; slot < kSlots; ++slot) shards[slot * shards.size() / kSlots].slots.set(slot);
  } else {
    for (const NodeStatus& server : primaries.subspan(1)) {
      if (server.stored_slots.all()) RequireEmpty(server);
    }
    GiveStoredSlots(shards, primaries);
  }
}

// The one with the fewest nodes, and if possible with none on the same host.
Shard& ShardFor(std::vector<Shard>& shards, const ClusterNode& replica) {
  return *std::ranges::min_element(shards, {}, [&](const Shard& shard) {
    return std::pair(shard.nodes.size(), std::ranges::count(shard.nodes, replica.host, &ClusterNode::host));
  });
}

// A replica of a large shard takes as long as its full sync does.
void AwaitReady(ClusterSite& site, const std::set<std::string>& ids) {
  site.Announce(site.Read());
  for (const std::string& id : ids) {
    ClusterSite::Await("waiting for replicas to sync", std::chrono::milliseconds::max(), [&] {
      const ClusterMap map = site.Read();
      const Shard* const shard = map.ShardOfNode(id);
      if (shard == nullptr) Refuse("a node has been removed meanwhile");
      const ClusterNode& node = *shard->Find(id);
      if (node.in_sync) return true;
      const NodeStatus status = site.StatusAt(site.AddressOf(node), map.version);
      if (!status.problem.empty())
        Refuse("{} is on the map, but cannot do its part yet: {}", node.Name(), status.problem);
      return status.is_serving;
    });
  }
  site.Announce(site.Read());
}

}  // namespace

ExitCode CreateCluster(const AdminOptions& options) {
  ClusterSite site(options);
  const size_t count = options.nodes.size() / (1 + options.replicas);
  if (count == 0) Refuse("that takes at least {} servers", 1 + options.replicas);
  std::vector<NodeStatus> servers;
  std::set<std::string> ids;
  for (const Address& address : options.nodes) {
    const ClusterNode& node = servers.emplace_back(Candidate(site, options, address)).node;
    if (!ids.insert(node.id).second) Refuse("{} is named twice, or has a copy of another's cluster.json", node.Name());
  }
  ClusterMap map{.id = SecureRandomHex(kClusterIdDigits), .version = 1, .term_ms = options.term_ms};
  for (size_t i = 0; i < count; ++i)
    map.shards.push_back({.id = SecureRandomHex(kClusterIdDigits), .nodes = {servers[i].node}});
  GiveSlots(map.shards, std::span(servers).first(count), options);
  for (const NodeStatus& replica : std::span(servers).subspan(count)) {
    RequireEmpty(replica);
    Shard& shard = ShardFor(map.shards, replica.node);
    RequireAlike(replica, servers[&shard - map.shards.data()]);
    shard.nodes.push_back(replica.node);
  }
  site.Create(map);
  AwaitReady(site, ids);
  return ReportOnCluster(options, /*needs_links=*/false);  // The first sync may take hours.
}

ExitCode AddNode(const AdminOptions& options) {
  ClusterSite site(options);
  const ClusterMap before = site.Read();
  const NodeStatus server = Candidate(site, options, options.nodes.front());
  RequireEmpty(server);
  const std::string beside = options.replica_of ? site.IdAt(before, *options.replica_of) : "";
  if (options.replica_of) RequireAlike(server, site.StatusAt(site.AddressOf(before.ShardOfNode(beside)->primary())));
  site.Edit([&](ClusterMap& map) {
    if (map.ShardOfNode(server.node.id) != nullptr) return false;
    for (const Shard& shard : map.shards) {
      if (std::ranges::count(shard.nodes, server.node.Name(), &ClusterNode::Name) > 0)
        Refuse("the map has another node at {}. Remove that first", server.node.Name());
    }
    if (!options.replica_of) map.shards.push_back({.id = SecureRandomHex(kClusterIdDigits), .nodes = {server.node}});
    else if (Shard* const shard = map.ShardOfNode(beside)) shard->nodes.push_back(server.node);
    else Refuse("its primary has been removed meanwhile");
    return true;
  });
  AwaitReady(site, {server.node.id});
  PrintLine(fmt::format(
      "Added {}{}", server.node.Name(),
      options.replica_of ? " as a replica." : " as a shard with no slots. `cluster rebalance` gives it some."));
  return ExitCode::kDone;
}

ExitCode ReplaceNode(const AdminOptions& options) {
  ClusterSite site(options);
  if (options.nodes.size() != 2) Refuse("name the server that is gone, and then the one that takes its place");
  const ClusterMap before = site.Read();
  const std::string gone = site.IdAt(before, options.nodes.front());
  const Shard& shard = *before.ShardOfNode(gone);
  const std::string name = shard.Find(gone)->Name();
  if (shard.nodes.size() > 1) Refuse("the shard of {} has replicas. Fail over to one, or remove them first", name);
  if (site.StatusOf(shard.primary())) Refuse("{} is running", name);
  const NodeStatus server = Candidate(site, options, options.nodes.back());
  if (server.stored_slots != shard.slots && !options.force) {
    Refuse(
        "{} has {} keys of the slots {}, and the shard's are {}. With --force it deletes any others, and does without "
        "those that it lacks",
        server.node.Name(), server.keys, FormatSlots(server.stored_slots), FormatSlots(shard.slots));
  }
  site.Edit([&](ClusterMap& map) {
    if (map.ShardOfNode(server.node.id) != nullptr) return false;
    Shard* const now = map.ShardOfNode(gone);
    if (now == nullptr || now->nodes.size() > 1) Refuse("somebody else is changing the cluster");
    now->nodes.push_back(server.node);
    map.Promote(server.node.id);
    now->nodes.resize(1);
    return true;
  });
  AwaitReady(site, {server.node.id});
  return ShowCluster(options);
}

ExitCode FailOverShard(const AdminOptions& options) {
  ClusterSite site(options);
  const ClusterMap before = site.Read();
  const std::string named = site.IdAt(before, options.nodes.front());
  const Shard& shard = *before.ShardOfNode(named);
  const auto heir = std::ranges::find_if(shard.nodes, [&](const ClusterNode& node) {
    return named == shard.primary().id ? node.in_sync : node.id == named;
  });
  if (heir == shard.nodes.end()) Refuse("{} has no replica that is in sync", shard.primary().Name());
  if (options.takeover && site.StatusOf(shard.primary()))
    Refuse("{} is running, so --takeover could lose writes", shard.primary().Name());
  site.Announce(before);
  Remote::Words request = {"CLUSTER", "FAILOVER"};
  if (options.takeover) request.emplace_back("TAKEOVER");
  site.Connect(site.AddressOf(*heir)).Call(request);
  const bool has_succeeded =
      ClusterSite::Await("failing over", std::chrono::milliseconds(4 * before.term_ms) + std::chrono::seconds(10), [&] {
        const std::optional<NodeStatus> status = site.StatusOf(*heir);
        return status && status->is_serving;
      });
  if (!has_succeeded) Refuse("{} has not taken over. The log of {} says why", heir->Name(), shard.primary().Name());
  site.Announce(site.Read());
  PrintLine(fmt::format("{} is now the primary, in the place of {}.", heir->Name(), shard.primary().Name()));
  return ExitCode::kDone;
}

ExitCode PromoteCluster(const AdminOptions& options) {
  ClusterSite site(options);
  site.Announce(site.Edit([](ClusterMap& map) {
    for (Shard& shard : map.shards) shard.source = {};
    return true;
  }));
  return ShowCluster(options);
}

// Every node acts only on a map that it has saved, so the newest of theirs is as good as the one that was lost.
ExitCode RecoverCluster(const AdminOptions& options) {
  ClusterSite site(options);
  const auto map_at = [&](const Address& address) {
    return ClusterMap::Decode(site.Connect(address).Call({"REPLCONF", "CLUSTER", "MAP"}).text);
  };
  ClusterMap newest = map_at(options.nodes.front());
  if (newest.shards.empty()) Refuse("that server has seen no map");
  for (uint64_t version = 0; std::exchange(version, newest.version) != newest.version;) {
    for (const std::vector<Shard> shards = newest.shards; const Shard& shard : shards) {
      for (const ClusterNode& node : shard.nodes) {
        if (!site.StatusOf(node)) Refuse("{} cannot be reached, and may have a newer map. Start it first", node.Name());
        ClusterMap theirs = map_at(site.AddressOf(node));
        if (theirs.id == newest.id && theirs.version > newest.version) newest = std::move(theirs);
      }
    }
  }
  site.Announce(site.Restore(std::move(newest)));
  return ShowCluster(options);
}

}  // namespace scoria
