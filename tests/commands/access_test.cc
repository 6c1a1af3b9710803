#include <gmock/gmock.h>

#include "server/config/config.h"
#include "server/config/live_config.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;

class AccessTest : public CommandTest {
 protected:
  std::unique_ptr<LocalClient> LogInAs(const std::string& rules) {
    EXPECT_EQ(Run("ACL SETUSER ann reset on >secret " + rules), Ok());
    auto ann = NewClient();
    EXPECT_EQ(ann->Run("AUTH ann secret"), Ok());
    return ann;
  }
};

TEST_F(AccessTest, BeforeAuthAClientGetsSmallLimitsAndNothingElse) {
  Reopen("--requirepass secret");
  EXPECT_EQ(Run("GET k"), Err("NOAUTH Authentication required."));
  EXPECT_EQ(Run("AUTH secreT"), Err("WRONGPASS invalid username-password pair or user is disabled."));
  EXPECT_THAT(Run("HELLO 3").text, testing::StartsWith("NOAUTH "));
  EXPECT_EQ(NewClient()->Run({"AUTH", std::string(20'000, 'x')}),
            Err("ERR Protocol error: unauthenticated bulk length"));
  EXPECT_EQ(FieldOf(Run("HELLO 3 AUTH default secret"), "proto"), Integer(3));
  EXPECT_EQ(Run("RESET"), Status("RESET"));
  EXPECT_EQ(Run("PING"), Err("NOAUTH Authentication required."));
}

TEST_F(AccessTest, DenialsAreRefusedAndLogged) {
  const auto ann = LogInAs("+get +set +publish %R~shared:* %W~inbox:* &news");
  EXPECT_EQ(ann->Run("SET inbox:1 v"), Ok());
  EXPECT_EQ(ann->Run("SET inbox:1 v GET"), Err("NOPERM No permissions to access a key"));
  EXPECT_EQ(ann->Run("PUBLISH gossip v"), Err("NOPERM No permissions to access a channel"));
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(ann->Run("DEL inbox:1"), Err("NOPERM User ann has no permissions to run the 'del' command"));
  const Value log = Run("ACL LOG");
  ASSERT_EQ(log.elements.size(), 3U);
  EXPECT_EQ(FieldOf(log.elements[0], "count"), Integer(2));
  EXPECT_EQ(FieldOf(log.elements[2], "object"), Bulk("inbox:1"));
}

TEST_F(AccessTest, ScriptsAndQueuedCommandsGetNoMoreThanTheirUser) {
  const auto ann = LogInAs("+@all ~mine");
  EXPECT_THAT(ann->Run({"EVAL", "return redis.call('GET', 'theirs')", "0"}).text, HasSubstr("ACL failure in script"));
  ann->Run("MULTI");
  ann->Run("SET mine v");
  Run("ACL SETUSER ann resetkeys");
  EXPECT_EQ(ann->Run("EXEC"), Array({Err("NOPERM No permissions to access a key")}));
}

TEST_F(AccessTest, SortCannotReachKeysThatItsUserCannot) {
  const auto ann = LogInAs("+@all ~mine");
  Run("SET secret:1 v");
  Run("RPUSH mine 1");
  EXPECT_EQ(ann->Run("SORT mine GET secret:*"),
            Err("ERR GET option of SORT denied due to insufficient ACL permissions."));
  EXPECT_EQ(ann->Run("SORT mine BY secret:*"),
            Err("ERR BY option of SORT denied due to insufficient ACL permissions."));
}

TEST_F(AccessTest, LosingAChannelOrTheUserClosesTheConnection) {
  for (const char* change : {"ACL SETUSER ann resetchannels", "ACL DELUSER ann"}) {
    const auto ann = LogInAs("+@all &news");
    ann->Run("SUBSCRIBE news");
    Run(change);
    ann->Send("PING");
    EXPECT_TRUE(ann->finished()) << change;
  }
}

TEST_F(AccessTest, RewriteStoresUsersButNoLineThatWouldOverrideRequirepass) {
  const std::string path = directory() / "scoria.conf";
  WriteFile(path, "");
  server().runtime().config.Update([&](Config& config) { config.config_file = path; });
  Run("ACL SETUSER ann on");
  ASSERT_EQ(Run("CONFIG REWRITE"), Ok());
  EXPECT_THAT(ReadFile(path), testing::AllOf(HasSubstr("user ann on"), testing::Not(HasSubstr("user default"))));
}

TEST_F(AccessTest, RewriteOverridesTheUsersOfAnIncludedFile) {
  const std::string path = directory() / "scoria.conf";
  WriteFile(directory() / "users.conf", "user ann on >old +ping\nuser bob on >secret +ping\n");
  WriteFile(path, "include " + (directory() / "users.conf"));
  Reopen("--include " + path);
  server().runtime().config.Update([&](Config& config) { config.config_file = path; });
  Run("ACL SETUSER ann resetpass >new");
  Run("ACL DELUSER bob");
  ASSERT_EQ(Run("CONFIG REWRITE"), Ok());

  Reopen("--include " + path);
  EXPECT_THAT(Run("AUTH ann old").text, HasSubstr("WRONGPASS"));
  EXPECT_THAT(Run("AUTH bob secret").text, HasSubstr("WRONGPASS"));
  EXPECT_EQ(Run("AUTH ann new"), Ok());
}

TEST_F(AccessTest, FileIsLoadedWholeOrNotAtAll) {
  const std::string path = directory() / "users.acl";
  WriteFile(path, "\xef\xbb\xbf# Ours\r\nUSER ann\ton >secret ~* +get (+set ~own)\r\n");
  Reopen("--aclfile " + path);
  const Value rules = Run("ACL LIST");
  EXPECT_EQ(Run("ACL SAVE"), Ok());
  EXPECT_THAT(ReadFile(path), testing::Not(HasSubstr("secret")));
  EXPECT_EQ(Run("ACL LOAD"), Ok());
  WriteFile(path, "user bob on\nuser eve <hunter2\n");
  EXPECT_THAT(Run("ACL LOAD").text, testing::AllOf(HasSubstr("line 2: "), testing::Not(HasSubstr("hunter2"))));
  EXPECT_EQ(Run("ACL LIST"), rules);
}

}  // namespace
}  // namespace scoria
