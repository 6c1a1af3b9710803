#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "base/text.h"
#include "encoding/rdb/payload.h"
#include "storage/rdb/files.h"
#include "tests/differential/comparison.h"
#include "tests/support/check_store.h"
#include "tests/support/process.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;
using testing::IsEmpty;

// Without the fields that describe Redis's own structures.
Value StreamContents(RedisClient& client, const std::string& key) {
  const Value info = client.Run({"XINFO", "STREAM", key, "FULL", "COUNT", "0"});
  Value kept = Array({});
  for (const char* const name : {"last-generated-id", "max-deleted-entry-id", "entries-added", "entries", "groups"}) {
    kept.elements.push_back(FieldOf(info, name));
  }
  return kept;
}

Value ContentsOf(RedisClient& client, const std::string& key) {
  const std::string type = client.Run({"TYPE", key}).text;
  if (type == "string") return client.Run({"GET", key});
  if (type == "list") return client.Run({"LRANGE", key, "0", "-1"});
  if (type == "set") return BulkArray(SortedTexts(client.Run({"SMEMBERS", key})));
  if (type == "zset") return client.Run({"ZRANGE", key, "0", "-1", "WITHSCORES"});
  if (type == "stream") return StreamContents(client, key);
  Value fields = client.Run({"HGETALL", key});
  UnorderedPairs(fields);
  Words deadlines = {"HPEXPIRETIME", key, "FIELDS", std::to_string(fields.elements.size() / 2)};
  for (size_t i = 0; i < fields.elements.size(); i += 2) deadlines.push_back(fields.elements[i].text);
  return Array({fields, client.Run(deadlines)});
}

Words KeysOf(RedisClient& client) { return SortedTexts(client.Run("KEYS *")); }

void ExpectSameData(RedisClient& ours, RedisClient& theirs) {
  EXPECT_EQ(ours.Run("FUNCTION LIST WITHCODE"), theirs.Run("FUNCTION LIST WITHCODE"));
  for (const char* const select : {"SELECT 9", "SELECT 0"}) {
    ASSERT_EQ(ours.Run(select), theirs.Run(select));
    ASSERT_EQ(KeysOf(ours), KeysOf(theirs));
    for (const std::string& key : KeysOf(theirs)) {
      EXPECT_EQ(ContentsOf(ours, key), ContentsOf(theirs, key)) << Quote(key);
      EXPECT_EQ(ours.Run({"PEXPIRETIME", key}), theirs.Run({"PEXPIRETIME", key})) << Quote(key);
    }
  }
}

// A small and a large value of each type. The sizes are at the edges of the forms of a length.
void Fill(RedisClient& client) {
  const auto run = [&](const std::string& line) { ASSERT_NE(client.Run(line).kind, Value::Kind::kError) << line; };
  for (const int64_t number : {0L, 127L, 128L, -1L, -4096L, 4096L, -40'000L, 1L << 24, -(1L << 40), INT64_MIN}) {
    for (const char* const command : {"SET number{0} {0}", "RPUSH list {0}", "SADD integers {0}", "ZADD zset {0} {0}",
                                      "HSET hash {0} v", "XADD plain * n {0}"}) {
      run(fmt::format(fmt::runtime(command), number));
    }
  }
  for (const size_t size : {1, 63, 64, 122, 123, 4095, 4096, 16'377, 16'378, 16'379, 16'384, 70'000}) {
    for (const char* const command :
         {"SET text{0} {1}", "RPUSH long-list {1} x", "SADD long-set {1}", "ZADD long-zset 0.1 {1}",
          "HSETEX long-hash EX {0}00 FIELDS 1 f{0} {1}", "XADD long-stream * f {1} g{0} v"}) {
      run(fmt::format(fmt::runtime(command), size, std::string(size, 'x')));
    }
  }
  for (int i = 1; i <= 250; ++i) run(fmt::format("XADD queue {}-{} f{} v", i / 3 + 1, i % 3, i / 70));
  for (const char* const line :
       {"SADD set a 1", "ZADD zset inf top -inf bottom", "HSET long-hash lasting v", "HSETEX timed EX 999 FIELDS 1 f v",
        "HSET timed g w", "EXPIRE list 999", "XDEL queue 2-1", "XGROUP CREATE queue workers 0",
        "XREADGROUP GROUP workers ann COUNT 5 STREAMS queue >", "XGROUP CREATECONSUMER queue workers bo",
        "COPY queue returned", "XNACK returned workers FAIL IDS 2 2-0 1-1", "XGROUP CREATE empty idle $ MKSTREAM",
        "COPY queue elsewhere DB 9",
        R"lua(FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() end)")lua"}) {
    run(line);
  }
}

class RdbTest : public testing::Test {
 protected:
  void SetUp() override {
    const char* const program = std::getenv("SCORIA_TEST_REDIS");
    if (program == nullptr) GTEST_SKIP() << "SCORIA_TEST_REDIS names no redis-server";
    redis_.emplace(Words{program, "--save", "", "--sanitize-dump-payload", "yes"});
    theirs_ = redis_->Connect();
  }

  std::string redis_file() const { return redis_->directory() / "dump.rdb"; }

  void RestartRedisFrom(const std::string& path) {
    theirs_->Send("SHUTDOWN NOSAVE");
    redis_->process().Wait();
    WriteFile(redis_file(), ReadFile(path));
    redis_->Start();
    theirs_ = redis_->Connect();
    ASSERT_TRUE(Eventually([&] { return theirs_->Run("DBSIZE").kind == Value::Kind::kInteger; }));
  }

  // Scoria imports the file that Redis holds, and Redis then loads what Scoria exports.
  void ExpectRoundTrip() {
    const TempDirectory files;
    rdb::Import({redis_file()}, {.directory = files / "data"}, {});
    TestServer server(Clock::System(), "--dir " + Quote(files / "data"));
    LocalClient ours(*server);
    EXPECT_THAT(CheckStore(server->store()), IsEmpty());
    ExpectSameData(ours, *theirs_);
    rdb::Export(server->store(), {}, files / "out.rdb");
    RestartRedisFrom(files / "out.rdb");
    ExpectSameData(ours, *theirs_);
  }

  std::optional<ServerProcess> redis_;
  std::unique_ptr<SocketClient> theirs_;
};

TEST_F(RdbTest, PayloadsTravelInBothDirections) {
  Fill(*theirs_);
  TestServer server(Clock::System());
  LocalClient ours(*server);
  for (const std::string& key : KeysOf(*theirs_)) {
    const Value original = ContentsOf(*theirs_, key);
    ASSERT_EQ(ours.Run({"RESTORE", key, "0", theirs_->Run({"DUMP", key}).text}), Ok()) << key;
    EXPECT_EQ(ContentsOf(ours, key), original) << key;
    ASSERT_EQ(theirs_->Run({"RESTORE", key, "0", ours.Run({"DUMP", key}).text, "REPLACE"}), Ok()) << key;
    EXPECT_EQ(ContentsOf(*theirs_, key), original) << key;
  }
  for (const auto& [key, version] : std::map<std::string, int>{
           {"zset", 6}, {"plain", 9}, {"empty", 10}, {"queue", 11}, {"timed", 12}, {"returned", 14}}) {
    EXPECT_EQ(ours.Run({"DUMP", key}).text.end()[-10], version) << key;
  }
  const std::string payload = Quote(ours.Run("DUMP set").text);
  for (const char* const line :
       {"DUMP none", "RESTORE set 0 {}", "RESTORE k -1 {}", "RESTORE k x {}", "RESTORE k 0 short",
        "RESTORE k 0 {} FREQ 256", "RESTORE k 0 {} FREQ 1 IDLETIME 1", "RESTORE k 0 {} IDLETIME -1",
        "RESTORE k 4000000000000 {} ABSTTL IDLETIME 5", "PEXPIRETIME k", "RESTORE k 1 {} ABSTTL REPLACE", "EXISTS k"}) {
    const std::string command = fmt::format(fmt::runtime(line), payload);
    EXPECT_EQ(ours.Run(command), theirs_->Run(command)) << line;
  }
}

TEST_F(RdbTest, ADamagedPayloadIsRefusedOrMakesASoundValue) {
  Fill(*theirs_);
  theirs_->Run("CONFIG SET rdbcompression no");
  theirs_->Run("XTRIM returned MAXLEN 3");
  TestServer server(Clock::System());
  LocalClient ours(*server);
  std::mt19937 random(1);
  for (const std::string key : {"list", "integers", "set", "zset", "timed", "returned"}) {
    const std::string payload = theirs_->Run({"DUMP", key}).text;
    for (int i = 0; i < 200; ++i) {
      std::string body(rdb::OpenPayload(payload));
      body[random() % body.size()] = static_cast<char>(random());
      const Value reply = ours.Run({"RESTORE", key + std::to_string(i), "0", rdb::SealPayload(body, 14)});
      EXPECT_THAT(reply, testing::AnyOf(Ok(), Err("ERR Bad data format")));
    }
  }
  EXPECT_THAT(CheckStore(server->store()), IsEmpty());
}

TEST_F(RdbTest, FilesTravelInBothDirections) {
  Fill(*theirs_);
  theirs_->Run("XADD once IDMP producer message * f v");
  ASSERT_EQ(theirs_->Run("SAVE"), Ok());
  ExpectRoundTrip();
}

TEST_F(RdbTest, EachSampleLoadsAsInRedis) {
  const char* const folder = std::getenv("SCORIA_TEST_RDB_SAMPLES");
  if (folder == nullptr) GTEST_SKIP() << "SCORIA_TEST_RDB_SAMPLES names no folder of RDB files";
  for (const fs::path& sample : fs::directory_iterator(folder)) {
    if (sample.extension() != ".rdb") continue;
    SCOPED_TRACE(sample);
    RestartRedisFrom(sample);
    ExpectRoundTrip();
  }
}

TEST_F(RdbTest, AFileThatCannotBeImportedLeavesNothing) {
  const TempDirectory files;
  const auto refusal = [&](const std::string& bytes) -> std::string {
    WriteFile(files / "in.rdb", bytes);
    try {
      return std::to_string(rdb::Import({files / "in.rdb"}, {.directory = files / "data"}, {}));
    } catch (const std::runtime_error& error) {
      EXPECT_FALSE(DataDirectory::HoldsData(files / "data"));
      return error.what();
    }
  };
  theirs_->Run("SET k value");
  theirs_->Run("SAVE");
  std::string bytes = ReadFile(redis_file());
  EXPECT_THAT(refusal(bytes.substr(0, bytes.find("value"))), HasSubstr("in the key \"k\": it ends too soon"));
  EXPECT_THAT(refusal(bytes.replace(bytes.find("value"), 1, "V")), HasSubstr("its checksum is wrong"));
  EXPECT_THAT(refusal("REDIS0099"), HasSubstr("at offset 9: it has version 99"));
  theirs_->Run("ARSET array 0 x");
  theirs_->Run("SAVE");
  EXPECT_THAT(refusal(ReadFile(redis_file())), HasSubstr("in the key \"array\": Scoria lacks type 28"));
}

TEST_F(RdbTest, TheServerImportsOnceAndTheAdminToolExports) {
  theirs_->Run("SET k old");
  theirs_->Run("SAVE");
  const std::string original = ReadFile(redis_file());
  ServerProcess server;
  const TempDirectory& data = server.directory();
  const auto stop = [&] {
    server.Connect()->Send("SHUTDOWN");
    ASSERT_EQ(server.process().Wait(), 0);
  };
  stop();
  fs::remove_all(data / "rocksdb");
  WriteFile(data / "dump.rdb", original);

  for (const char* const expected : {"old", "new"}) {
    server.Start();
    EXPECT_EQ(server.Connect()->Run("SET k new GET"), Bulk(expected));
    stop();
  }
  EXPECT_EQ(ReadFile(data / "dump.rdb"), original);
  const std::string admin = ProgramPath("scoria-admin");
  ASSERT_EQ(Process({admin, "export", "--dir", data.path(), "--to", data / "out.rdb"}).Wait(), 0);
  EXPECT_EQ(Process({admin, "import", data / "out.rdb", "--dir", data.path()}).Wait(), 1);
  EXPECT_EQ(Process({admin, "import", data / "out.rdb", "--dir", data / "copy", "--maxmemory", "64mb"}).Wait(), 0);
  RestartRedisFrom(data / "out.rdb");
  EXPECT_EQ(theirs_->Run("GET k"), Bulk("new"));
}

}  // namespace
}  // namespace scoria
