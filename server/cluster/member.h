// A node of a cluster on etcd. One thread reads the map at each tick, does what it says, and proposes changes.
//
// Nobody runs consensus here. Every decision is a compare-and-swap of the map, so of two that conflict one fails:
//
// - A replica that is in sync, and has not promised for a term, makes the replica with the most data the primary.
// - A primary takes a silent replica out of sync, so as not to need its promise; and puts back one that has caught up.
// - A primary hands its shard to a replica, or slots to another shard, having first stopped serving them.
//
// So etcd is written only when something changes, and a healthy cluster does not need it at all. A proposal is saved
// before it is sent, and sent again until its outcome is known. Meanwhile the node does only what both maps allow.
#pragma once

#include <absl/functional/function_ref.h>

#include "server/cluster/heartbeats.h"
#include "server/cluster/mover.h"
#include "server/cluster/slot_keeper.h"
#include "server/topology/etcd.h"
#include "storage/log/journal.h"

namespace scoria {

class Replication;

class Member {
 public:
  Member(const Runtime& runtime, Routes& routes, Replication& replication, SlotKeeper& keeper, NodeFile file);

  // Whether a node must open its store as a mirror, until it knows whose data is the latest.
  static bool StartsAsMirror(const NodeFile& file);
  void Start();

  // ---- For commands, from any thread. These never wait. ----

  NodeStatus Status();
  void ReadMapIfBehind(uint64_t version);
  // Promises not to stand for a term, if the node that asks is the primary that it knows.
  NodeStatus AnswerHeartbeat(std::string_view primary_id, uint64_t epoch);

  enum class Succession {
    kNone,
    kPlanned,   // The primary makes way, once this replica has all that it has.
    kForced,    // As if the primary had fallen silent.
    kTakeover,  // The same, even for a replica that is not in sync, whose promise the primary does not need.
  };
  void Succeed(Succession how);
  void HandOverTo(std::string_view node_id);

 private:
  using Edit = absl::FunctionRef<bool(ClusterMap&, Shard& own)>;
  // With etcd, since this process started.
  enum class Contact { kUntried, kNeverMade, kLost, kKept };

  // member.cc: following the map.
  void Run(const std::stop_token& stop);
  void Step();
  void Read();
  void Adopt(MapAtRevision found);
  bool Propose(Edit edit);
  bool SendProposal();
  void Apply();
  Duties DutiesByMap() const;
  std::set<std::string> PossibleSuccessors() const;
  void ChangeDuties(const Duties& duties, bool changes_role);
  void KeepEntryCurrent();

  // succession.cc: who is primary, and who may be.
  void Confirm();
  void TendReplicas();
  void HandOver(ClusterNode heir);
  void StandIfDue();
  std::string BestSuccessor(const std::string& first_id);

  // moves.cc: which slots it has.
  void TendMove();

  const ClusterMap& map() const { return file_.last.map; }
  const Shard* shard() const { return map().ShardOfNode(file_.id); }
  bool is_primary() const { return shard() != nullptr && shard()->primary().id == file_.id; }
  bool has_read_etcd() const { return contact_ >= Contact::kLost; }
  std::chrono::milliseconds term() const { return std::chrono::milliseconds(map().term_ms); }
  std::optional<Address> AddressToFollow() const;

  const Runtime& runtime_;
  Routes& routes_;
  Replication& replication_;
  SlotKeeper& keeper_;

  // ---- Only for its own thread. ----
  NodeFile file_;
  EtcdMap etcd_;
  Contact contact_ = Contact::kUntried;
  uint64_t confirmed_epoch_ = 0;  // In which it has made sure that no replica has data that it lacks.
  const int64_t started_us_;
  Duties duties_;
  int64_t leading_since_us_ = 0;
  SlotSet handing_over_;
  // While it has replicas, which it must be able to place in its history.
  std::optional<Journal::Subscription> history_;

  // ---- Shared with commands. ----
  Signal wake_;
  std::atomic<uint64_t> applied_version_ = 0;
  std::atomic<uint64_t> following_epoch_ = 0;
  std::atomic<uint64_t> moved_bytes_ = 0;
  Mutex mutex_;
  int64_t promised_at_us_ ABSL_GUARDED_BY(mutex_);  // At first when it started, since it may have promised just before.
  bool is_standing_ ABSL_GUARDED_BY(mutex_) = false;
  Succession succession_ ABSL_GUARDED_BY(mutex_) = Succession::kNone;
  std::string heir_ ABSL_GUARDED_BY(mutex_);
  std::string etcd_error_ ABSL_GUARDED_BY(mutex_);
  std::string move_error_ ABSL_GUARDED_BY(mutex_);

  Heartbeats heartbeats_;
  std::optional<Mover> mover_;
  std::jthread thread_;
};

}  // namespace scoria
