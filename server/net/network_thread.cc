#include "server/net/network_thread.h"

#include <asio/executor_work_guard.hpp>
#include <asio/post.hpp>

#include "server/net/connection.h"
#include "server/server.h"
#include "storage/store.h"

namespace scoria {
namespace {

constexpr int kMaxTurnsForOneGroup = 16;

}  // namespace

NetworkThread::NetworkThread(Server& server, asio::thread_pool& workers)
    : server_(server), workers_(workers), thread_([this] {
        pthread_setname_np(pthread_self(), "network");
        const auto keep_running = asio::make_work_guard(context_);
        context_.run();
      }) {}

NetworkThread::~NetworkThread() { Stop(); }

void NetworkThread::Stop() {
  context_.stop();
  if (thread_.joinable()) thread_.join();
}

void NetworkThread::Adopt(std::unique_ptr<Transport> transport, Peer peer) {
  asio::post(context_, [this, transport = std::move(transport), peer = std::move(peer)]() mutable {
    const auto connection = std::make_shared<Connection>(*this, std::move(transport));
    connections_[connection.get()] = connection;
    connection->Start(std::move(peer));
  });
}

void NetworkThread::AwaitLog(std::shared_ptr<Connection> connection, GroupId group) {
  log_waiters_.push_back({std::move(connection), group});
  awaited_group_ = std::max(awaited_group_, group);
  wants_log_progress_ = true;
  if (server_.store().committer().logged() >= group) return NoteLogProgress();
  ++awaits_;
  if (!std::exchange(expedite_posted_, true)) ExpediteOnceQuiet(kMaxTurnsForOneGroup);
}

// A group costs two thread switches and a write, whatever its size. So it stays open while each turn of the loop brings
// more writers. A lone writer waits for one turn.
void NetworkThread::ExpediteOnceQuiet(int turns_left) {
  asio::post(context_, [this, turns_left, awaits = awaits_] {
    if (awaits_ != awaits && turns_left > 0) return ExpediteOnceQuiet(turns_left - 1);
    expedite_posted_ = false;
    server_.store().committer().Expedite(awaited_group_);
  });
}

void NetworkThread::NoteLogProgress() {
  if (wants_log_progress_.exchange(false)) asio::post(context_, [this] { PumpLogWaiters(); });
}

void NetworkThread::PumpLogWaiters() {
  const GroupId logged = server_.store().committer().logged();
  for (LogWaiter& waiter : std::exchange(log_waiters_, {})) {
    if (waiter.group <= logged) waiter.connection->OnLogged();
    else AwaitLog(std::move(waiter.connection), waiter.group);
  }
}

}  // namespace scoria
