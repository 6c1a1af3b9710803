#include "storage/log/backlog.h"

#include <gtest/gtest.h>

#include <random>

#include "base/errors.h"
#include "encoding/bytes.h"
#include "storage/log/record.h"
#include "tests/support/paths.h"

namespace scoria {
namespace {

std::string ReadToEnd(Backlog::Reader& reader) {
  std::string bytes;
  std::string buffer(5000, '\0');
  for (std::string_view piece; !(piece = reader.Read(buffer, {})).empty();) bytes += piece;
  return bytes;
}

// The model is one string. Reopening at an earlier end is what a crash leads to.
TEST(Backlog, HoldsTheEndOfAllThatWasAppendedAndNotCutOff) {
  constexpr uint64_t kLimit = 200'000;
  const TempDirectory folder;
  std::mt19937 random(1);
  std::string model;
  for (int life = 0; life < 30; ++life) {
    Backlog backlog(folder.path());
    backlog.SetLimit({.bytes = kLimit});
    backlog.Open(model.size());
    for (int i = 0; i < 10; ++i) {
      const std::string record(1 + random() % 20'000, static_cast<char>(random()));
      ASSERT_EQ(backlog.Append(record), model.size() + record.size());
      ASSERT_EQ(backlog.end(), model.size());
      backlog.Publish();
      model += record;
    }
    const uint64_t held = backlog.end() - backlog.begin();
    EXPECT_LT(held, kLimit + 100'000);
    EXPECT_GE(held, std::min<uint64_t>(model.size(), kLimit / 2));
    Backlog::Reader reader(backlog, backlog.begin() + random() % held);
    const std::string expected = model.substr(reader.offset());
    ASSERT_TRUE(ReadToEnd(reader) == expected);
    model.resize(model.size() - random() % 30'000);
  }
}

TEST(Backlog, FilesThatStopShortOfTheLogAreDropped) {
  const TempDirectory folder;
  Backlog backlog(folder.path());
  backlog.Append("old");
  backlog.Open(4);
  backlog.Append("new");
  backlog.Publish();
  EXPECT_EQ(backlog.begin(), 4U);
  Backlog::Reader late(backlog, 2);
  EXPECT_THROW(ReadToEnd(late), StorageError);
}

TEST(Records, ArriveWholeWhereverTheyAreCutAndNoChangedBitGetsThrough) {
  const Row put(MetadataRowKey(1, "k"), "value");
  std::string notes;
  AppendNotes(notes, LockSet::Gate(), {{Effect{.kind = Effect::Kind::kMessage, .key = "news", .text = "hello"}}});
  const std::string record = EncodeRecord(100, 17, /*time_us=*/5, {{&put}}, notes);
  EXPECT_EQ(EncodeRecord(100, 17, 5, {}, {}), "");
  EXPECT_EQ(Records::Decode(100, record, /*until_us=*/4).bytes, "");
  EXPECT_EQ(Records::Decode(100, record, /*until_us=*/5).time_us, 5);
  EXPECT_THROW(Records::Decode(100, EncodeRecord(100, 17, 5, {}, "?")), NewerRecord);

  const Records records = Records::Decode(100, record);
  ASSERT_EQ(records.rows.size(), 1U);
  EXPECT_EQ(records.rows[0].value(), "value");
  EXPECT_EQ(records.effects.at(0).text, "hello");
  EXPECT_TRUE(records.locks.is_gate());
  EXPECT_THROW(Records::Decode(101, record), CorruptData);
  for (size_t i = 0; i < record.size(); ++i) {
    EXPECT_EQ(Records::Decode(100, record.substr(0, i)).bytes.size(), 0U);
    std::string damaged = record;
    damaged[i] ^= 4;
    EXPECT_THROW(Records::Decode(100, damaged), CorruptData);
  }
}

TEST(History, ExtendsOnlyWhatLiesWithinAKnownEra) {
  const HistoryRow history{.eras = {{"a", 10}, {"b", 20}}};
  EXPECT_TRUE(history.Extends("a", 20, 30));
  EXPECT_TRUE(history.Extends("b", 30, 30));
  EXPECT_FALSE(history.Extends("a", 21, 30));
  EXPECT_FALSE(history.Extends("b", 31, 30));
  EXPECT_FALSE(history.Extends("c", 20, 30));
}

}  // namespace
}  // namespace scoria
