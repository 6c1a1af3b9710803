// What clients see of a disk that is full, slow or damaged.
#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <thread>

#include "server/app/background_jobs.h"
#include "server/commands/subsystems.h"
#include "server/exec/pipeline.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/maintenance/reclaimer.h"
#include "storage/maintenance/space_monitor.h"
#include "tests/support/fake_clock.h"
#include "tests/support/faulty_files.h"
#include "tests/support/process.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;
using testing::StartsWith;

const Value kOverLimit = Err("OOM command not allowed when used disk > 'maxdisk'.");
const Value kNearlyFull = Err("OOM command not allowed when the disk is nearly full.");

class DiskTrouble : public testing::Test {
 protected:
  static constexpr size_t kValueBytes = 4000;  // Few enough to stay in the key's row.

  Value Run(std::string_view line) { return client_->Run(line); }
  Value Run(const Words& words) { return client_->Run(words); }
  int64_t Info(std::string_view field) { return std::stoll(InfoField(Run("INFO"), field)); }

  // Incompressible, and the same each time.
  static std::string ValueOf(int number) {
    std::minstd_rand random(number + 1);
    std::string value(kValueBytes, '\0');
    for (char& byte : value) byte = static_cast<char>(random() >> 8);
    return value;
  }

  static std::string Name(std::string_view prefix, int number) { return fmt::format("{}{:04}", prefix, number); }

  void Fill(std::string_view prefix, int keys, int first_value = 0) {
    for (int i = 0; i < keys; ++i) ASSERT_EQ(Run({"SET", Name(prefix, i), ValueOf(first_value + i)}), Ok());
  }

  void Configure(std::string_view settings) {
    ASSERT_EQ(Run(fmt::format("CONFIG SET {}", settings)), Ok());
    server_->store().FlushMemtables();
    server_->jobs().SampleSpace();
  }

  void EvictAll() {
    for (int round = 0; round < 100; ++round) server_->jobs().EvictKeys();
  }

  void Close() {
    client_.reset();
    server_.Close();
  }

  void Reopen() {
    Close();
    server_.Reopen();
    client_ = std::make_unique<LocalClient>(*server_);
  }

  std::string LargestFile(std::string_view extension) const {
    std::filesystem::directory_entry largest;
    for (const auto& file : std::filesystem::directory_iterator(server_.directory() / "rocksdb")) {
      if (file.path().extension() != extension) continue;
      if (largest.path().empty() || file.file_size() > largest.file_size()) largest = file;
    }
    return largest.path();
  }

  void DamageMiddleOf(const std::string& path) {
    std::string bytes = ReadFile(path);
    bytes[bytes.size() / 2] ^= 1;
    WriteFile(path, bytes);
  }

  FakeClock clock_;
  FaultyFiles files_;
  TestServer server_{clock_, "--maxmemory 32mb --loglevel nothing", files_.env()};
  std::unique_ptr<LocalClient> client_ = std::make_unique<LocalClient>(*server_);
};

TEST_F(DiskTrouble, AtMaxdiskGrowthIsRefusedUntilDataIsDeleted) {
  Fill("k", 300);
  Configure("maxdisk 800000");
  EXPECT_EQ(Run("SET a 1"), kOverLimit);
  EXPECT_EQ(Info("disk_full"), 1);
  EXPECT_EQ(Run("GET k0007"), Bulk(ValueOf(7)));
  for (int i = 0; i < 200; ++i) ASSERT_EQ(Run({"DEL", Name("k", i)}), Integer(1));
  server_->jobs().SampleSpace();
  EXPECT_GT(Info("disk_reclaimable"), 600'000);
  EXPECT_EQ(Run("SET a 1"), Ok());
}

TEST_F(DiskTrouble, TransactionsAreRefusedWholeAndMayStillDelete) {
  Fill("k", 10);
  for (const char* line : {"MULTI", "DEL k0000", "SET a 1"}) Run(line);
  server_->store().headroom().Set(Room::kOverLimit);
  EXPECT_EQ(Run("EXEC"), Err("EXECABORT Transaction discarded because of: " + kOverLimit.text));
  Run("MULTI");
  EXPECT_EQ(Run("SET a 1"), kOverLimit);
  EXPECT_THAT(Run("EXEC").text, StartsWith("EXECABORT"));
  for (const char* line : {"MULTI", "DEL k0000"}) Run(line);
  EXPECT_EQ(Run("EXEC"), Array({Integer(1)}));
}

TEST_F(DiskTrouble, ScriptsAreRefusedByTheirFlagsOrAtTheirFirstWrite) {
  Configure("maxdisk 1");
  const auto eval = [&](const std::string& source) { return Run({"EVAL", source, "0"}); };
  EXPECT_THAT(eval("return redis.call('SET', 'a', 1)").text, StartsWith(kOverLimit.text));
  EXPECT_EQ(eval("redis.call('DEL', 'a') return redis.call('SET', 'a', 1)"), Ok());
  EXPECT_EQ(eval("#!lua\nreturn 1"), kOverLimit);
  EXPECT_EQ(eval("#!lua flags=no-writes\nreturn 1"), Integer(1));
  EXPECT_EQ(eval("#!lua flags=allow-oom\nreturn redis.call('SET', 'a', 2)"), Ok());
}

class Eviction : public DiskTrouble, public testing::WithParamInterface<std::string> {};

TEST_P(Eviction, FreesAboutWhatIsNeededAndSparesWhatThePolicyPrefers) {
  Fill("plain", 100);
  Fill("timed", 300);
  for (int i = 0; i < 300; ++i) Run({"EXPIRE", Name("timed", i), std::to_string(1000 + i)});
  Reopen();
  for (int i = 280; i < 300; ++i) Run({"APPEND", Name("timed", i), "used"});
  LocalClient listener(*server_);
  listener.Run("SUBSCRIBE __keyevent@0__:evicted");
  Configure("notify-keyspace-events Ee maxdisk 1250000 maxmemory-policy " + GetParam());
  EXPECT_EQ(Run("SET a 1"), Ok());
  EvictAll();

  const int64_t evicted = Info("evicted_keys");
  EXPECT_GT(evicted, 80);
  EXPECT_LT(evicted, 150);
  EXPECT_EQ(Run("DBSIZE"), Integer(401 - evicted));
  for (int i = 0; i < evicted; ++i) EXPECT_EQ(Run({"EXISTS", listener.Receive().elements.at(2).text}), Integer(0));
  if (GetParam().starts_with("volatile")) {
    EXPECT_EQ(Run("KEYS plain*").elements.size(), 100U);
  }
  if (!GetParam().ends_with("random")) {
    EXPECT_EQ(Run("KEYS timed02[89]*").elements.size(), 20U);
  }
}

INSTANTIATE_TEST_SUITE_P(Policy, Eviction,
                         testing::Values("volatile-lru", "volatile-lfu", "volatile-lrm", "volatile-random",
                                         "volatile-ttl", "allkeys-lru", "allkeys-lfu", "allkeys-lrm",
                                         "allkeys-random"));

TEST_F(DiskTrouble, EvictionCountsALargeValueAsFreeAtOnce) {
  for (int i = 0; i < 400; ++i) Run({"HSET", Name("h", i % 4), Name("f", i), ValueOf(i)});
  Configure("maxdisk 1480000 maxmemory-policy allkeys-random");
  EvictAll();
  EXPECT_EQ(Run("DBSIZE"), Integer(3));
}

TEST_F(DiskTrouble, AVolatilePolicyWithNothingToEvictRefuses) {
  Fill("k", 10);
  Configure("maxdisk 1 maxmemory-policy volatile-lru");
  EvictAll();
  EXPECT_EQ(Run("SET a 1"), kOverLimit);
  EXPECT_EQ(Run("DBSIZE"), Integer(10));
}

TEST_F(DiskTrouble, ANearlyFullDiskRefusesGrowthAcrossARestartAndThenResumes) {
  Fill("k", 400);
  files_.SetCapacity(30 << 20);
  Reopen();
  EXPECT_EQ(Run("SET a 1"), kNearlyFull);
  EXPECT_EQ(Run("GET k0001"), Bulk(ValueOf(1)));
  EXPECT_EQ(Run("DEL k0001"), Integer(1));
  files_.SetCapacity(400 << 20);
  server_->jobs().SampleSpace();
  EXPECT_EQ(Run("SET a 1"), Ok());
}

TEST_F(DiskTrouble, UnderAnEvictionPolicyGrowthWaitsForRoomBeforeItIsRefused) {
  Fill("k", 10);
  files_.SetCapacity(30 << 20);
  Configure("maxmemory-policy allkeys-lru");
  LocalClient writer(*server_);
  writer.Send("SET a 1");
  EXPECT_EQ(writer.TryReceive(), std::nullopt);
  EXPECT_EQ(Run("GET k0001"), Bulk(ValueOf(1)));
  EXPECT_EQ(Run("DEL k0001"), Integer(1));
  files_.SetCapacity(400 << 20);
  server_->jobs().SampleSpace();
  EXPECT_EQ(writer.Receive(), Ok());

  files_.SetCapacity(30 << 20);
  server_->jobs().SampleSpace();
  writer.Send("SET a 2");
  EXPECT_EQ(writer.TryReceive(), std::nullopt);
  clock_.Advance(20s);
  server_->jobs().SampleSpace();
  EXPECT_EQ(writer.Receive(), kNearlyFull);
}

TEST_F(DiskTrouble, ASteadyWriterOfACacheOnASmallDiskIsNeverRefused) {
  files_.SetCapacity(64 << 20);
  Reopen();
  Configure("maxmemory-policy allkeys-lru");
  server_->Start();
  for (int i = 0; i < 15'000; ++i) {
    client_->Send({"SET", Name("k", i * 7919 % 100'000), ValueOf(i)});
    std::optional<Value> reply;
    ASSERT_TRUE(Eventually([&] { return (reply = client_->TryReceive()).has_value(); }));
    ASSERT_EQ(reply, Ok()) << i;
  }
  EXPECT_GT(Info("evicted_keys"), 5000);
  EXPECT_GT(Run("DBSIZE").integer, 3000);
}

TEST_F(DiskTrouble, ABusyServerLeavesALittleGarbageUntilItIsIdleOrShortOfRoom) {
  Reclaimer& reclaimer = server_->subsystems().reclaimer;
  const auto left_by_step = [&](bool space_is_tight) {
    reclaimer.Step({.tight = space_is_tight});
    return reclaimer.surveyor().Measure().stored;
  };
  Fill("k", 500);
  server_->store().FlushMemtables();
  Fill("k", 500, /*first_value=*/500);
  server_->store().FlushMemtables();
  EXPECT_GT(left_by_step(false), 1000 * kValueBytes);
  EXPECT_TRUE(Eventually([&] { return Run("SET busy 1") == Ok() && left_by_step(true) < 600 * kValueBytes; }));

  Run("FLUSHALL");
  EXPECT_GT(left_by_step(false), 500 * kValueBytes);
  EXPECT_LT(left_by_step(false), 50 * kValueBytes);
}

TEST_F(DiskTrouble, TheRestAfterALongPassLastsOnlyWhileClientsWrite) {
  Reclaimer& reclaimer = server_->subsystems().reclaimer;
  Fill("k", 200);
  server_->store().FlushMemtables();
  Run("FLUSHALL");
  {
    files_.HoldLogWrites(true);
    LocalClient(*server_).Send("SET busy 1");  // The pass must wait for this.
    const std::jthread slow_disk([&] {
      std::this_thread::sleep_for(3s);
      files_.HoldLogWrites(false);
    });
    reclaimer.Step();
  }
  Run("SET busy 2");
  reclaimer.Step({.tight = true});
  EXPECT_GT(reclaimer.surveyor().Measure().stored, 200 * kValueBytes);
  reclaimer.Step();
  EXPECT_LT(reclaimer.surveyor().Measure().stored, 20 * kValueBytes);
}

TEST_F(DiskTrouble, AWriterThatOutrunsCompactionIsSlowedByStepsWhileOthersCarryOn) {
  Run("SET other value");
  Reopen();
  files_.HoldCompactions(true);
  const absl::Cleanup release = [&] { files_.HoldCompactions(false); };
  std::vector<uint64_t> rates;
  for (int i = 0; rates.empty() || rates.back() > 64 << 20; ++i) {
    ASSERT_EQ(Run({"SET", Name("k", i % 1000), ValueOf(i)}), Ok());
    const WritePressure pressure = server_->store().engine().disk.Pressure();
    if (pressure.bytes_per_second != (rates.empty() ? 0 : rates.back()) && pressure.compaction_debt > 24 << 20) {
      ASSERT_FALSE(pressure.stopped);
      rates.push_back(pressure.bytes_per_second);
    }
  }
  EXPECT_GT(rates.front(), 100 << 20);
  // Not every step is down: a flush of another family gives one back.
  const auto is_halved = [](uint64_t rate, uint64_t next) { return next < rate / 2; };
  EXPECT_EQ(std::ranges::adjacent_find(rates, is_halved), rates.end()) << testing::PrintToString(rates);
  server_->jobs().SampleSpace();
  EXPECT_EQ(InfoField(Run("INFO"), "write_state"), "slowed");

  {
    files_.HoldLogWrites(true);  // So that the writer is certain to be waiting.
    const absl::Cleanup release_log = [&] { files_.HoldLogWrites(false); };
    Pipeline writer(server_->runtime(), {}, [] {});
    do {
      writer.Receive("SET k " + std::string(kValueBytes, 'x') + "\r\n");
    } while (writer.Run(Thread::kWorker) != Pipeline::State::kCongested);
    EXPECT_EQ(Run("PING"), Status("PONG"));
    EXPECT_EQ(Run("GET other"), Bulk("value"));
  }
  files_.HoldCompactions(false);
  EXPECT_TRUE(Eventually([&] { return !server_->store().engine().disk.Pressure().is_stalled(); }));
}

TEST_F(DiskTrouble, ALogThatMeetsAFullDiskReleasesTheBallastAndGoesOn) {
  files_.SetCapacity(100 << 20);
  Reopen();
  Fill("k", 10);
  server_->jobs().SampleSpace();
  files_.SetCapacity(Info("disk_used"));
  EXPECT_EQ(Run("DEL k0001"), Integer(1));
  Reopen();
  EXPECT_EQ(Run("DBSIZE"), Integer(9));
}

TEST_F(DiskTrouble, ADamagedTableGivesErrorsAndNeverAWrongAnswer) {
  Fill("k", 100);
  Run("COMPACT");
  Close();
  DamageMiddleOf(LargestFile(".sst"));
  Reopen();
  int errors = 0;
  for (int i = 0; i < 100; ++i) {
    const Value reply = Run({"GET", Name("k", i)});
    if (reply.text.starts_with("ERR Corruption")) ++errors;
    else EXPECT_EQ(reply, Bulk(ValueOf(i)));
  }
  EXPECT_GT(errors, 0);
  EXPECT_THAT(Run("KEYS *").text, StartsWith("ERR Corruption"));
}

TEST_F(DiskTrouble, ASpentQuotaRefusesGrowthAndWritesResumeUnaided) {
  Run("SET old v");
  files_.SpendQuota(true);
  LocalClient waiting(*server_);
  waiting.Send("SET a 1");
  ASSERT_TRUE(Eventually([&] { return server_->jobs().SampleSpace(), Info("disk_full") == 1; }));
  EXPECT_EQ(Run("SET b 1"), kNearlyFull);
  EXPECT_EQ(Run("GET old"), Bulk("v"));
  files_.SpendQuota(false);
  EXPECT_EQ(waiting.Receive(), Ok());
  ASSERT_TRUE(Eventually([&] { return server_->jobs().SampleSpace(), Run("SET b 1") == Ok(); }));
}

TEST_F(DiskTrouble, StoppingReleasesWhoeverWaitsForAFullDisk) {
  files_.SpendQuota(true);
  client_->Send("SET a 1");
  std::jthread waiter([&] { EXPECT_THROW(server_->store().log().WaitUntilAllApplied(), OutOfSpace); });
  server_->Interrupt();
}

TEST_F(DiskTrouble, EverysecSyncsByItself) {
  Run("SET a 1");
  CommitLog& committer = server_->store().log();
  while (committer.synced() < committer.committed()) std::this_thread::sleep_for(10ms);
  files_.CutPower();
  Close();
  files_.LoseUnsyncedBytes();
  Reopen();
  EXPECT_EQ(Run("GET a"), Bulk("1"));
}

// The second ends when the last write was sent, so a slow machine cannot fail this.
TEST_F(DiskTrouble, EverysecLosesAtMostTheLastSecondOfASteadyWriter) {
  using std::chrono::steady_clock;
  for (const auto duration : {1050ms, 1500ms, 2300ms}) {
    Run("DEL n");
    std::vector<steady_clock::time_point> acknowledged;
    const steady_clock::time_point started = steady_clock::now();
    steady_clock::time_point sent;
    do {
      std::this_thread::sleep_for(2ms);
      sent = steady_clock::now();
      ASSERT_EQ(Run("INCR n"), Integer(std::ssize(acknowledged) + 1));
      acknowledged.push_back(steady_clock::now());
    } while (sent < acknowledged.front() + duration);
    EXPECT_LE(Info("log_syncs"), 1 + (steady_clock::now() - started) / 500ms);
    files_.CutPower();
    Close();
    files_.LoseUnsyncedBytes();
    Reopen();
    const int64_t promised = std::ranges::upper_bound(acknowledged, sent - 1s) - acknowledged.begin();
    EXPECT_GE(Run("INCRBY n 0").integer, promised);
  }
}

TEST_F(DiskTrouble, WaitaofSyncsAndAWaitForReplicasLastsUntilItsTimeout) {
  Configure("appendfsync no");
  Run("SET a 1");
  EXPECT_EQ(Run("WAITAOF 0 0 0"), Array({Integer(0), Integer(0)}));
  EXPECT_EQ(Run("WAITAOF 1 0 0"), Array({Integer(1), Integer(0)}));
  EXPECT_EQ(Run("WAIT 0 0"), Integer(0));
  client_->Send("WAIT 1 50");
  EXPECT_EQ(client_->TryReceive(), std::nullopt);
  clock_.Advance(50ms);
  EXPECT_EQ(client_->Receive(), Integer(0));
}

TEST_F(DiskTrouble, EachColdKeyOfOneCommandIsReadFromItsFileOnce) {
  Fill("k", 500);
  ASSERT_EQ(Run("COMPACT"), Ok());  // So that no compaction replaces the file under the command.
  Reopen();
  EXPECT_EQ(Run("EXISTS k0001 k0200 k0400 k0200"), Integer(4));
  EXPECT_EQ(Info("cold_reads"), 3);
}

TEST_F(DiskTrouble, APipelineAsksForAllItsColdKeysAtOnceAndSeesAWriteThatComesMeanwhile) {
  Fill("k", 500);
  Reopen();
  Pipeline reader(server_->runtime(), {.is_local = true}, [] {});
  std::string requests;
  for (int i = 1; i <= 20; ++i) requests += fmt::format("*2\r\n$6\r\nSTRLEN\r\n$5\r\nk{:04}\r\n", 20 * i);
  reader.Receive(requests);
  ASSERT_EQ(reader.Run(Thread::kNetwork), Pipeline::State::kNeedsRows);
  const std::vector<std::string> wanted = reader.TakeWantedRows();
  EXPECT_EQ(wanted.size(), 20U);

  ASSERT_EQ(Run("SET k0020 new"), Ok());
  FetchRows(server_->runtime(), wanted);
  EXPECT_EQ(reader.Run(Thread::kNetwork), Pipeline::State::kNeedsInput);
  Outbox::Piece replies;
  reader.client().outbox.Take(UINT64_MAX, replies);
  EXPECT_THAT(std::string(replies.view()), StartsWith(":3\r\n:4000\r\n"));
}

TEST_F(DiskTrouble, InfoTellsColdReadsFromHotOnesAndAScanLeavesTheHotSet) {
  Fill("k", 500);
  Reopen();
  for (int i = 0; i < 3; ++i) Run("GET k0001");
  EXPECT_EQ(Info("cold_reads"), 1);
  EXPECT_EQ(Info("hot_tier_hits"), 2);
  EXPECT_GT(Info("block_cache_misses"), 0);
  EXPECT_EQ(Run("SCAN 0 COUNT 5000").elements.at(1).elements.size(), 500U);
  Run("GET k0001");
  EXPECT_EQ(Info("hot_tier_hits"), 3);
}

TEST_F(DiskTrouble, TheBlockCacheKeepsIndexesButNotTheRowsThatTheHotTierHas) {
  Fill("k", 2000);
  ASSERT_EQ(Run("COMPACT"), Ok());
  Reopen();
  const int64_t cached = Info("used_memory_block_cache");
  const uint64_t reads = files_.table_reads();
  for (int i = 0; i < 2000; ++i) ASSERT_EQ(Run("GET " + Name("k", i)), Bulk(ValueOf(i)));
  EXPECT_LT(Info("used_memory_block_cache") - cached, 200 * kValueBytes);
  EXPECT_LT(files_.table_reads() - reads, 2200);
}

}  // namespace
}  // namespace scoria
