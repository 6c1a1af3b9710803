#include "storage/engine/key_locks.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

namespace scoria {
namespace {

using enum LockClaim::Manner;

// Three keys of one stripe, in the order in which they are locked.
constexpr LockId kA{uint64_t{7} << 52 | 7}, kB{uint64_t{7} << 52 | 11}, kC{uint64_t{7} << 52 | 15};

LockSet SetOf(std::initializer_list<LockId> locks) {
  LockSet set;
  for (const LockId lock : locks) set.Add(lock);
  return set;
}

class KeyLocksTest : public testing::Test {
 protected:
  struct Claimant : LockClaim {
    Claimant(KeyLocks& table, LockSet locks) : LockClaim(table) { Want(std::move(locks)); }
    bool Try(Manner manner = kRace) {
      return Acquire(manner, [this] { ++wakes; });
    }
    int wakes = 0;
  };

  Claimant For(std::initializer_list<LockId> locks) { return {table_, SetOf(locks)}; }

  KeyLocks table_;
};

TEST_F(KeyLocksTest, KeysOfOneStripeDoNotWaitForEachOtherButTheWholeStripeWaitsForAll) {
  Claimant a = For({kA}), b = For({kB}), stripe = For({WholeStripe(7)});
  ASSERT_TRUE(a.Try() && b.Try());
  EXPECT_FALSE(stripe.Try(kQueue));
  EXPECT_TRUE(For({kC}).Try());
  a.Release();
  EXPECT_EQ(stripe.wakes, 0);
  b.Release();
  EXPECT_EQ(stripe.wakes, 1);
  EXPECT_FALSE(For({kC}).Try());
  EXPECT_TRUE(stripe.Try(kQueue));
}

TEST_F(KeyLocksTest, OneThatRacesHoldsNothingWhileItWaits) {
  Claimant slow = For({kB}), both = For({kA, kB});
  ASSERT_TRUE(slow.Try());
  EXPECT_FALSE(both.Try());
  EXPECT_TRUE(For({kA}).Try());
  slow.Release();
  EXPECT_EQ(both.wakes, 1);
  EXPECT_TRUE(both.Try());
}

TEST_F(KeyLocksTest, ThoseThatQueueAreHandedTheLockInTurnAndMayLeave) {
  Claimant holder = For({kA}), first = For({kA}), second = For({kA}), third = For({kA});
  ASSERT_TRUE(holder.Try());
  ASSERT_FALSE(first.Try(kQueue) || second.Try(kQueue) || third.Try(kQueue));
  second.Release();
  holder.Release();
  EXPECT_FALSE(holder.Try());
  first.Release();  // Without ever having used it.
  EXPECT_EQ(third.wakes, 1);
  EXPECT_TRUE(third.Try(kQueue));
}

TEST_F(KeyLocksTest, AThreadThatWaitsBehindASlowHolderLetsGoOfTheRest) {
  Claimant slow = For({kB});
  ASSERT_TRUE(slow.Try());
  std::jthread mirror([&] { For({kA, kB}).Wait(); });
  for (int i = 0; i < 20; ++i) {
    For({kA}).Wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  slow.Release();
}

TEST_F(KeyLocksTest, EveryMannerOfClaimExcludesTheOthers) {
  constexpr std::array kKeys = {kA, kB, kC, LockId{uint64_t{9} << 52 | 7}};
  std::array<int, kKeys.size()> counters{};
  std::array<std::atomic<int>, kKeys.size()> expected{};
  const auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    LockClaim claim(table_);
    for (int i = 0; i < 3000; ++i) {
      const size_t first = random() % kKeys.size(), second = random() % kKeys.size();
      const size_t kind = random() % 200;
      if (kind == 0) claim.Want(LockSet::Gate());
      else if (kind < 20) claim.Want(SetOf({WholeStripe(7), WholeStripe(9)}));
      else claim.Want(SetOf({kKeys[first], kKeys[second]}));
      if (seed % 3 == 0) claim.Wait();
      while (!claim.Acquire(seed % 3 == 1 ? kRace : kQueue, [] {})) std::this_thread::yield();
      for (const size_t key : {first, second}) ++counters[key], ++expected[key];
    }
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 0; seed < 5; ++seed) threads.emplace_back(work, seed);
  }
  for (size_t key = 0; key < kKeys.size(); ++key) EXPECT_EQ(counters[key], expected[key]);
}

}  // namespace
}  // namespace scoria
