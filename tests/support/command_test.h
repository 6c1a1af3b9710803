#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "tests/support/fake_clock.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {

using namespace std::chrono_literals;

// A server in this process with a fake clock, and one client of it.
class CommandTest : public testing::Test {
 protected:
  explicit CommandTest(std::string_view flags = "") : server_(clock_, flags), client_(NewClient()) {}

  Value Run(std::string_view line) { return client_->Run(line); }
  Value Run(const Words& words) { return client_->Run(words); }
  LocalClient& client() { return *client_; }
  std::unique_ptr<LocalClient> NewClient() { return std::make_unique<LocalClient>(*server_); }

  Server& server() { return *server_; }
  const TempDirectory& directory() const { return server_.directory(); }

  void Advance(std::chrono::milliseconds time) { clock_.Advance(time); }
  // Does what the sweeper would have done by now.
  void Sweep();
  // Destroy any other clients first.
  void Reopen(std::string_view flags = "");
  // How many rows a column family holds, once all is applied.
  int64_t RowsIn(std::string_view family);

 private:
  FakeClock clock_;
  TestServer server_;
  std::unique_ptr<LocalClient> client_;
};

inline const Value kWrongType = Err("WRONGTYPE Operation against a key holding the wrong kind of value");

}  // namespace scoria
