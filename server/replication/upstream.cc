#include "server/replication/upstream.h"

#include "base/progress.h"
#include "server/clients/clients.h"
#include "server/link/link_options.h"
#include "server/replication/replayer.h"
#include "server/replication/replicas.h"
#include "storage/maintenance/space_monitor.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

// Far more than is consumed between two turns, so that the socket empties faster than the primary can fill it.
constexpr size_t kMaxBytesTakenInOneTurn = 8 << 20;

bool HasKeys(const Store& store) {
  for (DbIndex db = 0; db < store.databases(); ++db) {
    if (store.LoggedCounts(db).keys > 0) return true;
  }
  return false;
}

}  // namespace

Upstream::Upstream(const FollowerParts& parts, const Address& primary, std::stop_token stop, LinkOutcome& outcome)
    : parts_(parts),
      stop_(std::move(stop)),
      outcome_(outcome),
      executor_(parts.runtime),
      link_(OptionsForLink(primary)) {
  client_ = runtime().clients.registry.Add(
      {.address = fmt::format("{}:{}", primary.host, primary.port)}, [] {}, runtime().NowMs());
  client_->kind = ClientKind::kPrimary;
}

Upstream::~Upstream() { runtime().clients.Forget(*client_); }

LinkOptions Upstream::OptionsForLink(const Address& primary) {
  LinkOptions options = OptionsForLinkTo(primary, executor_.config());
  options.tick = [this] {
    ThrowIfStopped();
    if (client_ && client_->killed()) throw LinkError("its connection was killed");
  };
  return options;
}

void Upstream::ThrowIfStopped() const {
  if (stop_.stop_requested()) throw Stopped();
}

GroupId Upstream::Transact(LockSet locks, absl::FunctionRef<void(Transaction&)> body) {
  return executor_.Transact(std::move(locks), [&](Attempt& attempt) {
    ThrowIfStopped();
    attempt.txn.Replay();
    body(attempt.txn);
  });
}

void Upstream::Assume(Role role) {
  if (store().role() != role) Transact(LockSet::Gate(), [&](Transaction& gate) { store().Assume(role, gate); });
}

void Upstream::ForgetPosition() {
  Transact(LockSet::Gate(), [&](Transaction& gate) {
    parts_.replicas.DropAll();
    store().ForgetPosition(gate);
  });
  UpdateStatus([](LinkStatus& status) { status.redis_id.clear(); });
}

void Upstream::ReplaceData(absl::FunctionRef<void(const StoreOptions&)> fill) {
  outcome_.had_full_sync = true;
  ForgetPosition();
  UpdateStatus([loading = !HasKeys(store())](LinkStatus& status) {
    status.stage = LinkStatus::Stage::kSyncing;
    status.sync_bytes = 0;
    status.loading = loading;
  });
  Log(LogLevel::kNotice, "Starting a full sync from the primary");
  const uint64_t free_bytes = parts_.space_monitor.report().volume.free;
  const Store::SecondBudget budget(store());
  const ScratchFolder staging(store().directory());
  try {
    fill(budget.OptionsFor(staging.path(), Role::kMirror));
  } catch (const OutOfSpace& error) {
    if (outcome_.free_bytes_needed == 0) outcome_.free_bytes_needed = free_bytes + free_bytes / 4;
    throw OutOfSpace(fmt::format(
        "the disk has no room for a second copy of the data ({}). Make {} MB free; or stop this server, remove {}, and "
        "start it again",
        error.what(), (outcome_.free_bytes_needed >> 20) + 1,
        Quote(DataDirectory::RowsPath(store().directory().path()))));
  }

  parts_.reclaimer.Suspend([&] {
    Transact(LockSet::Gate(), [&](Transaction& gate) {
      store().ReplaceRowsWith(staging.path(), gate);
      for (DbIndex db = 0; db < gate.databases(); ++db) gate.AddEffect({Effect::Kind::kSwapped, db});
    });
  });
  UpdateStatus([](LinkStatus& status) { status.loading = false; });
  Log(LogLevel::kNotice, "The full sync is complete");
}

void Upstream::RequireRoomFor(uint64_t bytes) {
  const VolumeUsage volume = parts_.space_monitor.report().volume;
  const uint64_t needed = bytes + volume.budget().reserve() / 2;
  if (needed <= volume.free) return;
  outcome_.free_bytes_needed = needed;
  throw OutOfSpace(fmt::format("it takes {} MB", (bytes >> 20) + 1));
}

void Upstream::NoteSyncBytes(uint64_t bytes) {
  UpdateStatus([&](LinkStatus& status) { status.sync_bytes += bytes; });
  if (store().headroom().room() == Room::kReserveSpent) throw OutOfSpace("it filled up");
}

std::string_view Upstream::Peek() {
  if (spool_ && spool_->empty() && outcome_.up_since_us != 0) spool_.reset();
  if (!spool_) return link_.Peek();
  TakeIn(*spool_);
  return spool_->Peek();
}

// A Redis that has written its file straight to the socket holds its commands back until it hears an acknowledgement,
// so we send them all along, though they say 0.
void Upstream::TakeIn(Spool& spool) {
  AcknowledgeIfDue();
  size_t taken = 0;
  while (spool.empty() || (taken < kMaxBytesTakenInOneTurn && may_spool() && link_.HasInput(0ms))) {
    const std::string_view bytes = link_.Peek();
    spool.Push(bytes);
    taken += bytes.size();
    link_.Consume(bytes.size());
  }
}

Request Upstream::Receive() try {
  if (std::exchange(holds_request_, true)) requests_.Pop();
  while (true) {
    const RequestLimits limits = ReplayLimits(executor_.config().limits.memory);
    if (const std::optional<Request> request = requests_.Front(limits)) return *request;
    if (outcome_.up_since_us != 0 && (!spool_ || spool_->empty())) AwaitInput();
    const std::string_view bytes = Peek();
    requests_.Append(bytes);
    appended_bytes_ += bytes.size();
    Consume(bytes.size());
    client_->last_active_ms = runtime().NowMs();
    UpdateStatus([this](LinkStatus& status) { status.heard_at_us = link_.heard_at_us(); });
  }
} catch (const ProtocolError& error) {
  throw ReplayError(fmt::format("cannot take one of its commands: {}", error.what()));
}

void Upstream::AwaitInput() {
  if (eager_ && !link_.HasInput(0ms)) store().log().WaitUntilLogged(applied_.group);
  do AcknowledgeIfDue();
  while (!link_.HasInput(synced_.offset < applied_.offset ? 10ms : 100ms));
  // A replica can refuse no write, so on a full disk it falls behind instead.
  Headroom& headroom = store().headroom();
  for (; headroom.room() == Room::kReserveSpent || headroom.holds(/*may_grow=*/true); AcknowledgeIfDue()) {
    headroom.AwaitImprovement(acknowledgement_due_, stop_);
    ThrowIfStopped();
  }
}

void Upstream::StartStreaming(uint64_t offset, bool eagerly) {
  outcome_.up_since_us = SteadyUs();
  eager_ = eagerly;
  NoteApplied(offset, store().log().committed());
  logged_ = synced_ = {.next = applied_};
  UpdateStatus([this](LinkStatus& status) {
    status.stage = LinkStatus::Stage::kUp;
    status.error.clear();
    status.needs_operator = false;
    status.heard_at_us = link_.heard_at_us();
  });
  Log(LogLevel::kNotice, "Following the primary from offset {}", offset);
  AcknowledgeNow();
}

void Upstream::AcknowledgeNow() {
  store().log().WaitUntilLogged(applied_.group);
  acknowledgement_due_ = {};
  AcknowledgeIfDue();
}

bool Upstream::DurableOffset::Advance(GroupId mark, Position applied) {
  if (applied.group <= mark) next = applied;
  if (next.group > mark) return false;
  const uint64_t before = std::exchange(offset, next.offset);
  next = applied;
  return offset != before;
}

void Upstream::AcknowledgeIfDue() {
  const CommitLog& log = store().log();
  const bool synced_more = synced_.Advance(log.synced(), applied_);
  const bool logged_more = logged_.Advance(log.logged(), applied_);
  if (!synced_more && !logged_more && After({}) < acknowledgement_due_) return;
  acknowledgement_due_ = After(outcome_.up_since_us != 0 ? 1s : 100ms);
  link_.Send({"REPLCONF", "ACK", std::to_string(logged_.offset), "FACK", std::to_string(synced_.offset)});
}

}  // namespace scoria
