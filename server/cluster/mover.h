#pragma once

#include <atomic>
#include <exception>
#include <thread>

#include "server/cluster/peer.h"
#include "server/exec/runtime.h"
#include "storage/shard/slot_transfer.h"

namespace scoria {

// The source's side of one move. See slot_keeper.h for the other. A thread of its own copies the keys, until what is
// left would take only a moment.
class Mover {
 public:
  // It raises `on_ready` once there is reason to call Finish.
  Mover(const Runtime& runtime, const ClusterMap& map, SlotMove move, std::atomic<uint64_t>& moved_bytes,
        Signal& on_ready);

  const SlotMove& move() const { return move_; }
  const ClusterNode& target() const { return target_; }
  bool is_ready() const { return is_ready_; }
  // Throws whatever has ended the copying.
  void ThrowIfFailed() const;

  // Call it with the slots held. Sends the rest, and returns once both shards are sure to do their part if the map
  // comes to give the target the slots, whoever of them fails. Throws std::runtime_error.
  void Finish(const Shard& source);

 private:
  void Copy(uint64_t version, const std::stop_token& stop);
  void Send(std::string_view batch);
  void AwaitBatches(size_t left_in_flight = 0);
  void SendAllThatIsDue(Deadline deadline);
  Value Call(std::vector<std::string> words);

  const Runtime& runtime_;
  const SlotMove move_;
  const ClusterNode target_;
  std::atomic<uint64_t>& moved_bytes_;
  std::stop_source stop_;
  PeerLink link_;
  std::optional<SlotSender> sender_;
  size_t batches_in_flight_ = 0;
  KeyCounts counts_;  // Of the keys that the target has, and so in the end of those that we have.
  std::exception_ptr failure_;
  std::atomic<bool> is_ready_ = false;  // The thread has let go of all the above.
  std::jthread thread_;
};

}  // namespace scoria
