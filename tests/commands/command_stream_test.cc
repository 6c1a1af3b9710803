// What a replica that is a Redis would be sent. tests/replication has real ones.
#include "storage/log/command_stream.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include "storage/engine/store.h"
#include "tests/support/command_test.h"
#include "tests/support/faulty_files.h"

namespace scoria {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class CommandStreamTest : public CommandTest {
 protected:
  CommandStreamTest() { Sent(); }

  // The commands since the last call, without the SELECT 0 that starts each group.
  Words Sent() {
    server().store().log().WaitUntilAllApplied();
    std::string bytes;
    for (std::string buffer(4096, '\0'); reader_.offset() < stream_.end();) bytes += reader_.Read(buffer, 0ms);
    Words lines;
    for (std::string_view rest = bytes; const std::optional<Value> command = TakeValue(rest);) {
      lines.push_back(
          absl::StrJoin(command->elements, " ", [](std::string* out, const Value& word) { *out += word.text; }));
    }
    if (!lines.empty() && lines.front() == "SELECT 0") lines.erase(lines.begin());
    return lines;
  }

  Words SentFor(std::string_view line) {
    Sent();
    Run(line);
    return Sent();
  }

  CommandStream& stream_ = server().store().commands();
  Backlog::Reader reader_{stream_.backlog(), stream_.end()};
  const CommandStream::Subscription replica_{stream_};
};

TEST_F(CommandStreamTest, OnlyWhatChangesSomethingIsSent) {
  EXPECT_THAT(SentFor("SADD s a"), ElementsAre("sadd s a"));
  for (const char* const line : {"SADD s a", "SMEMBERS s", "DEL missing", "INCR s", "SET s v NX", "SPOP missing"}) {
    EXPECT_THAT(SentFor(line), IsEmpty()) << line;
  }
  EXPECT_THAT(SentFor("JSON.SET document $ [1]"), ElementsAre("json.set document $ [1]"));
  EXPECT_THAT(SentFor("SPOP s"), ElementsAre("DEL s"));
  EXPECT_THAT(SentFor("PUBLISH news hello"), ElementsAre("publish news hello"));
}

TEST_F(CommandStreamTest, AScriptIsSentAsTheWritesThatLasted) {
  const char* const line =
      R"lua(EVAL "redis.call('SETEX', 'k', 1, 'v') redis.pcall('MSET', 'a', 1, ('b'):rep(9e6), 2) redis.call('SELECT', 3) redis.call('XADD', 'x', '*', 'f', 'v') error()" 0)lua";
  EXPECT_THAT(SentFor(line),
              ElementsAre("MULTI", "SET k v PXAT 1700000001000", "SELECT 3", "XADD x 1700000000000-0 f v", "EXEC"));
}

TEST_F(CommandStreamTest, AKeyExpiresAheadOfTheCommandThatFindsItDue) {
  Run("SET met 5 PX 1");
  Run("SET swept 5 PX 1");
  Advance(2ms);
  EXPECT_THAT(SentFor("INCR met"), ElementsAre("MULTI", "DEL met", "incr met", "EXEC"));
  Sweep();
  EXPECT_THAT(Sent(), ElementsAre("DEL swept"));
}

// More are due than one opening of the hash removes, so the replica still has some that no command here can see.
TEST_F(CommandStreamTest, SoDoesAFieldThatIsOnlyHidden) {
  for (int i = 100; i < 400; ++i) Run({"HSETEX", "h", "PX", "1", "FIELDS", "1", std::to_string(i), "5"});
  Run("HSET h kept v");
  Advance(2ms);
  const auto batch = testing::StartsWith("HDEL h 1");
  EXPECT_THAT(SentFor("HINCRBY h 399 1"), ElementsAre("MULTI", batch, "HDEL h 399", "hincrby h 399 1", "EXEC"));
  EXPECT_THAT(SentFor("HDEL h 399 kept"), ElementsAre("MULTI", batch, "DEL h", "hdel h 399 kept", "EXEC"));
}

TEST(CommandStreamAndLog, NothingIsShownThatTheLogDoesNotHold) {
  const FakeClock clock;
  FaultyFiles files;
  TestServer server(clock, "", files.env());
  LocalClient client(*server);
  CommandStream& stream = server->store().commands();
  const CommandStream::Subscription replica(stream);
  server->store().log().WaitUntilAllApplied();
  Backlog::Reader reader(stream.backlog(), stream.end());
  std::string buffer(4096, '\0');
  {
    files.HoldLogWrites(true);
    const absl::Cleanup release = [&] { files.HoldLogWrites(false); };
    client.Run("PUBLISH news hello");  // Whose reply waits for no log.
    EXPECT_EQ(reader.Read(buffer, 20ms), "");
  }
  server->store().log().WaitUntilAllApplied();
  EXPECT_THAT(reader.Read(buffer, 0ms), testing::HasSubstr("hello"));
}

}  // namespace
}  // namespace scoria
