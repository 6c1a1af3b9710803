#include "tools/admin/remote_cluster.h"

#include <algorithm>

namespace scoria {

// Each range is: first, last, and then the nodes, the primary first. A node that does not know its own host gives none.
std::vector<RemoteShard> ShardsOf(Remote& server) {
  if (server.Info("cluster")["cluster_enabled"] != "1") return {};
  std::vector<RemoteShard> shards;
  SlotSet covered;
  for (const Value ranges = server.Call({"CLUSTER", "SLOTS"}); const Value& range : ranges.elements) {
    const Value& node = ElementOf(range, 2);
    Address primary{ElementOf(node, 0).text, ElementOf(node, 1).integer};
    if (primary.host.empty()) primary.host = server.address().host;
    if (!IsHostName(primary.host)) server.Fail("it names a node that has no host");
    auto shard = std::ranges::find(shards, primary, &RemoteShard::primary);
    if (shard == shards.end()) shard = shards.insert(shard, {primary});
    for (int64_t slot = ElementOf(range, 0).integer; slot <= ElementOf(range, 1).integer; ++slot)
      shard->slots.set(slot);
    covered |= shard->slots;
  }
  if (!covered.all()) server.Fail("no node of its cluster serves the slots " + FormatSlots(~covered));
  return shards;
}

RemoteData::RemoteData(const ServerAddress& server) {
  const std::vector<RemoteShard> shards = ShardsOf(servers_.emplace_back(server));
  if (!shards.empty()) {
    servers_.clear();
    server_of_slot_.resize(kSlots);
  }
  for (ServerAddress node = server; const RemoteShard& shard : shards) {
    for (Slot slot = 0; slot < kSlots; ++slot) {
      if (shard.slots[slot]) server_of_slot_[slot] = servers_.size();
    }
    node.address = shard.primary;
    servers_.emplace_back(node);
  }
  for (Remote& remote : servers_) readers_.emplace_back(remote);
}

bool RemoteData::has_exact_deadlines() const { return std::ranges::all_of(readers_, &KeyReader::has_exact_deadlines); }

std::vector<KeySummary> RemoteData::Read(const Remote::Words& keys) {
  std::map<size_t, std::vector<size_t>> places_by_server;
  for (size_t place = 0; place < keys.size(); ++place) places_by_server[ServerOf(keys[place])].push_back(place);
  std::vector<KeySummary> summaries(keys.size());
  for (const auto& [server, places] : places_by_server) {
    Remote::Words own;
    for (const size_t place : places) own.push_back(keys[place]);
    for (size_t i = 0; KeySummary & summary : readers_[server].Read(own)) summaries[places[i++]] = std::move(summary);
  }
  return summaries;
}

Remote::Words RemoteData::Lacking(const Remote::Words& keys) {
  Remote::Words lacking;
  for (const std::string& key : keys) {
    servers_[ServerOf(key)].Ask({"EXISTS", key}, [&](const Value& reply) {
      if (reply.integer == 0) lacking.push_back(key);
    });
  }
  for (Remote& server : servers_) server.Drain();
  return lacking;
}

}  // namespace scoria
