#include "server/net/network_thread.h"

#include <asio/executor_work_guard.hpp>
#include <asio/post.hpp>

#include "base/allocator.h"
#include "base/clock.h"
#include "server/exec/runtime.h"
#include "server/net/connection.h"
#include "storage/engine/key_warmer.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr int64_t kPatienceUs = 50;  // About what a group costs, whatever its size: two thread switches and a write.
constexpr size_t kWaitersWorthWriting = 64;
// Enough to spread the cost of two thread switches. A larger batch would leave other workers idle.
constexpr size_t kRowsWorthFetching = 24;

}  // namespace

NetworkThread::NetworkThread(const Runtime& runtime, asio::thread_pool& workers)
    : runtime_(runtime), workers_(workers), thread_([this] {
        pthread_setname_np(pthread_self(), "network");
        JoinNextArena();
        const auto keep_running = asio::make_work_guard(context_);
        context_.run();
      }) {}

NetworkThread::~NetworkThread() { Stop(); }

void NetworkThread::Stop() {
  context_.stop();
  if (thread_.joinable()) thread_.join();
}

void NetworkThread::AbandonClients() {
  for (const auto& [address, connection] : connections_) connection->Abandon();
}

void NetworkThread::Adopt(std::unique_ptr<Transport> transport, Peer peer, std::string input) {
  asio::post(context_,
             [this, transport = std::move(transport), peer = std::move(peer), input = std::move(input)]() mutable {
               const auto connection = std::make_shared<Connection>(*this, std::move(transport));
               connections_[connection.get()] = connection;
               connection->Start(std::move(peer), input);
             });
}

void NetworkThread::PumpAtEndOfTurn(std::shared_ptr<Connection> connection) {
  readers_.push_back(std::move(connection));
  PostEndOfTurn();
}

void NetworkThread::AwaitLog(std::shared_ptr<Connection> connection, GroupId group) {
  log_waiters_.push_back({std::move(connection), group});
  wants_log_progress_ = true;
  if (runtime_.store.log().logged() >= group) return NoteLogProgress();
  awaited_group_ = std::max(awaited_group_, group);
  PostEndOfTurn();
}

void NetworkThread::Fetch(std::shared_ptr<Connection> connection, std::vector<std::string> rows) {
  to_fetch_.connections.push_back(std::move(connection));
  std::ranges::move(rows, std::back_inserter(to_fetch_.rows));
  to_fetch_.rows.size() >= kRowsWorthFetching ? StartFetch() : PostEndOfTurn();
}

void NetworkThread::StartFetch() {
  asio::post(workers_, [this, batch = std::exchange(to_fetch_, {})]() mutable {
    FetchRows(runtime_, std::move(batch.rows));
    asio::post(context_, [connections = std::move(batch.connections)] {
      for (const auto& connection : connections) connection->OnBackFromWorker();
    });
  });
}

void NetworkThread::PostEndOfTurn() {
  if (!std::exchange(end_of_turn_posted_, true)) asio::post(context_, [this] { EndTurn(); });
}

void NetworkThread::EndTurn() {
  KeyWarmer warmer(runtime_.store);
  for (const auto& connection : readers_) connection->Prepare(warmer);
  // While most keys are hot, the thread switches for the others would cost more than they save.
  const bool most_are_cold = warmer.Warm() >= std::max(KeyWarmer::kColdKeysWorthAWorker, readers_.size() * 3 / 4);
  for (const auto& connection : readers_) {
    if (most_are_cold) connection->NoteColdCrowd();
    connection->Pump();
  }
  if (!readers_.empty() && clients_due_back_ > 0) {
    clients_due_back_ -= std::min(clients_due_back_, readers_.size());
    last_exchange_us_ = SteadyUs();
  }
  readers_.clear();
  if (!to_fetch_.connections.empty()) StartFetch();
  end_of_turn_posted_ = false;
  ExpediteIfFull();
}

// Busy clients write again as soon as they are answered. Left alone they split into small groups that take turns, each
// with a write and perhaps a sync of its own. So a group stays open until the one before is logged, and then for as
// long as that one's clients keep coming back. A lone writer is back by the time that it writes, and never waits.
void NetworkThread::ExpediteIfFull() {
  CommitLog& log = runtime_.store.log();
  if (awaited_group_ != log.logged() + 1) return;
  const bool has_room = clients_due_back_ > 0 && log_waiters_.size() < kWaitersWorthWriting;
  if (has_room && SteadyUs() - last_exchange_us_ < kPatienceUs) return PostEndOfTurn();
  clients_due_back_ = 0;
  log.Expedite(std::exchange(awaited_group_, 0));
}

void NetworkThread::NoteLogProgress() {
  if (wants_log_progress_.exchange(false)) asio::post(context_, [this] { PumpLogWaiters(); });
}

void NetworkThread::PumpLogWaiters() {
  const GroupId logged = runtime_.store.log().logged();
  clients_due_back_ = 0;
  for (LogWaiter& waiter : std::exchange(log_waiters_, {})) {
    clients_due_back_ += waiter.group <= logged;
    if (waiter.group <= logged) waiter.connection->OnLogged();
    else AwaitLog(std::move(waiter.connection), waiter.group);
  }
  last_exchange_us_ = SteadyUs();
}

}  // namespace scoria
