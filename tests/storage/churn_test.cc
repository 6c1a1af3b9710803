// What has passed through the store costs no room that is needed (invariant I14). The jobs are stepped by hand.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "server/app/background_jobs.h"
#include "server/commands/subsystems.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/maintenance/reclaimer.h"
#include "storage/maintenance/space_monitor.h"
#include "tests/support/fake_clock.h"
#include "tests/support/faulty_files.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

class Churn : public testing::Test {
 protected:
  Value Run(std::string_view line) { return client_->Run(line); }
  Value Run(const Words& words) { return client_->Run(words); }
  Reclaimer& reclaimer() { return server_->subsystems().reclaimer; }

  std::string Noise(size_t bytes) {
    std::string noise(bytes, '\0');
    for (size_t i = 0; i + sizeof(uint64_t) <= bytes; i += sizeof(uint64_t)) {
      const uint64_t word = random_();
      std::memcpy(&noise[i], &word, sizeof word);
    }
    return noise;
  }

  SpaceReport Sample() {
    server_->store().log().WaitUntilAllApplied();
    server_->jobs().SampleSpace();
    return server_->subsystems().space_monitor.report();
  }

  // The reclaimer is as slow as can be: it runs only while this waits for it. Returns true if it did.
  bool WriteHeldUp(const Words& command) {
    client_->Send(command);
    std::optional<Value> reply = client_->TryReceive();
    const bool waited = !reply;
    for (int step = 0; !reply && step < 100; ++step) {
      reclaimer().Step(Sample().urgency());
      Sample();
      reply = client_->TryReceive();
    }
    EXPECT_EQ(reply, Ok());
    return waited;
  }

  void ExpectNoEviction() {
    EXPECT_EQ(Sample().excess(), 0U);
    EXPECT_FALSE(server_->jobs().EvictKeys());
  }

  void Reopen() {
    client_.reset();
    server_.Reopen();
    client_ = std::make_unique<LocalClient>(*server_);
  }

  std::mt19937_64 random_{1};
  FakeClock clock_;
  FaultyFiles files_;
  TestServer server_{clock_, "--maxmemory 64mb --loglevel nothing", files_.env()};
  std::unique_ptr<LocalClient> client_ = std::make_unique<LocalClient>(*server_);
};

TEST_F(Churn, TheDirectoryLevelsOffHoweverSlowTheReclaimerIs) {
  int waits = 0;
  for (int i = 0; i < 400 && !HasFailure(); ++i) {
    waits += WriteHeldUp({"SET", std::to_string(i % 4), Noise(1 << 20)});
    EXPECT_LT(Sample().stored, 300U << 20);
  }
  EXPECT_EQ(waits, 1);
}

TEST_F(Churn, WritersDoNotWaitForTheGarbageOfAFlush) {
  for (int i = 0; i < 300; ++i) Run({"SET", std::to_string(i), Noise(1 << 20)});
  EXPECT_GT(Sample().data, 270U << 20);
  Run("FLUSHALL");
  reclaimer().surveyor().Survey();
  EXPECT_GT(Sample().dead, 270U << 20);
  EXPECT_TRUE(Sample().urgency().behind);
  EXPECT_FALSE(WriteHeldUp({"SET", "a", "1"}));
}

TEST_F(Churn, GarbageThatFillsASmallDiskDelaysWritesAndRefusesNone) {
  files_.SetCapacity(64 << 20);
  Reopen();
  int waits = 0;
  for (int i = 0; i < 1500 && !HasFailure(); ++i) {
    waits += WriteHeldUp({"SET", std::to_string(i % 20), Noise(70'000)});
    if (i % 10 == 0) Sample();
  }
  EXPECT_GT(waits, 1);
}

TEST_F(Churn, DeadObjectsEvictNothingWhetherSurveyedOrNotOrFoundAtStartUp) {
  const std::string limit = "CONFIG SET maxdisk 3mb maxmemory-policy allkeys-lru";
  Run(limit);
  for (int round = 0; round < 12; ++round) {
    for (int i = 0; i < 20; ++i) Run({"SET", std::to_string(i), Noise(70'000)});
    if (round % 2 == 0) server_->store().FlushMemtables();
    ExpectNoEviction();
    if (round % 5 == 4) reclaimer().surveyor().Survey();
    ExpectNoEviction();
  }
  Reopen();
  Run(limit);
  ExpectNoEviction();
}

TEST_F(Churn, OverwrittenFieldsEvictNothing) {
  Run("CONFIG SET maxdisk 3mb maxmemory-policy allkeys-lru");
  for (int round = 0; round < 8; ++round) {
    for (int i = 0; i < 200; ++i) Run({"HSET", "h", std::to_string(i), Noise(9000)});
    ExpectNoEviction();
    server_->store().FlushMemtables();
    ExpectNoEviction();
  }
}

TEST_F(Churn, AFewLargeKeysOverwrittenAmongManySmallOnesEvictNothing) {
  Run({"EVAL", "for i = 1, 20000 do redis.call('SET', i, 1) end", "0"});
  Run("COMPACT");
  Run("CONFIG SET maxdisk 1500kb maxmemory-policy allkeys-lru");
  for (int round = 0; round < 6; ++round) {
    for (int i = 0; i < 100; ++i) Run({"SET", std::to_string(i), Noise(4000)});
    ExpectNoEviction();
    if (round % 3 == 2) server_->store().FlushMemtables();
    ExpectNoEviction();
  }
}

TEST_F(Churn, LiveObjectsReachMaxdiskWhileOthersKeepDying) {
  Run("CONFIG SET maxdisk 3mb");
  int stored = 0;
  for (; stored < 200 && Run({"SET", std::to_string(stored), Noise(70'000)}) == Ok(); ++stored) {
    Run({"SET", "scratch", Noise(70'000)});
    // The first step may find the reclaimer resting, which goes by real time. The second finds the clients quiet.
    for (int step = 0; stored % 4 == 0 && step < 2; ++step) reclaimer().Step(Sample().urgency());
    Sample();
  }
  EXPECT_GT(stored, 40);
  EXPECT_LT(stored, 60);
}

TEST_F(Churn, ASurveyTakesRunsOfDeadObjectsAndForgetsThemOnceTheyHaveGone) {
  Run("CONFIG SET hash-max-listpack-entries 0");
  Run("HSET kept f v");
  for (int batch = 0; batch < 10; ++batch) {
    Run({"EVAL", "for i = 1, 640 do redis.call('HSET', 'job', 'f', 'v') redis.call('DEL', 'job') end", "0"});
  }
  const auto findings = reclaimer().surveyor().Survey()[static_cast<size_t>(Family::kHashFields)];
  EXPECT_GT(findings.seeks, 0U);
  EXPECT_LT(findings.seeks, 150U);

  Run("COMPACT");
  const Disk& disk = server_->store().engine().disk;
  EXPECT_FALSE(disk.Scan(RowsStartingWith(SystemRowKey(SystemTag::kDeadObject))).valid());
  EXPECT_EQ(disk.Usage(Family::kHashFields).entries, 1U);
  EXPECT_EQ(Run("HGET kept f"), Bulk("v"));
}

}  // namespace
}  // namespace scoria
