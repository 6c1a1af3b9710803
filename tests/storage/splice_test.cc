// A small edit of a large row is a small write, and reads the same as any other.
#include "encoding/splice.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "encoding/bytes.h"
#include "storage/rocks/splice_operator.h"
#include "tests/support/store_test.h"

namespace scoria {
namespace {

// With an alphabet of one it is all zeros, as a bitmap mostly is.
std::string DrawnFrom(size_t alphabet, size_t size, std::mt19937& random) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % alphabet);
  return bytes;
}

TEST(Splice, HasTheDocumentedBytes) {
  const std::string before = "The quick brown fox jumps over the lazy dog";
  const std::string after = "The slow brown fox jumps over the lazy dog!";
  EXPECT_EQ(absl::BytesToHexString(FindSplice(before, after).value()), "2b2b040504736c6f7722000121");
}

TEST(Splice, MakesTheNewValueAndIsAboutAsLongAsTheEdits) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const size_t alphabet = std::array{1, 2, 256}[trial % 3];
    const std::string before = DrawnFrom(alphabet, random() % 3000, random);
    std::string after = before;
    const size_t edits = random() % 5;
    for (size_t i = 0; i < edits; ++i) {
      const size_t removed = random() % 10;
      const size_t added = alphabet == 1 ? removed : random() % 10;  // A bitmap's bytes never move.
      after.replace(random() % (after.size() + 1), removed, DrawnFrom(256, added, random));
    }
    const std::optional<std::string> splice = FindSplice(before, after);
    if (before.size() > 1000 && alphabet != 2) {  // With two letters, unrelated stretches match by chance.
      ASSERT_LE(splice.value().size(), 4 + 50 * edits) << trial;
    }
    if (!splice) continue;
    std::string value = before;
    ApplySplice(*splice, value);
    ASSERT_EQ(value, after) << trial;
    ASSERT_EQ(SizeAfterSplice(*splice), after.size());
  }
  EXPECT_EQ(FindSplice(DrawnFrom(256, 5000, random), DrawnFrom(256, 5000, random)), std::nullopt);
}

TEST(Splice, IsRefusedByAValueThatItDoesNotFit) {
  std::string value = "abc";
  for (const char* const hex : {"0404", "0304", "0303040000", "0303020200", "030300", ""}) {
    EXPECT_THROW(ApplySplice(absl::HexStringToBytes(hex), value), CorruptData) << hex;
  }
}

class SplicedRows : public StoreTest {
 protected:
  void WriteInItsOwnGroup(const std::string& row_key, std::string_view value) {
    Transact([&](Transaction& txn) {
      txn.Get(row_key);
      txn.Put(row_key, value);
    });
    ApplyAll();
  }

  Disk& disk() { return store_->engine().disk; }

  std::mt19937 random_{1};
};

TEST_F(SplicedRows, ReadBackThroughFlushesAndReopensAndNoReadAppliesMany) {
  const std::string row_key = NumberedRowKey(Family::kStringChunks, 1000, 0);
  std::string value = DrawnFrom(256, 4000, random_);
  uint64_t most_splices = 0;
  for (int edit = 0; edit < 400; ++edit) {
    value.replace(random_() % 3000, random_() % 20, DrawnFrom(256, random_() % 20, random_));
    WriteInItsOwnGroup(row_key, value);
    if (random_() % 60 == 0) disk().FlushMemtables();
    if (random_() % 100 == 0) Reopen();
    const uint64_t splices = SplicesAppliedByThisThread();
    ASSERT_EQ(disk().Get(row_key).value(), value) << edit;
    most_splices = std::max(most_splices, SplicesAppliedByThisThread() - splices);
  }
  EXPECT_GT(most_splices, 8U);
  EXPECT_LE(most_splices, 32U);
}

TEST_F(SplicedRows, OneThatHasLostItsBaseStopsNoCompaction) {
  const Row orphan = Row::Splice(NumberedRowKey(Family::kStringChunks, 1000, 0),
                                 FindSplice(std::string(500, 'a'), std::string(501, 'a')).value());
  ApplyAll();
  disk().Write({{&orphan}}, /*sync=*/false);
  disk().Compact(RowsOf(Family::kStringChunks));
  EXPECT_EQ(disk().Get(orphan.key()).value(), "");
}

}  // namespace
}  // namespace scoria
