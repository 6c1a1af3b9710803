// Invariant I15, over sockets. `tools/bench memory` measures the same at full size.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <thread>

#include "tests/support/process.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

constexpr int64_t kMb = 1 << 20;

class Budget : public testing::Test {
 protected:
  int64_t Info(std::string_view field) { return std::stoll(InfoField(client_->Run("INFO"), field)); }

  void Together(int count, const std::function<void(SocketClient&)>& work) {
    std::vector<std::jthread> threads(count);
    for (std::jthread& thread : threads) thread = std::jthread([&] { work(*server_.Connect()); });
  }

  void FillCaches() {
    for (int i = 0; i < 8000; ++i) client_->Send({"SET", std::to_string(i), std::string(4000, 'v')});
    for (int i = 0; i < 8000; ++i) client_->Receive();
  }

  bool UsesJemalloc() { return client_->Run("MEMORY PURGE") == Ok(); }

  int64_t PeakResident() {
    const std::string status = ReadFile(fmt::format("/proc/{}/status", Info("process_id")));
    return std::stoll(status.substr(status.find("VmHWM:") + 6)) << 10;
  }

  ServerProcess server_{{ProgramPath("scoria-server"), "--maxmemory", "96mb"}};
  std::unique_ptr<SocketClient> client_ = server_.Connect();
};

TEST_F(Budget, ManyLargeRequestsAndRepliesAreAllServedWithinIt) {
  FillCaches();
  const std::string value(4 * kMb, 'v');
  Together(40, [&](SocketClient& client) {
    EXPECT_TRUE(client.Run({"ECHO", value}).text == value);
    EXPECT_TRUE(client.Run({"ECHO", value}).text == value);
  });
  EXPECT_EQ(Info("evicted_clients"), 0);
  if (UsesJemalloc()) {
    EXPECT_LE(PeakResident(), 120 * kMb);
  }
}

TEST_F(Budget, AClientThatDoesNotReadIsClosedOnceAnotherNeedsItsMemory) {
  client_->Run("SETRANGE k 29999999 x");
  const auto deaf = server_.Connect();
  deaf->Send("GET k");
  ASSERT_TRUE(Eventually([&] { return Info("mem_clients_normal") > 20 * kMb; }));
  EXPECT_EQ(client_->Run("GET k").text.size(), 30'000'000U);
  EXPECT_EQ(Info("evicted_clients"), 1);
}

TEST_F(Budget, SubscribersThatDoNotReadCannotFloodIt) {
  std::vector<std::unique_ptr<SocketClient>> deaf;
  for (int i = 0; i < 20; ++i) deaf.emplace_back(server_.Connect())->Run({"SUBSCRIBE", std::to_string(i)});
  for (int i = 0; i < 3000; ++i) client_->Run({"PUBLISH", std::to_string(i % 20), std::string(100'000, 'm')});
  // Where the flood is slow, they are closed for having stalled before they reach the limit.
  EXPECT_GT(Info("client_output_buffer_limit_disconnections") + Info("evicted_clients"), 0);
  if (UsesJemalloc()) {
    EXPECT_LE(PeakResident(), 120 * kMb);
  }
}

TEST_F(Budget, LargeElementsDoNotPileUpInTheMemtables) {
  const std::string element(11 * kMb, 'e');
  for (int i = 1; i <= 12; ++i) ASSERT_EQ(client_->Run({"RPUSH", "l", element}), Integer(i));
  if (UsesJemalloc()) {
    EXPECT_LE(PeakResident(), 120 * kMb);
  }
}

TEST_F(Budget, TheCachesGiveWayAndGrowBack) {
  FillCaches();
  const int64_t full = Info("used_memory_hot_tier");
  client_->Run("SETRANGE k 38999999 x");
  auto deaf = server_.Connect();
  deaf->Send("GET k");
  EXPECT_TRUE(Eventually([&] { return Info("used_memory_hot_tier") < full / 2; }));
  deaf.reset();
  EXPECT_TRUE(Eventually([&] { return FillCaches(), Info("used_memory_hot_tier") > full / 2; }));
}

TEST_F(Budget, UsedMemoryLeavesOutTheCaches) {
  if (!UsesJemalloc()) GTEST_SKIP() << "a sanitizer takes more memory than the server does";
  FillCaches();
  client_->Run("FLUSHALL");
  EXPECT_TRUE(Eventually([&] { return Info("used_memory") < 48 * kMb; }));
}

TEST_F(Budget, OneUnderTheMinimumIsSaidToBe) {
  ASSERT_EQ(client_->Run("CONFIG SET maxmemory 2mb"), Ok());
  EXPECT_THAT(server_.process().output(), testing::HasSubstr("the least that Scoria runs in is 32 MB"));
}

}  // namespace
}  // namespace scoria
