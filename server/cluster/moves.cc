// A primary's part in a move of its slots: starting the mover, and handing the slots over once it is ready.
#include <absl/cleanup/cleanup.h>

#include "base/clock.h"
#include "server/cluster/member.h"
#include "server/exec/executor.h"

namespace scoria {

void Member::TendMove() {
  const SlotMove* const listed = map().MoveOf(shard()->id);
  if (mover_ && (listed == nullptr || listed->id != mover_->move().id)) mover_.reset();
  if (listed == nullptr || listed->from != shard()->id || !duties_.leads) return;
  if (!mover_) mover_.emplace(runtime_, map(), *listed, moved_bytes_, wake_);
  if (!mover_->is_ready()) return;

  const SlotMove move = mover_->move();
  const ClusterNode target = mover_->target();
  const absl::Cleanup end = [this] {
    mover_.reset();
    handing_over_.reset();
    wake_.Raise();
  };
  try {
    mover_->ThrowIfFailed();
    handing_over_ = move.slots;
    Apply();
    mover_->Finish(*shard());
  } catch (const std::runtime_error& error) {
    Log(LogLevel::kWarning, "Moving slots to {} has failed: {}", target.Name(), error.what());
    MutexLock lock(mutex_);
    move_error_ = error.what();
    lock.Unlock();
    handing_over_.reset();
    Apply();
    Propose([&](ClusterMap& next, Shard& /*own*/) { return next.DropMove(move.id); });
    return;
  }
  const bool has_moved = Propose([&](ClusterMap& next, Shard& own) {
    if (!next.DropMove(move.id)) return false;
    own.slots &= ~move.slots;
    next.FindShard(move.to)->slots |= move.slots;
    return true;
  });
  if (!has_moved) return;
  // Were clients sent there before it knows, it would send them back.
  const uint64_t version = map().version;
  AwaitNodes(runtime_.config, {{target}}, version, kPatienceForReplicas,
             [&](const NodeStatus& status) { return status.version >= version; });
  Log(LogLevel::kNotice, "Moved {} slots to {}: {} bytes, with a pause of {} ms", move.slots.count(), target.Name(),
      moved_bytes_.load(), (SteadyUs() - routes_.held_since_us()) / 1000);
}

}  // namespace scoria
