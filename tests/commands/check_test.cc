#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "encoding/metadata.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "tests/support/check_store.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

// Has a large value of every type, named after it.
class CheckTest : public CommandTest {
 protected:
  CheckTest() {
    Run("XGROUP CREATE stream readers 0 MKSTREAM");
    for (int i = 0; i < 150; ++i) {
      const std::string member = fmt::format("{:.>{}}", i, i % 7 == 0 ? 300 : 70);
      Run({"RPUSH", "list", member});
      Run({"SADD", "set", member});
      Run({"ZADD", "zset", std::to_string(i % 3), member});
      Run({"HSETEX", "hash", "EX", "100", "FIELDS", "1", member, "v"});
      Run({"XADD", "stream", "*", "f", member});
      Run({"BF.ADD", "bloom", member});
      Run({"CF.INSERT", "cuckoo", "CAPACITY", "64", "ITEMS", member});
    }
    Run("XREADGROUP GROUP readers ann STREAMS stream >");
    Run("SETRANGE string 20000 x");
    Run("SET brief v EX 100");
  }

  Store& store() { return server().store(); }
  KeyspaceId keyspace() { return store().engine().catalog.keyspace(0); }
  Row Stored(std::string_view row_key) {
    store().log().WaitUntilAllApplied();
    return store().engine().disk.Get(row_key);
  }
  Row KeyRow(std::string_view key) { return Stored(MetadataRowKey(keyspace(), key)); }
  ObjectId ObjectOf(std::string_view key) { return DecodeMetadata(KeyRow(key).value()).object; }
  Row FirstRow(Family family) {
    RowsIn("system");
    const DiskCursor row = store().engine().disk.Scan(RowsOf(family));
    return {row.key(), row.value()};
  }
  Row Edited(std::string_view key, void (*edit)(Metadata&)) {
    const Row row = KeyRow(key);
    Metadata metadata = DecodeMetadata(row.value());
    edit(metadata);
    return {row.key(), EncodeMetadataHeader(metadata), metadata.payload};
  }

  // What the check says while `damaged` is in the place of the true row.
  std::string ProblemsWith(const Row& damaged) {
    const Row original = Stored(damaged.key());
    store().engine().disk.Write({{&damaged}}, /*sync=*/false);
    std::string text;
    for (const std::string& problem : CheckStore(store())) text += problem + "\n";
    store().engine().disk.Write({{&original}}, /*sync=*/false);
    return text;
  }
  std::string ProblemsWithout(std::string_view row_key) { return ProblemsWith(Row::Absent(row_key)); }
};

TEST_F(CheckTest, FindsNothingWrongWithAStoreInUse) {
  EXPECT_THAT(CheckStore(store()), IsEmpty());
  for (const char* const command :
       {"COPY stream stream DB 1", "MOVE set 2", "LPOP list 20", "ZREMRANGEBYRANK zset 10 90", "ZADD zset -0 zero",
        "XTRIM stream MAXLEN 10", "SADD small 3 1", "ZADD pair 2 a 1 b", "HSETEX one EX 5 FIELDS 1 f v",
        "EXPIRE brief 500", "DEL string", "SWAPDB 1 2", "FLUSHDB", "COMPACT"}) {
    ASSERT_NE(Run(command).kind, Value::Kind::kError) << command;
    EXPECT_THAT(CheckStore(store()), IsEmpty()) << command;
  }
}

TEST_F(CheckTest, FindsWrongCounts) {
  EXPECT_THAT(ProblemsWithout(KeyRow("brief").key()), HasSubstr("database 0: it has 8 keys, but should have 9"));
  EXPECT_THAT(ProblemsWith(Edited("brief", [](Metadata& key) { ++key.deadline_ms; })), HasSubstr("sum of its dead"));
  for (const char* const key : {"brief", "list", "set", "zset", "hash", "stream", "cuckoo"}) {
    EXPECT_THAT(ProblemsWith(Edited(key, [](Metadata& metadata) { ++metadata.size; })),
                HasSubstr(fmt::format("key \"{}\" in database 0: it has ", key)));
  }
  EXPECT_THAT(ProblemsWith(Edited("string", [](Metadata& key) { --key.size; })), HasSubstr("a chunk is too long"));
}

TEST_F(CheckTest, FindsFaultsInTheExpiryIndex) {
  EXPECT_THAT(ProblemsWithout(FirstRow(Family::kExpiry).key()), HasSubstr("missing from the expiry index"));
  EXPECT_THAT(ProblemsWith({ExpiryRowKey({5, keyspace(), "brief"}), ""}), HasSubstr("stray entry"));
  EXPECT_THAT(ProblemsWith(Edited("brief", [](Metadata& key) { ++key.filed_ms; })), HasSubstr("not filed by"));
}

TEST_F(CheckTest, FindsFaultsOfOwnership) {
  const ObjectId set = ObjectOf("set");
  EXPECT_THAT(ProblemsWithout(ObjectRowKey(keyspace(), set)), HasSubstr("does not own its object"));
  EXPECT_THAT(ProblemsWith({SystemRowKey(SystemTag::kDeadObject, set), ""}), HasSubstr("recorded as garbage"));
  EXPECT_THAT(ProblemsWith({ObjectRowKey(keyspace(), 999), ""}), HasSubstr("exactly one key"));
  EXPECT_THAT(ProblemsWith({KeyRow("list").key(), KeyRow("set").value()}), HasSubstr("exactly one key"));
  EXPECT_THAT(ProblemsWith({NumberedRowKey(Family::kStringChunks, 999, 0), "x"}), HasSubstr("neither owned nor"));
  EXPECT_THAT(ProblemsWith({NumberedRowKey(Family::kStringChunks, set, 0), "x"}), HasSubstr("rows in string_chunks"));
  EXPECT_THAT(ProblemsWith({PageRowKey(Family::kBloomBlocks, ObjectOf("bloom"), 0, 1), "x"}),
              HasSubstr("rows in bloom_blocks"));
  EXPECT_THAT(ProblemsWith({MetadataRowKey(999, "k"), KeyRow("brief").value()}), HasSubstr("keyspace 999"));
}

TEST_F(CheckTest, FindsTheLossOfAnyRowOfACollection) {
  for (const Family family :
       {Family::kHashFields, Family::kHashDeadlines, Family::kSetMembers, Family::kZsetMembers, Family::kZsetScores,
        Family::kListItems, Family::kStreamEntries, Family::kBloomBlocks, Family::kCuckooBuckets}) {
    EXPECT_THAT(ProblemsWithout(FirstRow(family).key()), HasSubstr("in database 0")) << static_cast<int>(family);
  }
  EXPECT_THAT(ProblemsWithout(PageRowKey(Family::kStreamEntries, ObjectOf("stream"), 2, 0)), HasSubstr("lost its row"));
}

TEST_F(CheckTest, FindsTreesThatDisagreeWithWhatTheyIndex) {
  const auto with_bit_flipped = [&](const Row& row, size_t offset) {
    std::string value(row.value());
    value.at(offset) ^= 1;
    return ProblemsWith({row.key(), value});
  };
  EXPECT_THAT(with_bit_flipped(FirstRow(Family::kZsetMembers), 7), HasSubstr("scores and its members disagree"));
  EXPECT_THAT(with_bit_flipped(FirstRow(Family::kHashFields), 0), HasSubstr("deadlines and its fields disagree"));
  const ObjectId stream = ObjectOf("stream");
  const Row pending = Stored(PageRowKey(Family::kStreamEntries, stream, 3, 1));
  EXPECT_THAT(with_bit_flipped(pending, pending.value().size() - 1), HasSubstr("an index of them disagree"));
  const Row other_leaf = Stored(PageRowKey(Family::kStreamEntries, stream, 3, 2));
  EXPECT_THAT(ProblemsWith({other_leaf.key(), pending.value()}), HasSubstr("out of order"));
  EXPECT_THAT(ProblemsWith({MemberRowKey(Family::kSetMembers, ObjectOf("set"), {1, "m"}), ""}),
              HasSubstr("wrong hash"));
}

TEST_F(CheckTest, FindsDamageToJson) {
  Run("JSON.SET small $ [1]");
  EXPECT_THAT(ProblemsWith(Edited("small", [](Metadata& key) { key.payload = "[1,"; })), HasSubstr("it is not JSON"));
  EXPECT_THAT(ProblemsWith(Edited("small", [](Metadata& key) { key.payload = "[ ]"; })), HasSubstr("not canonical"));
  Run({"JSON.SET", "large", "$", '"' + std::string(10'000, 'x') + '"'});
  const auto chunk = [&](uint64_t number) { return NumberedRowKey(Family::kStringChunks, ObjectOf("large"), number); };
  EXPECT_THAT(ProblemsWithout(chunk(2)), HasSubstr("lost a chunk"));
  EXPECT_THAT(ProblemsWith({chunk(2), "x"}), HasSubstr("a chunk and its entry disagree"));
  EXPECT_THAT(ProblemsWith({chunk(3), "x"}), HasSubstr("rows in string_chunks"));
}

TEST_F(CheckTest, FindsAChangedByteInATableFile) {
  ASSERT_EQ(Run("COMPACT"), Ok());
  std::filesystem::path largest;
  for (const auto& file : std::filesystem::directory_iterator(directory() / "rocksdb")) {
    if (file.path().extension() == ".sst" && (largest.empty() || file.file_size() > file_size(largest))) largest = file;
  }
  std::string bytes = ReadFile(largest);
  bytes[10] ^= 1;
  WriteFile(largest, bytes);
  EXPECT_THAT(CheckStore(store()), Contains(HasSubstr("checksum mismatch")));
}

}  // namespace
}  // namespace scoria
