// A server in this process, with no sockets and no background work.
#pragma once

#include <memory>
#include <string>

#include "base/clock.h"
#include "server/app/server.h"
#include "tests/support/paths.h"
#include "tests/support/redis_client.h"

namespace rocksdb {
class Env;
}

namespace scoria {

class Pipeline;

class TestServer {
 public:
  // `flags` are as on the command line: "--databases 2".
  explicit TestServer(const Clock& clock, std::string_view flags = "", rocksdb::Env* files = nullptr);
  ~TestServer();

  // Closes and opens the same directory. Destroy the clients first.
  void Reopen(std::string_view more_flags = "");
  void Close() { server_.reset(); }

  Server& operator*() { return *server_; }
  Server* operator->() { return server_.get(); }
  const TempDirectory& directory() const { return directory_; }

 private:
  TempDirectory directory_;
  const Clock& clock_;
  std::string flags_;
  rocksdb::Env* files_;
  std::unique_ptr<Server> server_;
};

// Takes the path that a connection does, on the caller's thread: as a network thread first, and then as a worker.
class LocalClient : public RedisClient {
 public:
  explicit LocalClient(Server& server, bool is_local = true);
  ~LocalClient() override;

  void SendBytes(std::string_view bytes) override;

  bool finished() const { return finished_; }
  int trips_to_worker() const { return trips_to_worker_; }
  int batches_of_cold_rows() const { return batches_of_cold_rows_; }

 private:
  bool Fill(std::string& buffer) override;
  void Drive();

  Server& server_;
  std::unique_ptr<Pipeline> pipeline_;
  bool finished_ = false;
  int trips_to_worker_ = 0;
  int batches_of_cold_rows_ = 0;
};

}  // namespace scoria
