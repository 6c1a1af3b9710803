#include "server/replication/failover.h"

#include <algorithm>

#include "base/progress.h"
#include "server/app/server.h"
#include "server/clients/client_registry.h"
#include "server/clients/pause.h"
#include "server/exec/executor.h"
#include "server/link/link_options.h"
#include "server/replication/replicas.h"
#include "server/replication/replication.h"
#include "storage/engine/store.h"

namespace scoria {

bool Failover::Start(const Terms& terms) {
  const std::lock_guard lock(mutex_);
  if (state_ != State::kNone) return false;
  state_ = State::kWaitingForSync;
  server_.pause().HoldWrites(true);
  thread_ = std::jthread([this, terms](const std::stop_token& stop) {
    try {
      Run(terms, stop);
    } catch (const std::exception& error) {
      Log(LogLevel::kWarning, "The failover has been given up: {}", error.what());
    }
    server_.pause().HoldWrites(false);
    for (const auto& client : server_.clients().All()) client->Wake();
    state_ = State::kNone;
  });
  return true;
}

void Failover::Abort() {
  const std::lock_guard lock(mutex_);
  thread_.request_stop();
}

void Failover::Join() {
  std::unique_lock lock(mutex_);
  std::jthread thread = std::move(thread_);
  lock.unlock();
  if (thread.joinable()) thread.join();
}

void Failover::Run(const Terms& terms, const std::stop_token& stop) {
  const int64_t started_us = SteadyUs();
  Executor executor(server_);
  // A write that was let in just before the pause may commit late. Only under the gate is the offset final.
  for (bool done = false; !done;) {
    const Address successor = AwaitSuccessor(terms, started_us, stop);
    executor.Transact(LockSet::Gate(), Thread::kWorker, [&](Transaction& /*txn*/) {
      done = terms.force || HasEverything(successor);
      if (done) HandOver(successor, stop);
    });
  }
}

bool Failover::HasEverything(const Address& replica) {
  Store& store = server_.store();
  store.committer().WaitUntilLogged(store.committer().committed());
  return std::ranges::any_of(server_.replicas().statuses(), [&](const ReplicaStatus& status) {
    return status.address == replica && status.online && status.logged >= store.backlog().end();
  });
}

void Failover::HandOver(const Address& successor, const std::stop_token& stop) {
  state_ = State::kInProgress;
  const std::shared_ptr<const Config> config = server_.config().Get();
  LinkOptions options = OptionsForLinkTo(successor, *config);
  options.tick = [&] {
    if (stop.stop_requested()) throw Stopped();
  };
  Link link(std::move(options));
  link.LogIn(config->replication.user, config->replication.password);
  if (const Value reply = link.Call({"REPLICAOF", "NO", "ONE"}); reply.kind == Value::Kind::kError) {
    throw LinkError(reply.text);
  }
  server_.Reconfigure([&](Config& settings) { settings.replication.primary = successor; });
  server_.replication().ObeySettings();
}

Address Failover::AwaitSuccessor(const Terms& terms, int64_t started_us, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    for (const ReplicaStatus& replica : server_.replicas().statuses()) {
      const bool is_wanted = terms.target.value_or(replica.address) == replica.address;
      if (is_wanted && HasEverything(replica.address)) return replica.address;
    }
    if (terms.timeout_ms != 0 && (SteadyUs() - started_us) / 1000 >= terms.timeout_ms) {
      if (terms.force && terms.target) return *terms.target;
      throw std::runtime_error("no replica caught up in time");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  throw Stopped();
}

}  // namespace scoria
