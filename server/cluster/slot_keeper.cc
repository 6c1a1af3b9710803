#include "server/cluster/slot_keeper.h"

#include "server/cluster/peer.h"
#include "server/exec/executor.h"
#include "server/scripting/library.h"
#include "server/topology/routes.h"
#include "storage/engine/store.h"
#include "storage/log/command_stream.h"
#include "storage/shard/ownership.h"
#include "storage/shard/slot_transfer.h"

namespace scoria {
namespace {

void AddMissingLibraries(Transaction& txn, const LibrariesRow& theirs) {
  const auto name_of = [](const std::string& source) { return Library::NameOf(source, Library::Standing::kAccepted); };
  LibrariesRow ours = LibrariesRow::Decode(txn.Libraries().value());
  const size_t count = ours.sources.size();
  for (const std::string& source : theirs.sources) {
    if (std::ranges::count(ours.sources, name_of(source), name_of) == 0) ours.sources.push_back(source);
  }
  if (ours.sources.size() > count) txn.SetLibraries(ours);
}

}  // namespace

bool SlotKeeper::Begin(Transaction& txn, std::string_view move_id, uint64_t version, std::string_view libraries) {
  const Routes& routes = runtime_.routes;
  const std::shared_ptr<const ClusterMap> map = routes.map();
  if (map->version < version) return false;
  const SlotMove* const move = map->FindMove(move_id);
  if (move == nullptr || move->to != routes.shard_id()) throw Error("that move is not on the map");
  SlotsRow row = runtime_.store.slots();
  MutexLock lock(mutex_);
  if (arrival_.move_id == move_id || (row.pending && row.pending->move_id == move_id))
    throw Error("that move has had its try");
  lock.Unlock();
  if (!routes.leads() || row.owned != map->FindShard(move->to)->slots || row.has_strays || row.pending) return false;
  if (runtime_.store.is_replica()) throw Error("the target is following a Redis");

  txn.RequireGate();
  row.has_strays = true;
  txn.SetSlots(row);
  AddMissingLibraries(txn, LibrariesRow::Decode(libraries));
  lock.Lock();
  arrival_ = {std::string(move_id), txn.keyspace(0)};
  return true;
}

SlotSet SlotKeeper::ArrivingSlots(Transaction& txn, std::string_view move_id) const {
  const std::shared_ptr<const ClusterMap> map = runtime_.routes.map();
  const SlotMove* const move = map->FindMove(move_id);
  const MutexLock lock(mutex_);
  if (move == nullptr || arrival_.move_id != move_id || txn.read_only()) throw Error("that move is off");
  if (arrival_.keyspace != txn.keyspace(0)) throw Error("the target was flushed");
  return move->slots;
}

KeyCounts SlotKeeper::Take(Transaction& txn, std::string_view move_id, std::string_view batch) {
  if (runtime_.store.headroom().room() != Room::kEnough) throw Error("the target has no room");
  ApplySlotBatch(txn, ArrivingSlots(txn, move_id), batch);
  return txn.stray_counts();
}

void SlotKeeper::Prepare(Transaction& txn, std::string_view move_id, const KeyCounts& counts) {
  txn.RequireGate();
  SlotsRow row = runtime_.store.slots();
  row.pending = {std::string(move_id), row.owned | ArrivingSlots(txn, move_id), txn.keyspace(0), counts};
  txn.SetSlots(row);
}

void SlotKeeper::Settle(Transaction& txn, std::string_view move_id) {
  ArrivingSlots(txn, move_id);
  const std::shared_ptr<const ClusterMap> map = runtime_.routes.map();
  const Shard* const shard = map->ShardOfNode(runtime_.routes.node_id());
  if (shard == nullptr ||
      !AwaitReplicas(runtime_.store, runtime_.config, ReplicasInSync(*shard), kPatienceForReplicas)) {
    throw Error("a replica of the target is behind");
  }
}

bool SlotKeeper::IsBehind(const ClusterMap& map, const Shard& shard) const {
  if (runtime_.store.role() == Role::kMirror) return false;
  const SlotsRow row = runtime_.store.slots();
  return row.owned != shard.slots || (row.pending && map.FindMove(row.pending->move_id) == nullptr);
}

void SlotKeeper::CatchUp(const Shard& shard) {
  Store& store = runtime_.store;
  Executor(runtime_).Transact(LockSet::Gate(), [&](Attempt& attempt) {
    if (store.role() == Role::kMirror) return;
    attempt.txn.Replay();  // Neither a pause nor following a Redis may put this off.
    SlotsRow row = store.slots();
    if (row.owned == shard.slots) {
      row.pending.reset();
      return attempt.txn.SetSlots(row);
    }
    OwnSlots(attempt.txn, shard.slots);
    store.commands().End();  // No command tells a Redis that follows us of this, so it must start again.
  });
}

bool SlotKeeper::MayDeleteStrays(const SlotsRow& row) const {
  if (!row.has_strays || row.pending || runtime_.store.is_replica()) return false;
  const std::shared_ptr<const ClusterMap> map = runtime_.routes.map();
  const MutexLock lock(mutex_);
  return map->FindMove(arrival_.move_id) == nullptr;
}

// No move can begin while there are strays, so only slots that leave can add any behind the cursor.
bool SlotKeeper::DeleteSomeStrays() {
  Store& store = runtime_.store;
  Executor executor(runtime_);
  const SlotsRow row = store.slots();
  if (!MayDeleteStrays(row)) {
    pass_.reset();
    return false;
  }
  if (!pass_ || pass_->owned != row.owned) {
    executor.Transact(LockSet::Gate(), [](Attempt& /*attempt*/) {});  // Waits out the last batch of a move that is off.
    pass_ = {.owned = row.owned};
  }
  store.log().WaitForRoom();
  bool has_written = false;
  const std::optional<std::string> next = DeleteStrays(store, pass_->from, [&](auto body) {
    executor.Transact({}, [&](Attempt& attempt) {
      has_written = !attempt.txn.read_only();
      body(attempt.txn);
    });
  });
  if (!has_written) return false;
  if (next) {
    pass_->from = *next;
    return true;
  }
  executor.Transact(LockSet::Gate(), [&](Attempt& attempt) {
    SlotsRow now = store.slots();
    if (attempt.txn.read_only() || now.owned != pass_->owned) return;
    now.has_strays = false;
    attempt.txn.SetSlots(now);
  });
  pass_.reset();
  return true;
}

}  // namespace scoria
