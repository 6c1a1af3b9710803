#include <gmock/gmock.h>
#include <sched.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>

#include "tests/support/process.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

using testing::HasSubstr;

// Expects the server to refuse to start, and returns what it said.
std::string Refusal(Words flags) {
  flags.insert(flags.begin(), ProgramPath("scoria-server"));
  Process server(flags);
  EXPECT_EQ(server.Wait(), 1);
  EXPECT_EQ(std::ranges::count(server.output(), '\n'), 1) << server.output();
  return server.output();
}

// The niceness of each of a process's threads, by name.
std::multimap<std::string, int> ThreadsOf(const std::string& pid) {
  std::multimap<std::string, int> threads;
  for (const std::filesystem::path& task : std::filesystem::directory_iterator("/proc/" + pid + "/task")) {
    std::string name;
    std::getline(std::ifstream(task / "comm"), name);
    threads.emplace(name, getpriority(PRIO_PROCESS, std::stoi(task.filename())));
  }
  return threads;
}

TEST(Lifecycle, AThreadThatACommandStartsHasTheServersPriority) {
  const ServerProcess server;
  const auto client = server.Connect();
  ASSERT_EQ(client->Run({"REPLICAOF", "127.0.0.1", std::to_string(UnusedPort())}), Ok());
  const std::string pid = InfoField(client->Run("INFO"), "process_id");
  ASSERT_TRUE(Eventually([&] { return ThreadsOf(pid).contains("follower"); }));
  const auto threads = ThreadsOf(pid);
  EXPECT_EQ(threads.find("follower")->second, threads.find("committer")->second);
}

TEST(Lifecycle, EveryWayOfStoppingKeepsTheDataAndExitsZero) {
  ServerProcess server({ProgramPath("scoria-server"), "--appendfsync", "no"});
  int64_t stops = 0;
  for (const int signal : {SIGTERM, SIGINT, 0}) {
    const auto client = server.Connect();
    const auto blocked = server.Connect();
    blocked->Send("BLPOP never 0");
    ASSERT_EQ(client->Run("INCR stops"), Integer(++stops));
    if (signal == 0) client->Send("SHUTDOWN");
    else server.process().Signal(signal);
    EXPECT_EQ(client->TryReceive(), std::nullopt);
    ASSERT_EQ(server.process().Wait(), 0) << server.process().output();
    server.Start();
  }
}

TEST(Lifecycle, ShutdownEndsAScriptThatCannotBeKilledAndDropsItsWrites) {
  ServerProcess server({ProgramPath("scoria-server"), "--busy-reply-threshold", "10"});
  const auto runner = server.Connect();
  const auto client = server.Connect();
  runner->Send({"EVAL", "redis.call('SET', 'half', 'done') while true do end", "0"});
  ASSERT_TRUE(Eventually([&] { return client->Run("PING").text.starts_with("BUSY "); }));
  EXPECT_THAT(client->Run("SCRIPT KILL").text, HasSubstr("UNKILLABLE"));
  client->Send("SHUTDOWN NOSAVE");
  ASSERT_EQ(server.process().Wait(), 0);
  server.Start();
  EXPECT_EQ(server.Connect()->Run("DBSIZE"), Integer(0));
}

TEST(Lifecycle, EachObstacleToStartingIsOneClearLine) {
  const ServerProcess running;
  const TempDirectory other;
  const std::string free_port = std::to_string(UnusedPort());
  WriteFile(other / "file", "");
  EXPECT_THAT(Refusal({"--port", std::to_string(running.port()), "--dir", other.path()}),
              HasSubstr("Address already in use"));
  EXPECT_THAT(Refusal({"--port", free_port, "--dir", running.directory().path()}),
              HasSubstr("in use by another process"));
  EXPECT_THAT(Refusal({"--port", free_port, "--dir", other / "file/data"}), HasSubstr("it is not writable"));
  EXPECT_THAT(Refusal({"--appendfsync", "often"}), HasSubstr("'appendfsync': argument(s) must be one of"));
  EXPECT_THAT(Refusal({other / "missing.conf"}), HasSubstr("No such file or directory"));
}

TEST(Lifecycle, OnlyWorkersRunAtALowerPriority) {
  const ServerProcess server;
  const std::string process_id = InfoField(server.Connect()->Run("INFO"), "process_id");
  std::set<std::string> lowered;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/" + process_id + "/task")) {
    if (sched_getscheduler(std::stoi(thread.path().filename())) == SCHED_BATCH) {
      lowered.insert(ReadFile(thread.path() / "comm"));
    }
  }
  EXPECT_THAT(lowered, testing::ElementsAre("worker\n"));
}

TEST(Lifecycle, HelpAndVersionSayWhatTheyShould) {
  for (const auto& [flag, expected] : {std::pair("--help", "--maxmemory"), {"--version", "Scoria 0."}}) {
    Process server({ProgramPath("scoria-server"), flag});
    EXPECT_EQ(server.Wait(), 0);
    EXPECT_THAT(server.output(), HasSubstr(expected));
  }
}

TEST(Lifecycle, DaemonIsReadyWhenItsParentExits) {
  const TempDirectory directory;
  WriteFile(directory / "redis.conf", "daemonize yes\nport 0\nhz 20\nunixsocket " + directory / "socket" +
                                          "\npidfile " + directory / "pid" + "\nlogfile " + directory / "log" +
                                          "\ndir " + directory.path());
  ASSERT_EQ(Process({ProgramPath("scoria-server"), directory / "redis.conf"}).Wait(), 0);
  SocketClient client(directory / "socket");
  EXPECT_EQ(InfoField(client.Run("INFO"), "process_id") + "\n", ReadFile(directory / "pid"));
  EXPECT_THAT(ReadFile(directory / "log"), HasSubstr("The setting 'hz' has no effect."));
  if (const Value info = client.Run("INFO"); InfoField(info, "mem_allocator").starts_with("jemalloc")) {
    EXPECT_THAT(ThreadsOf(InfoField(info, "process_id")), testing::Contains(testing::Key("jemalloc_bg_thd")));
  }
  client.Send("SHUTDOWN");
  EXPECT_TRUE(Eventually([&] { return !std::filesystem::exists(directory / "pid"); }));
  EXPECT_FALSE(std::filesystem::exists(directory / "socket"));
}

}  // namespace
}  // namespace scoria
