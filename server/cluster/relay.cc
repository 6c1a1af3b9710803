#include "server/cluster/relay.h"

#include "base/progress.h"
#include "server/topology/routes.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr std::chrono::seconds kRelayTimeout(5);
constexpr size_t kMessagesInFlight = 1024;

}  // namespace

// The queues share each message, so all of them together hold about as much as the longest.
void Relay::Publish(std::string_view channel, std::string_view message, GroupId group) {
  const std::string_view words[] = {"REPLCONF", "CLUSTER", "PUBLISH", channel, message};
  const auto shared =
      std::make_shared<const Message>(Message{OwnedRequest(Request(words)), OwnedRequest::BytesFor(words), group});
  const uint64_t max_bytes = runtime_.config.Get()->limits.memory.relayed_messages();
  const MutexLock lock(mutex_);
  FollowMap();
  for (const auto& [name, queue] : queues_) {
    if (queue->bytes > max_bytes) continue;
    queue->bytes += shared->bytes;
    queue->messages.push_back(shared);
    if (queue->messages.size() == 1) queue->filled.Raise();
  }
}

void Relay::FollowMap() {
  if (std::exchange(map_, runtime_.routes.map()) == map_) return;
  auto outdated = std::exchange(queues_, {});
  for (const Shard& shard : map_->shards) {
    for (const ClusterNode& node : shard.nodes) {
      if (node.id == runtime_.routes.node_id() || map_->ShardOfNode(runtime_.routes.node_id()) == nullptr) continue;
      const std::string name = fmt::format("{} {} {}", node.id, node.Name(), node.tls_port);
      if (queues_.insert(outdated.extract(name)).inserted) continue;
      const auto queue = queues_[name] = std::make_shared<Queue>();
      queue->stop =
          threads_.Start("relay", [this, node, queue](const std::stop_token& stop) { Send(node, *queue, stop); });
    }
  }
  for (const auto& [name, queue] : outdated) queue->stop.request_stop();
}

void Relay::Send(const ClusterNode& node, Queue& queue, const std::stop_token& stop) {
  PeerLink link(runtime_.config, node, kRelayTimeout, stop);
  while (queue.filled.Wait(kNever, stop)) {
    MutexLock lock(mutex_);
    const auto messages = std::exchange(queue.messages, {});
    const size_t bytes = queue.bytes;
    lock.Unlock();
    try {
      link.Check();
      for (size_t sent = 0, answered = 0; answered < messages.size(); ++answered) {
        for (; sent < std::min(messages.size(), answered + kMessagesInFlight); ++sent) {
          runtime_.store.log().WaitUntilLogged(messages[sent]->group);
          link.Send(messages[sent]->request.view());
        }
        link.Receive();
      }
    } catch (const std::exception& error) {
      Log(LogLevel::kVerbose, "Messages did not reach {}: {}", node.Name(), error.what());
    }
    lock.Lock();
    queue.bytes -= bytes;
  }
}

}  // namespace scoria
