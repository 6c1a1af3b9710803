#include "tests/cluster/test_cluster.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "server/topology/etcd.h"
#include "server/topology/node_state.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

int LoopbackSocket(int port, decltype(&connect) attach) {
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address);  // A failure shows when it is used.
  return descriptor;
}

MapAtRevision ReadFrom(const Etcd& etcd) { return EtcdMap({.urls = {etcd.url()}}, 60s).Read(); }

}  // namespace

Wire::Wire(int to_port) : listener_(LoopbackSocket(port_, bind)) {
  if (listen(listener_, SOMAXCONN) != 0) throw std::runtime_error("cannot listen");
  thread_ = std::jthread([this, to_port](const std::stop_token& stop) { Carry(to_port, stop); });
}

Wire::~Wire() {
  thread_ = {};
  close(listener_);
}

// What was sent while it was cut arrives afterwards, however late, as it may on a real network.
void Wire::Carry(int to_port, const std::stop_token& stop) const {
  std::vector<pollfd> ends;  // In pairs, and then the listener.
  for (std::vector<char> buffer(1 << 16); !stop.stop_requested();) {
    ends.push_back({listener_, POLLIN});
    const int ready = poll(ends.data(), is_cut ? 0 : ends.size(), 20);
    const bool has_caller = ends.back().revents != 0;
    ends.pop_back();
    if (ready <= 0 || is_cut) continue;
    for (size_t i = 0; i < ends.size(); ++i) {
      if (ends[i].revents == 0 || ends[i].fd < 0) continue;
      const ssize_t size = read(ends[i].fd, buffer.data(), buffer.size());
      if (size > 0 && send(ends[i ^ 1].fd, buffer.data(), size, MSG_NOSIGNAL) == size) continue;
      for (const size_t end : {i, i ^ 1}) close(std::exchange(ends[end].fd, -1));
    }
    std::erase_if(ends, [](const pollfd& end) { return end.fd < 0; });
    if (!has_caller) continue;
    ends.push_back({accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), POLLIN});
    ends.push_back({LoopbackSocket(to_port, connect), POLLIN});
  }
  for (const pollfd& end : ends) close(end.fd);
}

void Etcd::Start() {
  const std::string peer = "http://127.0.0.1:" + std::to_string(peer_port_);
  process_.emplace(Words{"etcd", "--data-dir", files_ / "etcd", "--listen-client-urls", url(),
                         "--advertise-client-urls", url(), "--listen-peer-urls", peer, "--initial-advertise-peer-urls",
                         peer, "--initial-cluster", "default=" + peer, "--heartbeat-interval", "10",
                         "--election-timeout", "100"});
  const bool is_up = Eventually([&] {
    try {
      return ReadFrom(*this).revision >= 0;
    } catch (const EtcdError&) {
      return false;
    }
  });
  if (!is_up) throw std::runtime_error("etcd did not start: " + process_->output());
}

void Etcd::Wipe() {
  Kill();
  std::filesystem::remove_all(files_ / "etcd");
  Start();
}

TestCluster::TestCluster(size_t nodes, const std::string& flags) {
  std::string users;
  for (size_t i = 0; i < nodes; ++i)
    users += fmt::format(" --user node{} on >pw +ping +psync +replconf +cluster|syncslots", i);
  for (size_t i = 0; i < nodes; ++i) {
    nodes_.emplace_back(Scoria(fmt::format(
        "--cluster-enabled yes --cluster-etcd http://127.0.0.1:{} --masteruser node{} --masterauth pw {} {}",
        wires_.emplace_back(etcd_.port()).port(), i, users, flags)));
    nodes_.back().RunAgainIfClosed();
  }
}

Words TestCluster::AdminCommand(std::string_view line) const {
  Words words = {ProgramPath("scoria-admin"), "cluster"};
  for (const Words given = SplitWords(line).value(); const std::string& word : given) {
    words.push_back(word.starts_with('#') ? Name(std::stoul(word.substr(1))) : word);
  }
  words.insert(words.begin() + 3, {"--etcd", etcd_.url()});
  return words;
}

std::string TestCluster::Admin(int exit_code, std::string_view line) const {
  Process admin(AdminCommand(line));
  EXPECT_EQ(admin.Wait(), exit_code) << line << ": " << admin.output();
  return admin.output();
}

ClusterMap TestCluster::Map() const { return ReadFrom(etcd_).map; }

size_t TestCluster::IndexOf(const ClusterNode& node) const {
  return std::ranges::find(nodes_, std::to_string(node.port), &Node::port) - nodes_.begin();
}

size_t TestCluster::PrimaryOf(std::string_view key) const { return IndexOf(Map().OwnerOf(SlotOf(key))->primary()); }

void TestCluster::AwaitHealth() const {
  std::string report;
  const bool is_well = Eventually([&] {
    Process admin(AdminCommand("status"));
    const int exit_code = admin.Wait();
    report = admin.output();
    if (exit_code != 0) std::this_thread::sleep_for(100ms);
    return exit_code == 0;
  });
  if (!is_well) throw std::runtime_error(report);
}

void TestCluster::CutOff(size_t index, bool is_cut) {
  wires_[index].is_cut = is_cut;
  for (size_t other = 0; other < size(); ++other) {
    for (const auto& [door, caller] : {std::pair(other, index), {index, other}}) {
      nodes_[door].Run(fmt::format("ACL SETUSER node{} {}", caller, is_cut ? "off" : "on"));
      if (is_cut) nodes_[door].Run(fmt::format("CLIENT KILL USER node{}", caller));
    }
  }
}

void TestCluster::ExpectAllSound() {
  for (Node& node : nodes_) {
    EXPECT_TRUE(Eventually([&] { return !NodeStatus::Decode(node.Run("REPLCONF CLUSTER STATUS 0").text).has_strays; }));
    node.Run("CONFIG SET shutdown-timeout 0");
  }
  for (Node& node : nodes_) ExpectSound(node);
}

std::string TestCluster::Logs() {
  std::string logs;
  for (size_t i = 0; i < size(); ++i)
    logs += fmt::format("---- #{} at {}\n{}", i, Name(i), nodes_[i].process().output());
  return logs;
}

Value RoutingClient::Run(const Words& words) {
  for (int hops = 0;; ++hops) {
    std::unique_ptr<SocketClient> connection = std::move(connections_[port_]);
    if (!connection) connection = std::make_unique<SocketClient>(port_);
    Value reply = connection->Run(words);
    connections_[port_] = std::move(connection);
    if (reply.kind != Value::Kind::kError || hops == 200) return reply;
    if (reply.text.starts_with("TRYAGAIN") || reply.text.starts_with("CLUSTERDOWN")) {
      std::this_thread::sleep_for(50ms);
      continue;
    }
    if (!reply.text.starts_with("MOVED")) return reply;
    port_ = std::stoi(reply.text.substr(reply.text.rfind(':') + 1));
  }
}

}  // namespace scoria
