// Real servers write every type through restarts, kills and a promotion. Any instant of that must then be restorable.
#include <fmt/core.h>

#include <random>

#include "base/text.h"
#include "storage/backup/instant.h"
#include "tests/backup/backup_test.h"
#include "tests/replication/group.h"
#include "tests/support/s3_server.h"

namespace scoria {
namespace {

using Contents = std::map<std::string, std::string>;

int64_t NowUs() { return Clock::System().NowUs(); }

// The seed is also the test's parameter: an odd one runs against an S3 server.
class PointInTimeTest : public testing::TestWithParam<int> {
 protected:
  struct Tick {
    int64_t sent_us;
    int64_t answered_us;
  };

  void SetUp() override {
    const S3Server::Kind kind = GetParam() % 4 == 1 ? S3Server::Kind::kMinio : S3Server::Kind::kRclone;
    if (GetParam() % 2 == 1) {
      if (!S3Server::IsInstalled(kind)) GTEST_SKIP() << "SCORIA_TEST_MINIO or SCORIA_TEST_RCLONE names no server";
      s3_.emplace(kind);
      repository_ = S3Server::kBucket;
    }
    Admin(0, {"keygen", key_});
  }

  Words ArchivingServer() const {
    return Scoria(
        fmt::format("--backup-dir {} --backup-key-file {} --backup-archive-hours 1 --backup-archive-max-lag 2",
                    Quote(repository_), Quote(key_)));
  }

  // Each tick is one transaction, in a database of its own, that adds an item to each kind of filter and counts itself.
  void Write(Node& node) {
    const auto ticker = node.Connect();
    ticker->Run("SELECT 5");
    for (int i = 0; i < 8; ++i) {
      writer_.Write(node.client(), 25);
      const int64_t sent_us = NowUs();
      const std::string item = std::to_string(ticks_.size() + 1);
      for (const std::string& command : Words{"MULTI", "INCR ticks", "BF.ADD bloom " + item, "CF.ADD cuckoo " + item})
        ticker->Run(command);
      ASSERT_EQ(ticker->Run("EXEC").elements.at(0).integer, std::ssize(ticks_) + 1);
      ticks_.push_back({sent_us, NowUs()});
    }
    node.Run("BLPOP nothing 0.03");  // Outlasts the writer's short deadlines.
    Contents contents = ContentsOf(node);
    moments_.emplace_back(NowUs(), std::move(contents));
  }

  void ExpectRestored(const std::string& until, int64_t until_us, const Contents* contents) {
    SCOPED_TRACE(until);
    reader_.Kill();
    const std::string directory = reader_.directory().path();
    std::filesystem::remove_all(directory);
    Admin(0, {"restore", "--from", repository_, "--key-file", key_, "--dir", directory, "--until", until});
    Admin(0, {"check", "--dir", directory});
    reader_.Restart();
    if (contents != nullptr) {
      EXPECT_TRUE(ContentsOf(reader_) == *contents);
    }
    reader_.Run("SELECT 5");
    const int64_t ticks = reader_.Run("INCRBY ticks 0").integer;
    EXPECT_GE(ticks, std::ranges::count_if(ticks_, [&](const Tick& tick) { return tick.answered_us <= until_us; }));
    EXPECT_LE(ticks, std::ranges::count_if(ticks_, [&](const Tick& tick) { return tick.sent_us <= until_us; }));
    for (const char* const question : {"BF.EXISTS bloom ", "CF.EXISTS cuckoo "}) {
      EXPECT_EQ(reader_.Run(question + std::to_string(ticks)), Integer(ticks > 0));
    }
  }

  TempDirectory files_;
  std::string repository_ = files_ / "repository";
  const std::string key_ = files_ / "key";
  std::optional<S3Server> s3_;
  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  Writer writer_{static_cast<uint64_t>(GetParam())};
  Node reader_{Scoria()};
  std::vector<Tick> ticks_;
  std::vector<std::pair<int64_t, Contents>> moments_;
};

TEST_P(PointInTimeTest, EveryInstantIsRestoredExactly) {
  Node first(ArchivingServer());
  ASSERT_TRUE(Eventually([&] { return first.Info("backup_last_status") == "ok"; })) << first.process().output();
  Write(first);
  for (int round = 0; round < 3; ++round) {
    if (random_() % 2 == 0)
      Admin(0, {"backup", "-p", first.port(), "--to", repository_, "--key-file", key_, "--keep", "1"});
    Write(first);
    if (random_() % 2 == 0) ExpectSound(first);
    else first.Kill();
    first.Restart();
    Write(first);
  }

  Words command = ArchivingServer();
  command.insert(command.end(), {"--replicaof", "127.0.0.1", first.port()});
  Node second(command);
  CatchUp(second, first);
  // A replica has only the records since its full sync.
  const int64_t synced_s = NowUs() / 1'000'000 + 1;
  ASSERT_TRUE(Eventually([&] { return std::stoll(first.Info("backup_archive_time")) >= synced_s; }));
  EXPECT_EQ(second.Info("backup_archive_status"), "standby");
  Write(first);
  CatchUp(second, first);
  first.Kill();
  ASSERT_EQ(second.Run("REPLICAOF NO ONE"), Ok());
  Write(second);
  ExpectSound(second);

  EXPECT_THAT(Admin(0, {"verify", repository_, "--key-file", key_}), Not(testing::HasSubstr("gap")));
  ExpectRestored("latest", kLatest, &moments_.back().second);
  for (int i = 0; i < 3; ++i) {
    const auto& [moment_us, contents] = moments_[random_() % (moments_.size() - 1)];
    ExpectRestored(FormatInstant(moment_us), moment_us, &contents);
    const size_t tick = random_() % (ticks_.size() - 1);
    const int64_t any_us = ticks_[tick].sent_us + random_() % (ticks_[tick + 1].sent_us - ticks_[tick].sent_us);
    ExpectRestored(FormatInstant(any_us), any_us, nullptr);
  }
}

int Seeds() {
  const char* const seeds = std::getenv("SCORIA_RESTORE_SEEDS");
  return seeds != nullptr ? std::stoi(seeds) : 3;
}

INSTANTIATE_TEST_SUITE_P(Seeds, PointInTimeTest, testing::Range(1, 1 + Seeds()));

TEST(Flush, APlannedFailoverLosesNoneAndBothServersLogIt) {
  const TempDirectory repository;
  const std::string flags = "--backup-archive-hours 1 --backup-dir " + Quote(repository.path());
  Node primary(Scoria(flags));
  ASSERT_TRUE(Eventually([&] {
    return primary.Info("backup_last_status") == "ok" && primary.Info("backup_archive_pending_bytes") == "0" &&
           primary.Info("backup_archive_time") != "0";
  }));
  Node replica(Scoria(flags + " --replicaof 127.0.0.1 " + primary.port()));
  CatchUp(replica, primary);
  primary.Run("SET k v");
  primary.Run("FLUSHALL");
  ASSERT_EQ(primary.Run("FAILOVER"), Ok());
  ASSERT_TRUE(Eventually([&] { return replica.Info("role") == "master"; }));
  replica.Run("SWAPDB 0 1");
  CatchUp(primary, replica);
  ExpectSound(replica);
  for (Node* const node : {&primary, &replica}) {
    EXPECT_THAT(node->process().output(), testing::HasSubstr("FLUSHALL by the user \"default\" from \"127.0.0.1:"));
  }
  EXPECT_THAT(Admin(0, {"history", repository.path()}),
              AllOf(testing::ContainsRegex("FLUSHALL.*SWAPDB 0 1"), Not(testing::HasSubstr("gap"))));
}

TEST(Lineage, AServerKeepsItsRepositoryThroughAFullSyncFromAnotherStore) {
  const TempDirectory repository;
  Node primary(Scoria());
  Node replica(Scoria("--backup-dir " + Quote(repository.path())));
  ASSERT_TRUE(Eventually([&] { return replica.Info("backup_last_status") == "ok"; }));
  replica.Follow(primary);
  CatchUp(replica, primary);
  ExpectSound(replica);
  replica.Restart();
  EXPECT_THAT(Admin(1, {"backup", "-p", primary.port(), "--to", repository.path()}),
              testing::HasSubstr("another store"));
  Admin(0, {"backup", "-p", replica.port(), "--to", repository.path()});
  Admin(0, {"backup", "-p", primary.port(), "--to", repository.path()});
}

}  // namespace
}  // namespace scoria
