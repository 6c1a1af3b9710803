// The worked examples of docs/format.md.
#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/log/record.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

std::string Hex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(reinterpret_cast<const uint8_t*>(bytes.begin()),
                                         reinterpret_cast<const uint8_t*>(bytes.end()), ""));
}

class FormatTest : public CommandTest {
 protected:
  // Each row as "key=value", as RocksDB stores them.
  Words Rows(const RowRange& range) {
    Store& store = server().store();
    store.log().WaitUntilAllApplied();
    Words rows;
    for (auto row = store.engine().disk.Scan(range); row.valid(); row.Next())
      rows.push_back(Hex(row.key().substr(1)) + "=" + Hex(row.value()));
    return rows;
  }
  Words Rows(Family family) { return Rows(RowsOf(family)); }
  Words Rows(SystemTag tag) { return Rows(RowsStartingWith(SystemRowKey(tag))); }
};

TEST_F(FormatTest, StringWithADeadline) {
  Run("SET k hi PXAT 1800000000000");
  EXPECT_EQ(Rows(Family::kMetadata), Words{"00000000000000016b=01001580a0f1c2b13480a0f1c2b134026869"});
  EXPECT_EQ(Rows(Family::kExpiry), Words{"000001a3185c500000000000000000016b="});
  EXPECT_EQ(Rows(SystemTag::kCounts), Words{"630000000000000001=080110011880a0f1c2b134"});
  EXPECT_EQ(Rows(SystemTag::kProgress), Words{"70=08011011"});
  EXPECT_EQ(Rows(SystemTag::kDatabases), Words{"64=0a100102030405060708090a0b0c0d0e0f10"});
}

TEST_F(FormatTest, LongString) {
  Run("SETRANGE k 8193 hi");
  EXPECT_EQ(Rows(Family::kMetadata), Words{"00000000000000016b=010118118340"});
  EXPECT_EQ(Rows(Family::kStringChunks), Words{"00000000000000110000000000000002=006869"});
  EXPECT_EQ(Rows(SystemTag::kObject), Words{"6f00000000000000010000000000000011="});
  Run("DEL k");
  EXPECT_EQ(Rows(SystemTag::kObject), Words{});
  EXPECT_EQ(Rows(SystemTag::kDeadObject), Words{"670000000000000011="});
}

TEST_F(FormatTest, LibrariesAndUnfinishedObjects) {
  const std::string source = "#!lua name=a\nredis.register_function('f', pairs)";
  Run({"FUNCTION", "LOAD", source});
  EXPECT_EQ(Rows(SystemTag::kLibraries), Words{"6c=0a30" + Hex(source)});
  EXPECT_EQ(Hex(SystemRowKey(SystemTag::kBuilding, 17).substr(1)), "620000000000000011");
}

TEST_F(FormatTest, RowsAndRecordsOfReplication) {
  EXPECT_EQ(Hex(HistoryRow{.eras = {{"a", 5}}}.Encode()), "0a050a01611005");
  EXPECT_EQ(Hex(UpstreamRow{.id = "a", .offset = 5, .db = 2}.Encode()), "0a016110051802");
  const Row row = Row::Absent("\x01k");
  LockSet locks;
  locks.Add(WholeStripe(7));
  std::string notes;
  AppendNotes(notes, locks, {});
  const std::string record = EncodeRecord(0, 17, /*time_us=*/5, {{&row}}, notes);
  EXPECT_EQ(Hex(record.substr(16, 9)), "1154054402016b4c07");
  EXPECT_EQ(Records::Decode(0, record).bytes, record);
  const std::string untimed = absl::HexStringToBytes("0000000000000007f8c0126b89b4fafc114402016b4c07e0d4f5bc262efc1b");
  EXPECT_EQ(Records::Decode(0, untimed).rows.at(0).key(), row.key());
  EXPECT_EQ(StripeOf(LockOf("k")), 2077);
}

TEST_F(FormatTest, HashInEitherBacking) {
  server().store().engine().committer.Commit(
      {{Row(SystemRowKey(SystemTag::kFormat), FormatRow{.member_hash_seed = 7}.Encode())}});
  Reopen("--hash-max-listpack-entries 1");
  EXPECT_EQ(Rows(SystemTag::kFormat), Words{"66=0802110700000000000000"});
  Run("HSET k f v");
  EXPECT_EQ(Rows(Family::kMetadata), Words{"00000000000000016b=014010010166020076"});
  Run("HSET k g w");
  Run("HDEL k g");
  EXPECT_EQ(Rows(Family::kMetadata), Words{"00000000000000016b=014138110101"});
  EXPECT_EQ(Rows(Family::kHashFields), Words{"0000000000000011298a9cfaec53be8c66=0076"});
  Run("FLUSHDB");
  EXPECT_EQ(Rows(SystemTag::kDeadKeyspace), Words{"6b0000000000000001="});
}

TEST(Format, TheSlotsOfAShard) {
  EXPECT_EQ(SystemRowKey(SystemTag::kSlots).substr(1), "s");
  EXPECT_EQ(SlotsRow({.owned = ParseSlots("0-9"), .has_strays = true}).Encode(),
            "\x0a\x03"
            "0-9\x10\x01");
}

}  // namespace
}  // namespace scoria
