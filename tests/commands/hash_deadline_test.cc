#include <map>
#include <random>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

class HashDeadlineTest : public CommandTest {
 protected:
  void FillExpiring(const std::string& key, int fields, int lifetime_ms) {
    Words command = {"HSETEX", key, "PX", std::to_string(lifetime_ms), "FIELDS", std::to_string(fields)};
    for (int i = 0; i < fields; ++i) command.insert(command.end(), {"f" + std::to_string(i), "v"});
    ASSERT_EQ(Run(command), Integer(1));
  }
};

TEST_F(HashDeadlineTest, FieldLivesThroughItsLastMillisecond) {
  Run("HSET h brief 1 lasting 2");
  EXPECT_EQ(Run("HPEXPIRE h 1500 FIELDS 2 brief absent"), Array({Integer(1), Integer(-2)}));
  EXPECT_EQ(Run("HTTL h FIELDS 2 brief lasting"), Array({Integer(2), Integer(-1)}));
  Reopen();
  Advance(1500ms);
  EXPECT_EQ(Run("HGET h brief"), Bulk("1"));
  Advance(1ms);
  EXPECT_EQ(Run("HGETALL h"), BulkArray({"lasting", "2"}));
}

TEST_F(HashDeadlineTest, IncrementKeepsADeadlineAndSettingClearsIt) {
  Run("HSETEX h EX 10 FIELDS 3 a 1 b 1 c 1");
  Run("HINCRBY h a 1");
  Run("HINCRBYFLOAT h b 0.5");
  Run("HSET h c 2");
  EXPECT_EQ(Run("HTTL h FIELDS 3 a b c"), Array({Integer(10), Integer(10), Integer(-1)}));
  Advance(11s);
  EXPECT_EQ(Run("HINCRBY h a 5"), Integer(5));
  EXPECT_EQ(Run("HTTL h FIELDS 1 a"), Array({Integer(-1)}));
}

TEST_F(HashDeadlineTest, DeadlinesFollowARenameAndACopy) {
  FillExpiring("small", 2, 100);
  FillExpiring("large", 500, 100);
  Run("RENAME small moved");
  Run("COPY large copied");
  Advance(101ms);
  Sweep();
  EXPECT_EQ(Run("DBSIZE"), Integer(0));
  EXPECT_EQ(RowsIn("expiry"), 0);
}

TEST_F(HashDeadlineTest, ManyFieldsVanishAtOnceAndAreSweptInBatches) {
  FillExpiring("h", 3000, 100);
  Run("HSET h kept 1");
  Advance(101ms);
  EXPECT_EQ(Run("HLEN h"), Integer(1));
  EXPECT_EQ(Run("HKEYS h"), BulkArray({"kept"}));
  EXPECT_EQ(Run("HRANDFIELD h -2"), BulkArray({"kept", "kept"}));
  EXPECT_EQ(Run("HRANDFIELD h 5"), BulkArray({"kept"}));
  EXPECT_EQ(Run("HDEL h f998"), Integer(0));
  EXPECT_EQ(Run("HSETNX h f999 again"), Integer(1));
  EXPECT_GT(RowsIn("hash_fields"), 2000);
  Sweep();
  Run("COMPACT");  // The hash has moved to a new object on the way, to leave its tombstones behind.
  EXPECT_EQ(RowsIn("hash_fields"), 2);
  EXPECT_EQ(RowsIn("hash_deadlines"), 0);
  EXPECT_EQ(RowsIn("expiry"), 0);
}

TEST_F(HashDeadlineTest, KeyGoesWithItsLastLiveField) {
  FillExpiring("h", 1000, 100);
  Run("HSET h kept 1");
  Advance(101ms);
  EXPECT_EQ(Run("HDEL h kept"), Integer(1));
  EXPECT_EQ(Run("EXISTS h"), Integer(0));
}

TEST_F(HashDeadlineTest, RandomChangesMatchAModel) {
  std::mt19937 random(1);
  std::map<std::string, int64_t> deadlines;  // INT64_MAX for a field without one.
  int64_t now_ms = FakeClock::kStartMs;
  for (int step = 0; step < 4000; ++step) {
    const std::string field = std::string(random() % 2 * 40, 'f') + std::to_string(random() % 400);
    const int64_t deadline_ms = now_ms + 1 + random() % 100;
    const bool exists = deadlines.contains(field);
    if (const auto choice = random() % 10; choice == 0) {
      ASSERT_EQ(Run({"HSET", "h", field, "v"}), Integer(!exists));
      deadlines[field] = INT64_MAX;
    } else if (choice == 1) {
      ASSERT_EQ(Run({"HDEL", "h", field}), Integer(deadlines.erase(field)));
    } else if (choice == 2) {
      const int64_t expected = !exists || deadlines[field] == now_ms ? -2
                               : deadlines[field] == INT64_MAX       ? -1
                                                                     : deadlines[field];
      ASSERT_EQ(Run({"HPEXPIRETIME", "h", "FIELDS", "1", field}), Array({Integer(expected)}));
    } else {
      Run({"HSETEX", "h", "PXAT", std::to_string(deadline_ms), "FIELDS", "1", field, "v"});
      deadlines[field] = deadline_ms;
    }

    if (random() % 150 == 0) {
      const std::chrono::milliseconds pause(random() % 120);
      Advance(pause);
      now_ms += pause.count();
      std::erase_if(deadlines, [&](const auto& entry) { return entry.second < now_ms; });
      if (random() % 3 == 0) Sweep();
      if (random() % 5 == 0) Reopen();
    } else if (step % 20 == 0) {
      Words fields;
      for (const auto& [name, deadline] : deadlines) fields.push_back(name);
      ASSERT_EQ(SortedTexts(Run("HKEYS h")), fields);
    }
    if (step % 1000 == 999) {  // Start small again.
      Run("DEL h");
      deadlines.clear();
    }
  }
}

}  // namespace
}  // namespace scoria
