#pragma once

#include <deque>

#include "encoding/slots.h"
#include "tools/admin/key_summary.h"

namespace scoria {

struct RemoteShard {
  Address primary;
  SlotSet slots;
};

// Of the cluster that a server is in. There are none if it is not in cluster mode.
std::vector<RemoteShard> ShardsOf(Remote& server);

// All the data behind an address: that of one server, or of every primary of its cluster.
class RemoteData {
 public:
  explicit RemoteData(const ServerAddress& server);

  std::deque<Remote>& servers() { return servers_; }
  bool is_cluster() const { return !server_of_slot_.empty(); }
  bool has_exact_deadlines() const;

  // Both ask each key's own server.
  std::vector<KeySummary> Read(const Remote::Words& keys);
  Remote::Words Lacking(const Remote::Words& keys);

 private:
  size_t ServerOf(std::string_view key) const { return is_cluster() ? server_of_slot_[SlotOf(key)] : 0; }

  std::deque<Remote> servers_;
  std::deque<KeyReader> readers_;
  std::vector<size_t> server_of_slot_;
};

}  // namespace scoria
