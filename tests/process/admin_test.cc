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
using testing::Not;

constexpr int kDone = 0;
constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
constexpr int kFoundDamage = 3;

// Returns what it said.
std::string Admin(int expected_code, Words arguments) {
  arguments.insert(arguments.begin(), ProgramPath("scoria-admin"));
  Process admin(arguments);
  EXPECT_EQ(admin.Wait(), expected_code) << admin.output();
  return admin.output();
}

void Stop(ServerProcess& server, int signal) {
  server.process().Signal(signal);
  server.process().Wait();
}

void DamageLargestFile(const std::string& folder, std::string_view extension) {
  fs::path largest;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == extension && (largest.empty() || file_size(file) > file_size(largest))) largest = file;
  }
  std::string bytes = ReadFile(largest);
  bytes.at(bytes.size() / 2) ^= 1;
  WriteFile(largest, bytes);
}

TEST(Admin, SaysWhatFillsTheDiskOfAServerOrADirectory) {
  ServerProcess server;
  const auto client = server.Connect();
  client->Run(
      {"EVAL", "for i = 1, 3000 do redis.call('HSET', 'user:' .. i % 3 .. ':cart', i, ('x'):rep(1000)) end", "0"});
  client->Run("MSET plain 1 job:1 2 job:2 3");
  client->Run("SELECT 3");
  client->Run({"SET", "user:\n", std::string(2 << 20, 'x')});
  const std::string live = Admin(kDone, {"usage", "-p", std::to_string(server.port()), "--top", "3"});
  for (const char* line :
       {"^The files take", "7 keys take 4.9 MB", "2.9 MB +59% +6 keys  0\n", "2.9 MB +59% +3 keys  hash\n",
        R"(3 keys  "user:" in database 0.* 1 key   "user:" in database 3.* 2 keys  "job:")",
        R"(keys:. +2.0 MB +40% +1 key   "user:\\n" in database 3, a string)"}) {
    EXPECT_THAT(live, testing::ContainsRegex(line));
  }
  EXPECT_THAT(live, Not(HasSubstr("no prefix")));
  Stop(server, SIGTERM);
  const std::string data = server.directory().path();
  EXPECT_EQ(Admin(kDone, {"usage", "--dir", data, "--top", "3"}), live.substr(live.find('\n') + 1));
  EXPECT_THAT(Admin(kDone, {"usage", "--dir", data, "--depth", "2"}), HasSubstr("4 keys  (no prefix)"));
}

TEST(Admin, BacksUpARunningServerAndRestoresEitherBackup) {
  const TempDirectory files;
  const std::string repository = files / "repository";
  ServerProcess server({ProgramPath("scoria-server"), "--requirepass", "secret", "--unixsocket", files / "socket"});
  const std::string port = std::to_string(server.port());
  const std::string data = server.directory().path();
  auto client = server.Connect();
  client->Run("AUTH secret");
  client->Run("ACL SETUSER keeper on >key +checkpoint");
  client->Run("SET k first");
  EXPECT_THAT(Admin(kFailed, {"backup", "--port", port, "--to", repository}), HasSubstr("NOAUTH"));
  EXPECT_THAT(Admin(kFailed, {"backup", "-p", port, "-a", "wrong", "--to", repository}), HasSubstr("WRONGPASS"));
  Admin(kDone, {"backup", "-h", "127.0.0.1", "-p", port, "-a", "secret", "--to", repository});
  client->Run("SET k second");
  Admin(kDone, {"backup", "--socket", files / "socket", "--user", "keeper", "--password", "key", "--to", repository});
  EXPECT_EQ(client->Run("CHECKPOINT LIST"), BulkArray({}));
  EXPECT_THAT(Admin(kDone, {"list", repository}), testing::MatchesRegex("1\t.* files\n2\t.* files\n"));
  Admin(kDone, {"verify", repository});
  EXPECT_THAT(Admin(kFailed, {"check", "--dir", data}), HasSubstr("in use by another process"));

  for (const bool newest : {true, false}) {
    Stop(server, SIGKILL);
    Words restore = {"restore", "--from", repository, "--dir", data};
    if (!newest) restore.insert(restore.end(), {"--id", "1"});
    EXPECT_THAT(Admin(kFailed, restore), HasSubstr("already holds data"));
    fs::remove_all(data);
    Admin(kDone, restore);
    Admin(kDone, {"check", "--dir", data});
    server.Start();
    client = server.Connect();
    client->Run("AUTH secret");
    EXPECT_EQ(client->Run("GET k"), Bulk(newest ? "second" : "first"));
  }

  DamageLargestFile(repository + "/files", "");
  EXPECT_THAT(Admin(kFoundDamage, {"verify", repository}), HasSubstr("has changed"));
}

TEST(Admin, TheServerBacksItselfUp) {
  const TempDirectory repository;
  const ServerProcess server({ProgramPath("scoria-server"), "--backup-dir", repository.path()});
  const auto client = server.Connect();
  ASSERT_TRUE(Eventually([&] { return InfoField(client->Run("INFO"), "backup_last_status") == "ok"; }));
  EXPECT_THAT(Admin(kDone, {"list", repository.path()}), testing::StartsWith("1\t"));
}

TEST(Admin, RepairKeepsWhatPrecedesTheDamageAndNamesWhatFollows) {
  ServerProcess server({ProgramPath("scoria-server"), "--appendfsync", "always"});
  const std::string data = server.directory().path();
  constexpr int kKeys = 200;
  const auto client = server.Connect();
  for (int i = 0; i < kKeys; ++i) client->Run({"SET", fmt::format("key{}", i), std::string(1000, 'v')});
  Stop(server, SIGKILL);
  DamageLargestFile(data + "/rocksdb", ".log");
  Admin(kFoundDamage, {"check", "--dir", data});

  const std::string report = Admin(kDone, {"repair", "--dir", data});
  EXPECT_THAT(report, HasSubstr("\"key199\" in database 0"));
  EXPECT_THAT(report, Not(HasSubstr("\"key0\"")));
  EXPECT_THAT(Admin(kDone, {"repair", "--dir", data}), HasSubstr("nothing was lost"));
  server.Start();
  const auto reader = server.Connect();
  const int64_t kept = reader->Run("DBSIZE").integer;
  EXPECT_NEAR(kept, kKeys / 2.0, 5);
  for (int i = 0; i < kKeys; ++i) EXPECT_EQ(reader->Run(fmt::format("EXISTS key{}", i)), Integer(i < kept));
}

TEST(Admin, ExportNamesFiltersAndCanSkipThem) {
  const TempDirectory files;
  ServerProcess server;
  const auto client = server.Connect();
  for (const char* const command : {"SET k v", "BF.ADD seen a", "SELECT 3", "CF.ADD \"in\\nuse\" a"})
    client->Run(command);
  Stop(server, SIGTERM);

  Words command = {"export", "--dir", server.directory().path(), "--to", files / "dump.rdb"};
  const auto names_both = AllOf(HasSubstr("\"seen\" in database 0"), HasSubstr("\"in\\nuse\" in database 3"));
  EXPECT_THAT(Admin(kDone, command), names_both);
  EXPECT_THAT(Admin(kDone, {"import", files / "dump.rdb", "--dir", files / "whole"}), HasSubstr("Imported 3 keys"));
  command.emplace_back("--skip-filters");
  EXPECT_THAT(Admin(kDone, command), names_both);
  EXPECT_THAT(Admin(kDone, {"import", files / "dump.rdb", "--dir", files / "data"}), HasSubstr("Imported 1 keys"));
}

TEST(Admin, MistakesGetAMessageAndCreateNothing) {
  const TempDirectory files;
  Admin(kBadUsage, {});
  Admin(kBadUsage, {"restore", "--from", files.path()});
  EXPECT_THAT(Admin(kFailed, {"verify", files.path()}), HasSubstr("is not a backup repository"));
  EXPECT_THAT(Admin(kFailed, {"check", "--dir", files / "typo"}), HasSubstr("holds no data"));
  EXPECT_THAT(Admin(kFailed, {"repair", "--dir", files / "typo"}), HasSubstr("holds no data"));
  EXPECT_TRUE(fs::is_empty(files.path()));
  EXPECT_THAT(Admin(kFailed, {"backup", "--socket", files / "nobody", "--to", files / "repository"}),
              HasSubstr("cannot talk to the server"));
}

}  // namespace
}  // namespace scoria
