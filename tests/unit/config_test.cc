#include <gmock/gmock.h>

#include "base/system.h"
#include "base/text.h"
#include "server/config/config_file.h"
#include "tests/support/paths.h"

namespace scoria {
namespace {

using namespace std::string_literals;
using testing::EndsWith;

class ConfigTest : public testing::Test {
 protected:
  Config Load(std::string_view contents, const std::string& flags = "") {
    WriteFile(path_, contents);
    return ParseCommandLine(SplitWords(Quote(path_) + " " + flags).value());
  }

  std::string ErrorFor(std::string_view contents, const std::string& flags = "") {
    try {
      Load(contents, flags);
      return "";
    } catch (const ConfigError& error) {
      return error.what();
    }
  }

  TempDirectory directory_;
  const std::string path_ = directory_ / "scoria.conf";
};

TEST_F(ConfigTest, FileAsPeopleSaveItGivesTheCleanResult) {
  const Config config = Load(
      "\xef\xbb\xbf# it's a comment\r\n\r\n\tPORT\t7000  \r\nMaxMemory 1GB\r\nbind 127.0.0.1 -::1\r\n"
      "requirepass \"two \\x41 words\"\r\nappendfsync 'Always'");
  EXPECT_EQ(config.port, 7000);
  EXPECT_EQ(config.maxmemory, 1 << 30);
  EXPECT_THAT(config.bind, testing::ElementsAre("127.0.0.1", "-::1"));
  EXPECT_EQ(config.requirepass, "two A words");
  EXPECT_EQ(config.appendfsync, SyncPolicy::kAlways);
}

TEST_F(ConfigTest, FlagsOverrideTheFileAndLaterLinesOverrideIncludes) {
  WriteFile(directory_ / "more/a.conf", "port 1\ntimeout 2\ndatabases 3\n");
  const Config config = Load("include " + directory_ / "more/*.conf" + "\nport 4\n", "--timeout 5 --maxmemory 100m");
  EXPECT_EQ(std::tuple(config.databases, config.port, config.timeout_s, config.maxmemory),
            std::tuple(3, 4, 5, 100'000'000));
}

TEST_F(ConfigTest, FlagsAreTakenAsRedisTakesThem) {
  for (const char* const flags :
       {"--save --requirepass secret", "--requirepass secret --save", "--save '' --requirepass secret",
        "--save 60 1 '--requirepass secret'", "'--save 60 1' '--appendonly yes' --requirepass secret",
        "'--save 60' 1 '--requirepass \"secret\"'", "'--appendonly ' yes --requirepass secret"}) {
    EXPECT_EQ(Load("", flags).requirepass, "secret") << flags;
  }
  EXPECT_EQ(Load("", "--requirepass --dashes --port 1").requirepass, "--dashes");
  EXPECT_EQ(Load("", "--requirepass 'two words'").requirepass, "two words");
  EXPECT_EQ(Load("", "--replicaof 'host 1'").replication.primary.value().port, 1);
  for (const char* const flags : {"--hz --requirepass secret", "--hz '--requirepass secret'", "--hz --user ann"}) {
    EXPECT_EQ(ErrorFor("", flags), "on the command line: 'hz' needs a value") << flags;
  }
  EXPECT_EQ(ErrorFor("", "--requirepass=secret"), "on the command line: unknown setting \"requirepass\"");
}

TEST_F(ConfigTest, MistakeNamesItsLineAndCause) {
  EXPECT_THAT(ErrorFor("\n\nprot 1"), EndsWith("scoria.conf\", line 3: unknown setting \"prot\""));
  EXPECT_THAT(ErrorFor("port 65536"), EndsWith("line 1: 'port': argument must be between 0 and 65535 inclusive"));
  EXPECT_THAT(ErrorFor("maxmemory 99999999999gb"), EndsWith("'maxmemory': argument must be a memory value"));
  EXPECT_THAT(ErrorFor("port"), EndsWith("'port' needs a value"));
  EXPECT_THAT(ErrorFor("requirepass \"secret"), EndsWith("line 1: unbalanced quotes"));
  EXPECT_THAT(ErrorFor("p\0o\0r\0t\0"s), EndsWith("line 1: it has a zero byte; save the file as UTF-8"));
  EXPECT_THAT(ErrorFor("# old Mac\rport 1\r"), EndsWith("end lines with LF or CRLF"));
  EXPECT_THAT(ErrorFor("user ann on +nosuch"),
              EndsWith("line 1: 'user': Unknown command or category name in ACL at \"+nosuch\""));
  EXPECT_THAT(ErrorFor("include " + path_), EndsWith("includes are nested too deeply; does a file include itself?"));
  EXPECT_THAT(ErrorFor("include /no/such/file"),
              EndsWith("line 1: cannot open \"/no/such/file\": No such file or directory"));
  EXPECT_THAT(ErrorFor("include /dev/zero"), EndsWith("line 1: \"/dev/zero\" is too large for a file of settings"));
  EXPECT_EQ(ErrorFor("", "--port x"), "on the command line: 'port': argument couldn't be parsed into an integer");
}

TEST_F(ConfigTest, RedisSettingIsAcceptedUnlessIgnoringItWouldMislead) {
  const Config config =
      Load("save 900 1\nsave \"\"\nlazyfree-lazy-user-del yes\nhash-max-ziplist-entries 7\ncluster-enabled no\n");
  EXPECT_EQ(config.limits.hash.entries, 7);
  EXPECT_EQ(config.ignored.size(), 1U);
  EXPECT_THAT(ErrorFor("loadmodule a.so b"), EndsWith("'loadmodule': Scoria cannot load modules."));
}

TEST_F(ConfigTest, PackagedFileIsValidWithEveryExampleSwitchedOn) {
  std::string text = ReadFile(SourcePath("packaging/scoria.conf"));
  EXPECT_EQ(Load(text).dir, "/var/lib/scoria");
  for (size_t at = text.find("\n# "); at != std::string::npos; at = text.find("\n# ", at + 1)) {
    const std::string word = text.substr(at + 3, text.find(' ', at + 3) - at - 3);
    if (word == "user" || FindSetting(word) != nullptr) text.erase(at + 1, 2);
  }
  const Config config = Load(text);
  EXPECT_EQ(config.backup.directory, "/var/backups/scoria");
  EXPECT_TRUE(config.ignored.empty());
}

TEST_F(ConfigTest, EverySettingReadsBackWhatItPrints) {
  for (const Setting& setting : AllSettings()) {
    Config config;
    const std::string usual = setting.value.print(config);
    setting.value.parse(config, usual);
    EXPECT_EQ(setting.value.print(config), usual) << setting.name;
  }
}

TEST_F(ConfigTest, RewriteKeepsCommentsAndKeepsValuesAsData) {
  Config config = Load("# Ours\nport 7000\ntimeout 1\nuser old on\n");
  config.timeout_s = 2;
  config.requirepass = "a\"\nport 1";
  RewriteConfigFile(config, {{"user new on ~it's"}});
  EXPECT_EQ(ReadFile(path_), "# Ours\nport 7000\ntimeout 2\nrequirepass \"a\\\"\\nport 1\"\nuser new on \"~it's\"\n");
  EXPECT_EQ(Load(ReadFile(path_)).requirepass, config.requirepass);
}

TEST_F(ConfigTest, AvailableMemoryIsTheLowestLimitOfAnyControlGroup) {
  EXPECT_EQ(AvailableMemoryBytes(directory_.path()), PhysicalMemoryBytes());
  WriteFile(directory_ / "proc/self/cgroup", "4:memory:/old\n0::/pod/app\n");
  WriteFile(directory_ / "sys/fs/cgroup/pod/app/memory.max", "max\n");
  WriteFile(directory_ / "sys/fs/cgroup/pod/memory.max", "3000\n");
  EXPECT_EQ(AvailableMemoryBytes(directory_.path()), 3000U);
  WriteFile(directory_ / "sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  EXPECT_EQ(AvailableMemoryBytes(directory_.path()), 2000U);
}

TEST_F(ConfigTest, AvailableCoresAreThoseThatTheLowestQuotaKeepsBusy) {
  const unsigned all = AvailableCores(directory_.path());
  WriteFile(directory_ / "proc/self/cgroup", "4:cpu,cpuacct:/old\n0::/pod/app\n");
  WriteFile(directory_ / "sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  WriteFile(directory_ / "sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "-1\n");
  WriteFile(directory_ / "sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(AvailableCores(directory_.path()), all);
  WriteFile(directory_ / "sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  EXPECT_EQ(AvailableCores(directory_.path()), std::min(all, 2U));
  WriteFile(directory_ / "sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(AvailableCores(directory_.path()), 1U);
  WriteFile(directory_ / "proc/self/cgroup", "0::/pod/app\n");
  WriteFile(directory_ / "sys/fs/cgroup/pod/cpu.max", "20000 100000\n");
  EXPECT_EQ(AvailableCores(directory_.path()), 1U);
}

}  // namespace
}  // namespace scoria
