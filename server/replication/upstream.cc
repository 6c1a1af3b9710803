#include "server/replication/upstream.h"

#include "base/progress.h"
#include "server/app/server.h"
#include "server/clients/client_registry.h"
#include "server/link/link_options.h"
#include "server/replication/replayer.h"
#include "server/replication/replicas.h"
#include "storage/maintenance/reclaimer.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kMaxUsBetweenAcknowledgements = 1'000'000;

}  // namespace

Upstream::Upstream(Server& server, Follower& follower, std::stop_token stop)
    : server_(server), follower_(follower), stop_(std::move(stop)), executor_(server), link_(OptionsForLink()) {
  const Address primary = follower.status().primary;
  client_ = server.clients().Add(
      {.address = fmt::format("{}:{}", primary.host, primary.port)}, [] {}, server.NowMs());
  client_->kind = ClientKind::kPrimary;
}

Upstream::~Upstream() { server_.Forget(*client_); }

LinkOptions Upstream::OptionsForLink() {
  LinkOptions options = OptionsForLinkTo(follower_.status().primary, executor_.config());
  options.tick = [this] {
    ThrowIfRetired();
    if (client_ && client_->killed) throw LinkError("its connection was killed");
  };
  return options;
}

Store& Upstream::store() { return server_.store(); }

void Upstream::ThrowIfRetired() const {
  if (stop_.stop_requested()) throw Stopped();
}

GroupId Upstream::Transact(LockSet locks, absl::FunctionRef<void(Transaction&)> body) {
  if (locks.empty()) locks.AddKey({});
  GroupId group = 0;
  executor_.Transact(std::move(locks), Thread::kWorker, [&](Transaction& txn) {
    ThrowIfRetired();
    txn.Replay();
    body(txn);
    executor_.Deliver(txn, nullptr);
    group = txn.depends_on();
  });
  executor_.ServeBlockedClients(Thread::kWorker);
  return group;
}

void Upstream::Assume(Role role) {
  if (store().role() != role) Transact(LockSet::Gate(), [&](Transaction& /*txn*/) { store().Assume(role); });
}

void Upstream::ReplaceData(absl::FunctionRef<void(const StoreOptions&)> fill) {
  follower_.UpdateStatus([](LinkStatus& status) {
    status.stage = LinkStatus::Stage::kSyncing;
    status.sync_bytes = 0;
  });
  Log(LogLevel::kNotice, "Starting a full sync from the primary");
  const Store::Loan loan(store());
  const ScratchFolder staging(store().directory());
  fill(loan.OptionsFor(staging.path(), Role::kMirror));
  SyncDirectory(DataDirectory::RowsPath(staging.path()));

  server_.reclaimer().Suspend([&] {
    Transact(LockSet::Gate(), [&](Transaction& txn) {
      server_.replicas().DropAll();
      store().Assume(Role::kMirror);
      store().ExchangeRowsWith(staging.path());
      for (DbIndex db = 0; db < txn.databases(); ++db) txn.AddEffect({Effect::Kind::kSwapped, db});
    });
  });
  Log(LogLevel::kNotice, "The full sync is complete");
}

void Upstream::NoteSyncBytes(uint64_t bytes) {
  follower_.UpdateStatus([&](LinkStatus& status) { status.sync_bytes += bytes; });
  if (store().room() == Room::kReserveSpent) throw OutOfSpace("the disk has no room for a second copy of the data");
}

Request Upstream::Receive() try {
  if (std::exchange(holds_request_, true)) requests_.Pop();
  while (true) {
    const MemoryBudget& memory = executor_.config().limits.memory;
    const RequestLimits limits{.max_value_bytes = memory.one_value(), .max_request_bytes = memory.one_request()};
    if (const std::optional<Request> request = requests_.Front(limits)) return *request;
    if (streaming_) {
      if (eager_ && !link_.HasInput(0ms)) store().committer().WaitUntilLogged(applied_.group);
      do Acknowledge(/*regardless=*/false);
      while (!link_.HasInput(synced_.offset < applied_.offset ? 10ms : 100ms));
      WaitForSpace();
    }
    const std::string_view bytes = link_.Peek();
    requests_.Append(bytes);
    appended_bytes_ += bytes.size();
    link_.Consume(bytes.size());
    client_->last_active_ms = server_.NowMs();
    follower_.UpdateStatus([this](LinkStatus& status) { status.heard_at_us = link_.heard_at_us(); });
  }
} catch (const ProtocolError& error) {
  throw ReplayError(fmt::format("cannot take one of its commands: {}", error.what()));
}

// A replica can refuse no write, so it falls behind instead.
void Upstream::WaitForSpace() {
  for (; store().room() == Room::kReserveSpent; std::this_thread::sleep_for(100ms)) Acknowledge(/*regardless=*/true);
}

void Upstream::StartStreaming(uint64_t offset, bool eagerly) {
  streaming_ = true;
  eager_ = eagerly;
  NoteApplied(offset, store().committer().committed());
  logged_ = synced_ = {.next = applied_};
  follower_.UpdateStatus([this](LinkStatus& status) {
    status.stage = LinkStatus::Stage::kUp;
    status.error.clear();
    status.heard_at_us = link_.heard_at_us();
  });
  Log(LogLevel::kNotice, "Following the primary from offset {}", offset);
  AcknowledgeNow();
}

void Upstream::AcknowledgeNow() {
  store().committer().WaitUntilLogged(applied_.group);
  Acknowledge(/*regardless=*/true);
}

bool Upstream::Trail::Advance(GroupId reached, Mark applied) {
  if (applied.group <= reached) next = applied;
  if (next.group > reached) return false;
  const uint64_t before = std::exchange(offset, next.offset);
  next = applied;
  return offset != before;
}

void Upstream::Acknowledge(bool regardless) {
  const Committer& committer = store().committer();
  const bool synced_more = synced_.Advance(committer.synced(), applied_);
  const bool logged_more = logged_.Advance(committer.logged(), applied_);
  const bool is_due = SteadyUs() - acknowledged_at_us_ >= kMaxUsBetweenAcknowledgements;
  if (!regardless && !is_due && !synced_more && !logged_more) return;
  acknowledged_at_us_ = SteadyUs();
  link_.Send({"REPLCONF", "ACK", std::to_string(logged_.offset), "FACK", std::to_string(synced_.offset)});
}

}  // namespace scoria
