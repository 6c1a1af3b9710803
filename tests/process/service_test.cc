// The process as its operator meets it: signals, logs, descriptors, and a start that takes a while.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "tests/support/process.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;

const Value kLoading = Err("LOADING Redis is loading the dataset in memory");

std::string Encoded(const Words& words) { return EncodeRequest(OwnedRequest(words).view()); }

// A server that is started by a shell, in a folder of its own, and is given no `dir`.
class Service : public testing::Test {
 protected:
  // Returns the first client.
  std::unique_ptr<SocketClient> Start(std::string_view flags = "", std::string_view before = "true") {
    server_.emplace(Words{"sh", "-c",
                          fmt::format("cd '{}' && {} && exec '{}' --port {} --maxmemory 64mb {}", folder_.path(),
                                      before, ProgramPath("scoria-server"), port_, flags)});
    std::unique_ptr<SocketClient> client;
    Eventually([&] {
      try {
        client = std::make_unique<SocketClient>(port_);
      } catch (const std::system_error&) {
        if (!server_->running()) throw std::runtime_error(server_->output());
      }
      return client != nullptr;
    });
    return client;
  }

  std::unique_ptr<SocketClient> StartAndLoad(std::string_view flags = "", std::string_view before = "true") {
    auto client = Start(flags, before);
    Eventually([&] { return client->Run("PING") != kLoading; });
    return client;
  }

  // On a slow machine, LOADING is answered before the import has begun.
  static void AwaitImport(SocketClient& client) {
    ASSERT_TRUE(Eventually([&] { return InfoField(client.Run("INFO persistence"), "loading_stage") == "importing"; }));
  }

  // An append-only file that takes this long to import on any machine. It sets `k`.
  void WriteSlowFile(int seconds) {
    const std::string tenth = "local start = os.clock() while os.clock() < start + 0.1 do end";
    std::string file = Encoded({"SET", "k", "v"});
    for (int i = 0; i < 10 * seconds; ++i) file += Encoded({"EVAL", tenth, "0", std::string(10'000, 'x')});
    WriteFile(folder_ / "appendonly.aof", file);
  }

  TempDirectory folder_;
  const int port_ = UnusedPort();
  std::optional<Process> server_;
};

TEST_F(Service, TheWorkingFolderIsTheDirectoryIfRedisLeftFilesInIt) {
  WriteFile(folder_ / "appendonly.aof", Encoded({"SET", "k", "imported"}));
  EXPECT_EQ(StartAndLoad()->Run("SET k changed GET"), Bulk("imported"));
  fs::remove(folder_ / "appendonly.aof");
  EXPECT_EQ(StartAndLoad()->Run("GET k"), Bulk("changed"));
  EXPECT_FALSE(fs::exists(folder_ / "data"));
}

TEST_F(Service, TheDataFolderIsKeptOnceItIsInUse) {
  ASSERT_EQ(StartAndLoad()->Run("SET k ours"), Ok());
  WriteFile(folder_ / "appendonly.aof", Encoded({"SET", "k", "theirs"}));
  EXPECT_EQ(StartAndLoad()->Run("GET k"), Bulk("ours"));
  EXPECT_FALSE(fs::exists(folder_ / "rocksdb"));
}

TEST_F(Service, SettingsMayComeFromStandardInput) {
  WriteFile(folder_ / "settings", "timeout 77\n");
  EXPECT_EQ(StartAndLoad("- <settings")->Run("CONFIG GET timeout"), BulkArray({"timeout", "77"}));
}

TEST_F(Service, ARotatedLogStartsAgainAndSighupIsHarmless) {
  const auto client = StartAndLoad("--logfile log");
  fs::rename(folder_ / "log", folder_ / "log.1");
  server_->Signal(SIGHUP);
  client->Run({"EVAL", "redis.log(redis.LOG_WARNING, 'after')", "0"});
  EXPECT_EQ(client->Run("PING"), Status("PONG"));
  EXPECT_THAT(ReadFile(folder_ / "log"), HasSubstr("after"));
}

TEST_F(Service, ClientsAreRefusedBeforeTheDataRunsOutOfDescriptors) {
  const auto client = StartAndLoad("", "ulimit -n 256");
  std::vector<std::unique_ptr<SocketClient>> idle(300);
  for (auto& other : idle) other = std::make_unique<SocketClient>(port_);
  EXPECT_EQ(idle.back()->Receive(), Err("ERR max number of clients reached"));
  EXPECT_EQ(idle.front()->Run("PING"), Status("PONG"));
  for (int i = 0; i < 5; ++i) {
    ASSERT_EQ(client->Run({"SET", std::to_string(i), "v"}), Ok());
    ASSERT_NE(client->Run("BGREWRITEAOF").kind, Value::Kind::kError);
  }
  EXPECT_GT(std::stoi(InfoField(client->Run("INFO"), "rejected_connections")), 150);
}

TEST_F(Service, AClientIsToldOfLoadingAndThenCarriesOn) {
  WriteSlowFile(3);
  const auto client = Start("--requirepass secret");
  ASSERT_EQ(client->Run("INFO"), Err("NOAUTH Authentication required."));
  ASSERT_EQ(client->Run("AUTH secret"), Ok());
  EXPECT_EQ(client->Run("GET k"), kLoading);
  AwaitImport(*client);
  const Value info = client->Run("INFO persistence");
  EXPECT_EQ(InfoField(info, "loading"), "1");
  EXPECT_EQ(InfoField(info, "loading_total_bytes"), std::to_string(fs::file_size(folder_ / "appendonly.aof")));
  SocketClient stranger(port_);
  SocketClient misled(port_);
  EXPECT_THAT(stranger.Run("AUTH wrong").text, HasSubstr("WRONGPASS"));
  EXPECT_EQ(misled.Run("SELECT 1"), kLoading);

  EXPECT_TRUE(Eventually([&] { return client->Run("GET k") == Bulk("v"); }));
  EXPECT_THAT(stranger.Run("GET k").text, HasSubstr("NOAUTH"));
  EXPECT_EQ(misled.TryReceive(), std::nullopt);
  EXPECT_THAT(server_->output(), HasSubstr("Still importing: "));
}

TEST_F(Service, AWebPageCannotStopAServerThatIsLoading) {
  WriteSlowFile(2);
  const auto client = Start();
  SocketClient browser(port_);
  browser.SendBytes("POST / HTTP/1.1\r\nHost: localhost\r\n\r\nSHUTDOWN\r\n");
  EXPECT_EQ(browser.TryReceive(), std::nullopt);
  EXPECT_TRUE(Eventually([&] { return client->Run("GET k") == Bulk("v"); }));
}

TEST_F(Service, AnImportStopsWhenToldToAndLeavesNothing) {
  WriteSlowFile(30);
  for (const bool by_signal : {true, false}) {
    const auto client = Start();
    ASSERT_EQ(client->Run("PING"), kLoading);
    AwaitImport(*client);
    by_signal ? server_->Signal(SIGTERM) : client->Send("SHUTDOWN");
    EXPECT_EQ(server_->Wait(), 0) << server_->output();
    EXPECT_TRUE(fs::is_empty(folder_ / "rocksdb"));
  }
}

}  // namespace
}  // namespace scoria
