#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/process.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

using testing::HasSubstr;

// Runs a program to its end, and returns what it wrote.
std::string OutputOf(const Words& command, std::string_view input = "", int expected_exit = 0) {
  Process program(command, input);
  EXPECT_EQ(program.Wait(), expected_exit) << program.output();
  return program.output();
}

class NetworkTest : public testing::Test {
 protected:
  Words Tool(const char* program, const Words& arguments) const {
    Words command = {program, "-h", "127.0.0.1", "-p", std::to_string(server_.port())};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  }

  void TearDown() override { EXPECT_TRUE(server_.process().running()) << server_.process().output(); }

  ServerProcess server_{{ProgramPath("scoria-server"), "--maxmemory", "256mb", "--io-threads", "2"}};
  std::unique_ptr<SocketClient> client_ = server_.Connect();
};

TEST_F(NetworkTest, RedisCliPipesScansAndFindsBigKeys) {
  std::string commands = "HSET wide a 1 b 2\r\n";
  for (int i = 0; i < 1000; ++i) commands += fmt::format("SET key:{} {}\r\n", i, std::string(i + 1, 'v'));
  EXPECT_THAT(OutputOf(Tool("redis-cli", {"--pipe"}), commands), HasSubstr("errors: 0, replies: 1001"));
  EXPECT_EQ(std::ranges::count(OutputOf(Tool("redis-cli", {"--scan", "--pattern", "key:*"})), '\n'), 1000);
  EXPECT_THAT(OutputOf(Tool("redis-cli", {"--bigkeys"})),
              testing::ContainsRegex("Biggest string found .*key:999.* has 1000 bytes"));
  EXPECT_THAT(OutputOf(Tool("redis-cli", {"help", "set"})), HasSubstr("key value [NX|XX|IFEQ value"));
}

TEST_F(NetworkTest, RedisBenchmarkRunsItsWholeSuite) {
  const std::string output = OutputOf(Tool("redis-benchmark", {"-q", "-n", "400", "-c", "10", "-P", "4"}));
  EXPECT_THAT(output, testing::Not(testing::ContainsRegex("ERR|WARN|Error")));
  EXPECT_EQ(client_->Run("GET counter:__rand_int__"), Bulk("400"));
}

TEST_F(NetworkTest, ClientMaySendAWholePipelineBeforeItReads) {
  const std::string value(200, 'v');
  client_->Run({"SET", "k", value});
  std::string pipeline;
  for (int i = 0; i < 100'000; ++i) pipeline += "*2\r\n$4\r\nINCR\r\n$1\r\nn\r\n*2\r\n$3\r\nGET\r\n$1\r\nk\r\n";
  client_->SendBytes(pipeline);
  EXPECT_EQ(server_.Connect()->Run("PING"), Status("PONG"));
  for (int i = 1; i <= 100'000; ++i) {
    ASSERT_EQ(client_->Receive().integer, i);
    ASSERT_EQ(client_->Receive().text, value);
  }
}

TEST_F(NetworkTest, WriterThatOutrunsTheServerIsHeldBackAndNotClosed) {
  ASSERT_EQ(client_->Run("CONFIG SET client-query-buffer-limit 1mb"), Ok());
  std::string commands;
  for (int i = 0; i < 200'000; ++i) commands += "*2\r\n$4\r\nINCR\r\n$1\r\nn\r\n";
  EXPECT_THAT(OutputOf(Tool("redis-cli", {"--pipe"}), commands), HasSubstr("errors: 0, replies: 200000"));
}

TEST_F(NetworkTest, ReplyThatIsStuckInItsSocketCountsAgainstMaxmemoryClients) {
  ASSERT_EQ(client_->Run("CONFIG SET maxmemory-clients 1mb"), Ok());
  client_->Run("SETRANGE k 30000000 x");
  const auto deaf = server_.Connect();
  deaf->Send("GET k");
  EXPECT_TRUE(Eventually([&] { return InfoField(client_->Run("INFO"), "evicted_clients") == "1"; }));
}

TEST_F(NetworkTest, LargestValueRoundTripsAndALargerOneIsRefusedByName) {
  std::string value(32 << 20, 'v');
  value[12345678] = '\0';
  ASSERT_EQ(client_->Run({"SET", "k", value}), Ok());
  EXPECT_TRUE(client_->Run("GET k").text == value);
  client_->SendBytes("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$33554433\r\n" + value.substr(0, 1 << 20));
  EXPECT_EQ(client_->Receive(), Err("ERR Protocol error: invalid bulk length: maxmemory allows 33554432 bytes"));
  EXPECT_EQ(client_->TryReceive(), std::nullopt);
}

TEST_F(NetworkTest, RepliesComeBeforeTheErrorAndTheCloseForAMalformedRequest) {
  client_->SendBytes("SET k v\r\n*1\r\nPING\r\nPING\r\n");
  EXPECT_EQ(client_->Receive(), Ok());
  EXPECT_EQ(client_->Receive(), Err("ERR Protocol error: expected '$', got 'P'"));
  EXPECT_EQ(client_->TryReceive(), std::nullopt);
}

TEST_F(NetworkTest, ClientThatHasStoppedSendingStillGetsItsReplies) {
  client_->SendBytes("SET k v\r\nKEYS *\r\n");
  client_->StopSending();
  EXPECT_EQ(client_->Receive(), Ok());
  EXPECT_EQ(client_->Receive(), BulkArray({"k"}));
  EXPECT_EQ(client_->TryReceive(), std::nullopt);
}

TEST_F(NetworkTest, SweeperAndTimersRunByThemselves) {
  client_->Run("SET k v PX 20");
  EXPECT_EQ(client_->Run("BLPOP nothing 0.05"), NilArray());
  EXPECT_TRUE(Eventually([&] { return client_->Run("DBSIZE") == Integer(0); }));
}

TEST_F(NetworkTest, BlockedClientThatHasGoneTakesNothing) {
  auto worker = server_.Connect();
  worker->Send("BLPOP jobs 0");
  const auto blocked_clients = [&] { return InfoField(client_->Run("INFO clients"), "blocked_clients"); };
  ASSERT_TRUE(Eventually([&] { return blocked_clients() == "1"; }));
  worker.reset();
  ASSERT_TRUE(Eventually([&] { return blocked_clients() == "0"; }));
  client_->Run("RPUSH jobs a");
  EXPECT_EQ(client_->Run("LLEN jobs"), Integer(1));
}

TEST(Tls, ClientNeedsACertificateWhichMayLogItIn) {
  const TempDirectory keys;
  WriteFile(keys / "openssl.cnf", "[req]\nstring_mask = MASK:0x800\ndistinguished_name = req\n");  // Names in UTF-16.
  for (const std::string name : {"server", "ann", "stranger"}) {
    OutputOf({"openssl", "req", "-config", keys / "openssl.cnf", "-x509", "-newkey", "ec", "-pkeyopt",
              "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=" + name, "-keyout", keys / (name + ".key"), "-out",
              keys / (name + ".crt")});
  }
  const std::string port = std::to_string(UnusedPort());
  const ServerProcess server({ProgramPath("scoria-server"), "--tls-port", port, "--tls-cert-file", keys / "server.crt",
                              "--tls-key-file", keys / "server.key", "--tls-ca-cert-file", keys / "ann.crt",
                              "--tls-auth-clients-user", "CN", "--user", "ann", "on", "~*", "+@all"});
  const auto cli = [&](const std::string& name, const Words& arguments) {
    Words command = {"redis-cli", "-h",
                     "127.0.0.1", "-p",
                     port,        "--tls",
                     "--cacert",  keys / "server.crt",
                     "--cert",    keys / (name + ".crt"),
                     "--key",     keys / (name + ".key")};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  };
  EXPECT_EQ(OutputOf(cli("ann", {"ACL", "WHOAMI"})), "ann\n");
  const std::string value(1 << 20, 'v');
  EXPECT_EQ(OutputOf(cli("ann", {"-x", "SET", "k"}), value), "OK\n");
  EXPECT_TRUE(OutputOf(cli("ann", {"GET", "k"})) == value + "\n");
  OutputOf(cli("stranger", {"PING"}), "", /*expected_exit=*/1);

  // It exits with 1 if the stream ends without close_notify.
  for (const char* const last_words : {"QUIT\r\n", "CLIENT KILL USER ann SKIPME no\r\n", "*x\r\n"}) {
    OutputOf({"openssl", "s_client", "-quiet", "-connect", "127.0.0.1:" + port, "-cert", keys / "ann.crt", "-key",
              keys / "ann.key"},
             last_words);
  }

  const auto admin = server.Connect();
  OutputOf({"openssl", "genpkey", "-algorithm", "ed25519", "-out", keys / "other-algorithm.key"});
  for (const char* const wrong : {"ann.key", "other-algorithm.key"}) {
    EXPECT_THAT(admin->Run({"CONFIG", "SET", "tls-key-file", keys / wrong}).text,
                HasSubstr("cannot use 'tls-key-file'"));
  }
  EXPECT_EQ(admin->Run({"CONFIG", "SET", "tls-ca-cert-file", keys / "stranger.crt"}), Ok());
  EXPECT_EQ(OutputOf(cli("stranger", {"ACL", "WHOAMI"})), "default\n");
}

}  // namespace
}  // namespace scoria
