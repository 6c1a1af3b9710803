#pragma once

#include <asio/io_context.hpp>
#include <asio/thread_pool.hpp>
#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "encoding/system_rows.h"
#include "server/clients/client.h"

namespace scoria {

class Connection;
struct Runtime;
class Transport;

// One event loop, and the connections that it owns. Unless they say otherwise, methods are for its own thread.
class NetworkThread {
 public:
  NetworkThread(const Runtime& runtime, asio::thread_pool& workers);
  ~NetworkThread();

  // From any thread.
  void Adopt(std::unique_ptr<Transport> transport, Peer peer, std::string input = {});
  void NoteLogProgress();
  void Stop();            // Returns once the thread has. The connections stay until this is destroyed.
  void AbandonClients();  // Once it has stopped, and so have the workers.

  // Each turn of the loop reads from every ready socket before it runs anything. So the keys of all are fetched
  // together, and a program with many connections is woken once for all its replies.
  void PumpAtEndOfTurn(std::shared_ptr<Connection> connection);
  // Pumps `connection` again once `group` is logged.
  void AwaitLog(std::shared_ptr<Connection> connection, GroupId group);
  // Has a worker read the rows, along with those that other connections want in this turn, and then hand them all back.
  void Fetch(std::shared_ptr<Connection> connection, std::vector<std::string> rows);
  void Release(Connection& connection) { connections_.erase(&connection); }

  // Where a connection reads what did not fit in its own buffer, and at once passes it on.
  std::span<char> spare_input() { return spare_input_; }
  asio::io_context& context() { return context_; }
  asio::thread_pool& workers() { return workers_; }
  const Runtime& runtime() { return runtime_; }

 private:
  struct LogWaiter {
    std::shared_ptr<Connection> connection;
    GroupId group;
  };

  struct RowBatch {
    std::vector<std::string> rows;
    std::vector<std::shared_ptr<Connection>> connections;
  };

  void StartFetch();
  void PostEndOfTurn();
  void EndTurn();
  void ExpediteIfFull();
  void PumpLogWaiters();

  const Runtime& runtime_;
  asio::thread_pool& workers_;
  asio::io_context context_{1};
  std::unordered_map<Connection*, std::shared_ptr<Connection>> connections_;
  std::vector<char> spare_input_ = std::vector<char>(64 << 10);
  std::vector<LogWaiter> log_waiters_;
  std::vector<std::shared_ptr<Connection>> readers_;  // Those that have had input in this turn.
  RowBatch to_fetch_;
  bool end_of_turn_posted_ = false;
  GroupId awaited_group_ = 0;     // The latest, until it is expedited.
  size_t clients_due_back_ = 0;   // Answered when the last group was logged, less the inputs since.
  int64_t last_exchange_us_ = 0;  // When that count last changed.
  std::atomic<bool> wants_log_progress_ = false;
  std::thread thread_;
};

}  // namespace scoria
