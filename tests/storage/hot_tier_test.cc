#include "storage/engine/hot_tier.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace scoria {
namespace {

constexpr uint32_t kNow = 1000;

Row Numbered(int number, size_t bytes = 100) { return {std::to_string(number), std::string(bytes, 'v')}; }

TEST(HotTier, GivesTheLatestRowOrNothingAndKeepsPinnedRows) {
  std::atomic<GroupId> applied = 0;
  HotTier tier(64 << 10, applied);
  std::map<std::string, Row> model;
  std::mt19937 random(1);
  for (GroupId step = 1; step <= 20'000; ++step) {
    const Row row(std::to_string(random() % 2000), std::to_string(step) + std::string(random() % 300, 'v'));
    row.set_group(step);
    tier.Insert(row, kNow);
    model.insert_or_assign(std::string(row.key()), row);
    if (random() % 50 == 0) applied = step;

    const auto probe = model.lower_bound(std::to_string(random() % 2000));
    if (probe == model.end()) continue;
    const auto found = tier.Find(HashedKey::Of(probe->first), kNow);
    ASSERT_TRUE(found ? found->row.value() == probe->second.value() : probe->second.group() <= applied) << step;
  }
  applied = UINT64_MAX;
  tier.Resize(0);
  EXPECT_EQ(tier.bytes(), 0U);
}

TEST(HotTier, ARowReadWithoutItsLockNeverBuriesANewerOne) {
  std::atomic<GroupId> applied = 1;
  HotTier tier(1 << 20, applied);
  const Row stale("k", "read once group 1 was applied");
  const Row newer("k", "written in group 2");
  newer.set_group(2);
  tier.Insert(newer, kNow);
  tier.Offer(stale, 1);
  EXPECT_EQ(tier.Find(stale.hashed_key(), kNow).value().row.value(), newer.value());

  applied = 2;
  tier.Resize(0);
  tier.Resize(1 << 20);
  tier.Offer(stale, 1);
  EXPECT_FALSE(tier.Find(stale.hashed_key(), kNow).has_value());

  tier.Offer(Row("k", newer.value()), 2);
  EXPECT_TRUE(tier.Find(stale.hashed_key(), kNow).value().was_offered);
  EXPECT_FALSE(tier.Find(stale.hashed_key(), kNow).value().was_offered);
}

TEST(HotTier, OnePassOverColdRowsLeavesTheHotOnes) {
  const std::atomic<GroupId> applied = 0;
  HotTier tier(4 << 20, applied);
  for (int i = 0; i < 2000; ++i) {
    tier.Insert(Numbered(i), kNow);
    for (int use = 0; use < 3; ++use) tier.Find(HashedKey::Of(std::to_string(i)), kNow);
  }
  for (int i = 2000; i < 200'000; ++i) tier.Insert(Numbered(i), kNow);

  int kept = 0;
  for (int i = 0; i < 2000; ++i) kept += tier.Find(HashedKey::Of(std::to_string(i)), 0).has_value();
  EXPECT_EQ(kept, 2000);
  EXPECT_LE(tier.bytes(), 4U << 20);
}

}  // namespace
}  // namespace scoria
