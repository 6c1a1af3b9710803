// kill -9 under load.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "tests/support/process.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

constexpr int kKills = 3;
constexpr int kStepsBeforeKill = 1500;

int64_t NumberIn(const Value& value) { return value.text.empty() ? 0 : std::stoll(value.text); }

// Runs `step` over and over in each of several clients, kills the server in the midst of it, and starts it again.
void KillUnderLoad(ServerProcess& server, int clients, const std::function<void(RedisClient&, int client)>& step) {
  std::atomic<int> steps = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(clients);
    for (int number = 0; number < clients; ++number) {
      threads.emplace_back([&, number, client = server.Connect()] {
        try {
          for (;; ++steps) step(*client, number);
        } catch (const std::runtime_error&) {
          return;  // The server has gone.
        }
      });
    }
    EXPECT_TRUE(Eventually([&] { return steps >= kStepsBeforeKill || !server.process().running(); }));
    server.process().Signal(SIGKILL);
  }
  EXPECT_EQ(server.process().Wait(), 128 + SIGKILL) << server.process().output();
  server.Start();
}

TEST(Crash, LosesNoAcknowledgedWriteTearsNoMsetAndKeepsTheCount) {
  constexpr int kWriters = 6;
  ServerProcess server({ProgramPath("scoria-server"), "--io-threads", "2", "--appendfsync", "no"});
  std::array<int64_t, kWriters> acknowledged{};
  for (int kill = 0; kill < kKills; ++kill) {
    KillUnderLoad(server, kWriters, [&](RedisClient& client, int writer) {
      const int64_t next = acknowledged[writer] + 1;
      EXPECT_EQ(client.Run(fmt::format("MSET left:{0} {1} item:{0}:{1} v right:{0} {1}", writer, next)), Ok());
      acknowledged[writer] = next;
    });

    const auto client = server.Connect();
    int64_t keys = 0;
    for (int writer = 0; writer < kWriters; ++writer) {
      const Value pair = client->Run(fmt::format("MGET left:{0} right:{0}", writer));
      const int64_t stored = NumberIn(pair.elements.at(0));
      ASSERT_EQ(pair.elements.at(0), pair.elements.at(1));
      ASSERT_GE(stored, acknowledged[writer]);
      ASSERT_EQ(std::ssize(client->Run(fmt::format("KEYS item:{}:*", writer)).elements), stored);
      keys += stored + (stored > 0 ? 2 : 0);
    }
    ASSERT_EQ(client->Run("DBSIZE"), Integer(keys));
  }
}

// Accounts whose total never changes, with a count of the transfers that have been made.
class Bank {
 public:
  static void Open(RedisClient& client) { client.Run("MSET a 1000 b 1000 c 1000 d 1000 transfers 0"); }

  static void TransferByWatch(RedisClient& client, const std::string& from, const std::string& to) {
    client.Run({"WATCH", from, to});
    const Value balances = client.Run({"MGET", from, to});
    client.Run("MULTI");
    client.Run({"SET", from, std::to_string(NumberIn(balances.elements.at(0)) - 7)});
    client.Run({"SET", to, std::to_string(NumberIn(balances.elements.at(1)) + 7)});
    client.Run("INCR transfers");
    EXPECT_NE(client.Run("EXEC").kind, Value::Kind::kError);
  }

  // Declares none of its keys.
  static void TransferByScript(RedisClient& client, const std::string& from, const std::string& to) {
    constexpr const char* kScript =
        "redis.call('SET', ARGV[1], redis.call('GET', ARGV[1]) - 3) redis.call('SET', ARGV[2], redis.call('GET', "
        "ARGV[2]) + 3) "
        "return redis.call('INCR', 'transfers')";
    EXPECT_EQ(client.Run({"EVAL", kScript, "0", from, to}).kind, Value::Kind::kInteger);
  }

  // Returns the count of transfers.
  static int64_t Audit(RedisClient& client) {
    const Value values = client.Run("MGET transfers a b c d");
    int64_t total = 0;
    for (const Value& balance : std::span(values.elements).subspan(1)) total += NumberIn(balance);
    EXPECT_EQ(total, 4000);
    return NumberIn(values.elements.at(0));
  }
};

TEST(Crash, TransfersKeepTheirTotalAndNoReaderSeesOneThatIsThenLost) {
  constexpr int kClients = 9;
  ServerProcess server({ProgramPath("scoria-server"), "--io-threads", "2", "--hot-tier-size", "0"});
  Bank::Open(*server.Connect());
  std::array<int64_t, kClients> seen{};
  for (int kill = 0; kill < kKills; ++kill) {
    KillUnderLoad(server, kClients, [&](RedisClient& client, int number) {
      thread_local std::mt19937 random(number);
      const unsigned from = random() % 4;
      const std::string names[] = {{static_cast<char>('a' + from)},
                                   {static_cast<char>('a' + (from + 1 + random() % 3) % 4)}};
      if (number % 3 == 0) Bank::TransferByWatch(client, names[0], names[1]);
      else if (number % 3 == 1) Bank::TransferByScript(client, names[0], names[1]);
      else seen[number] = Bank::Audit(client);
    });
    ASSERT_GE(Bank::Audit(*server.Connect()), std::ranges::max(seen));
  }
  EXPECT_GT(std::ranges::max(seen), 0);
}

}  // namespace
}  // namespace scoria
