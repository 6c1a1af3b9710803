// A real etcd and real servers, on loopback.
#pragma once

#include <atomic>
#include <deque>
#include <thread>

#include "server/topology/cluster_map.h"
#include "tests/replication/group.h"

namespace scoria {

// Passes connections on to a port, unless it is cut. It then takes them, and says nothing.
class Wire {
 public:
  explicit Wire(int to_port);
  ~Wire();

  int port() const { return port_; }
  std::atomic<bool> is_cut = false;

 private:
  void Carry(int to_port, const std::stop_token& stop) const;

  const int port_ = UnusedPort();
  const int listener_;
  std::jthread thread_;
};

class Etcd {
 public:
  Etcd() { Start(); }
  void Start();
  void Kill() { process_.reset(); }
  void Wipe();

  Process& process() { return *process_; }
  int port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }

 private:
  TempDirectory files_;
  const int port_ = UnusedPort();
  const int peer_port_ = UnusedPort();
  std::optional<Process> process_;
};

// Each node reaches etcd by a wire of its own, and logs in to the others as a user of its own, so that it can be cut
// off.
class TestCluster {
 public:
  // Long enough that a busy machine does not pass for a failure, and short enough to wait for one.
  static constexpr const char* kLongTermMs = "60000";
  static constexpr const char* kShortTermMs = "1500";

  explicit TestCluster(size_t nodes, const std::string& flags = "");

  Node& operator[](size_t index) { return nodes_[index]; }
  size_t size() const { return nodes_.size(); }
  Etcd& etcd() { return etcd_; }
  std::string Name(size_t index) const { return "127.0.0.1:" + nodes_[index].port(); }

  // `scoria-admin cluster`, in whose words #2 stands for that node's address.
  Words AdminCommand(std::string_view line) const;
  std::string Admin(int exit_code, std::string_view line) const;
  void Create(std::string_view line) const { Admin(0, "create " + std::string(line)); }

  ClusterMap Map() const;
  size_t IndexOf(const ClusterNode& node) const;
  size_t PrimaryOf(std::string_view key) const;
  void AwaitHealth() const;
  void CutOff(size_t index, bool is_cut);
  // Waits until the keys of the slots that have left are deleted, stops every node, and checks its directory.
  void ExpectAllSound();
  std::string Logs();

 private:
  Etcd etcd_;
  std::deque<Wire> wires_;
  std::deque<Node> nodes_;
};

// Follows MOVED, and tries again when it is told to, as a cluster's client does. Throws if a node cannot be reached.
class RoutingClient {
 public:
  explicit RoutingClient(const Node& first) : port_(std::stoi(first.port())) {}
  Value Run(const Words& words);

 private:
  int port_;
  std::map<int, std::unique_ptr<SocketClient>> connections_;
};

}  // namespace scoria
