// Random commands meet a random fault, and then the power goes. What reopens must equal a second server, which has had
// no faults, after some prefix of the same commands: one that includes all that was promised to be durable.
// In a third of the trials a file is damaged as well. The store may then refuse to open, if it leaves every file alone.
//
// SCORIA_CRASH_SEEDS=n runs n seeds, and SCORIA_TEST_SEED=n starts from another.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "server/app/background_jobs.h"
#include "server/commands/subsystems.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/maintenance/reclaimer.h"
#include "tests/support/check_store.h"
#include "tests/support/fake_clock.h"
#include "tests/support/faulty_files.h"
#include "tests/support/generator.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

constexpr int kShards = 4;
constexpr size_t kMostSteps = 100;
constexpr std::string_view kFlags =
    "--databases 3 --hash-max-listpack-entries 3 --set-max-listpack-entries 3 --zset-max-listpack-entries 3 "
    "--hll-sparse-max-bytes 30 --loglevel nothing";

// Each has the same outcome on any server, whenever the sweeper has run.
constexpr std::string_view kPatterns[] = {
    "SET (s|t) $value [PX $ttl]",
    "(APPEND (s|t) $value|SETRANGE (s|t) (0|5000|20000) $value|SETBIT t (7|90000) 1|INCR n|GET (s|t))",
    "HSET h {$member $value}",
    "(HDEL h $member|HPEXPIRE h $ttl FIELDS #{$member}|HGET h $member)",
    "(LPUSH|RPUSH) l {$value}",
    "(LPOP l|RPOP l 2|LTRIM l 1 -2|LSET l 1 $value|LRANGE l 0 -1)",
    "(SADD|SADD|SREM) (e|f) {$member}",
    "ZADD z {$index $member}",
    "(ZREM z $member|ZPOPMIN z|ZREMRANGEBYRANK z 0 1|ZRANGE z 0 -1|GEOADD g 1 2 $member)",
    "XADD x [MAXLEN 6] * $member $value",
    "(XGROUP CREATE x group 0 MKSTREAM|XREADGROUP GROUP group reader COUNT 2 STREAMS x >|XTRIM x MAXLEN 2)",
    "PFADD p {$member} {$member}",
    "(BF.INSERT b CAPACITY (2|5000) ITEMS {$member}|CF.INSERT c CAPACITY (4|5000) ITEMS {$member}|CF.DEL c $member)",
    "(SUNIONSTORE f e f|ZUNIONSTORE y 2 z e|COPY $key copy REPLACE|RENAME $key renamed|MOVE $key 1)",
    "(PEXPIRE $key $ttl|PEXPIRE $key $ttl|PERSIST $key|DEL $key)",
    "(MSET s $value t $value|DEL $key $key|(SWAPDB 0 1|SWAPDB 0 1|FLUSHDB|FLUSHALL))",
};

Vocabulary CrashVocabulary() {
  return {{"key", {"s", "t", "h", "l", "e", "f", "z", "x", "p", "b", "c"}},
          {"value", {"", "v", "17", std::string(300, 'a'), std::string(900, 'b'), std::string(9000, 'c')}},
          {"ttl", {"5", "40", "200", "100000"}}};
}

// Sends the command in one transaction with a note of its number, so that what survives says how far it goes.
void SendStep(RedisClient& client, const Words& command, size_t number) {
  client.Send("MULTI");
  client.Send(command);
  client.Send("SELECT 2");
  client.Send({"SET", "step", std::to_string(number)});
  client.Send("SELECT 0");
  client.Send("EXEC");
}

Value ReceiveStep(RedisClient& client) {
  for (int acknowledgement = 0; acknowledgement < 5; ++acknowledgement) client.Receive();
  return client.Receive();
}

std::string ContentsOf(RedisClient& client, const std::string& key) {
  const std::string type = client.Run({"TYPE", key}).text;
  const auto show = [&](const Words& command) { return ToString(client.Run(command)); };
  std::string contents = type + show({"PEXPIRETIME", key});
  if (type == "string") return contents + show({"DIGEST", key});
  if (type == "list") return contents + show({"LRANGE", key, "0", "-1"});
  if (type == "zset") return contents + show({"ZRANGE", key, "0", "-1", "WITHSCORES"});
  if (type == "stream") return contents + show({"XINFO", "STREAM", key, "FULL", "COUNT", "0"});
  if (type == "set") return contents + ToString(BulkArray(SortedTexts(client.Run({"SMEMBERS", key}))));
  if (type.starts_with("MBbloom")) {
    const std::string family = type == "MBbloomCF" ? "CF" : "BF";
    return contents + show({family + ".INFO", key}) +
           show({family + ".MEXISTS", key, "m", "n", "o", "p", "q", "r", ""});
  }
  for (const std::string& field : SortedTexts(client.Run({"HKEYS", key}))) {
    contents += field + show({"HGET", key, field}) + show({"HPEXPIRETIME", key, "FIELDS", "1", field});
  }
  return contents;
}

void SweepAll(Server& server) {
  server.store().log().WaitUntilAllApplied();
  while (server.jobs().SweepExpiredKeys()) {
  }
}

std::map<std::string, std::string> Dump(Server& server) {
  SweepAll(server);
  LocalClient client(server);
  std::map<std::string, std::string> dump;
  for (const std::string db : {"0", "1", "2"}) {
    client.Run({"SELECT", db});
    dump[db] = ToString(client.Run("DBSIZE"));
    for (const std::string& key : SortedTexts(client.Run("KEYS *"))) dump[db + key] = ContentsOf(client, key);
  }
  return dump;
}

class Trial {
 public:
  Trial(uint64_t seed, FakeClock& clock)
      : random_(seed, CrashVocabulary()),
        syncs_always_(seed % 2 == 0),
        damages_a_file_(seed % 3 == 0),
        clock_(clock),
        server_(clock,
                fmt::format("{} --maxmemory 32mb --appendfsync {} --hot-tier-size {}", kFlags,
                            syncs_always_ ? "always" : "everysec", random_.Below(2) == 0 ? "0" : "auto"),
                files_.env()) {}

  void RunUntilCrash() {
    const size_t steps = 1 + random_.Below(kMostSteps);
    const size_t fault_at = random_.Below(steps);
    const size_t marks_at = random_.Below(2 * steps);
    const std::string marks = server_.directory() / "rocksdb/SYNCED";
    std::string older_marks;
    try {
      LocalClient client(*server_);
      for (size_t i = 0; i < steps; ++i) {
        if (i == fault_at) ArmFault();
        if (i == marks_at) older_marks = ReadFile(marks);
        TakeStep(client);
        DoChore(client);
      }
    } catch (const StorageError&) {  // NOLINT(bugprone-empty-catch): where a real server would have stopped.
    }
    files_.CutPower();
    server_.Close();
    files_.Mend();
    files_.TearUnsyncedBytes(random_.Below(SIZE_MAX));
    if (!damages_a_file_ && !older_marks.empty()) WriteFile(marks, older_marks);  // It is never synced.
  }

  // Returns false if it has opened over a damaged table, and knows it: then there is nothing to compare.
  bool Reopen() {
    if (!damages_a_file_) return server_.Reopen(), true;
    const auto whole = FilesUnder(server_.directory().path());
    const auto& [path, bytes] = *std::next(whole.begin(), random_.Below(whole.size()));
    SCOPED_TRACE(path);
    Damage(path, bytes);
    const auto damaged = FilesUnder(server_.directory().path());
    try {
      server_.Reopen();
      return !path.ends_with(".sst") || CheckStore(server_->store()).empty();
    } catch (const StorageError& refusal) {
      if (!path.ends_with(".sst")) {  // Which may show only once the log has been replayed, and that loses nothing.
        EXPECT_TRUE(FilesUnder(server_.directory().path()) == damaged) << refusal.what();
      }
    }
    WriteFile(path, bytes);
    server_.Reopen();
    return true;
  }

  void CompareWith(Server& reference) {
    if (!Reopen()) return;
    const size_t survived = LastStepStored();
    ASSERT_GE(survived, promised_);
    ASSERT_LE(survived, history_.size());

    const int64_t crashed_us = clock_.NowUs();
    LocalClient client(reference);
    client.Run("FLUSHALL");
    for (size_t i = 0; i < survived; ++i) {
      SetClock(history_[i].time_us);
      SendStep(client, history_[i].command, i + 1);
    }
    for (size_t i = 0; i < survived; ++i) {
      const Step& step = history_[i];
      const Value reply = ReceiveStep(client);
      ASSERT_EQ(step.reply.value_or(reply), reply) << "step " << i + 1 << ": " << step.command[0];
    }
    SetClock(crashed_us);
    EXPECT_EQ(Dump(*server_), Dump(reference)) << Story(survived);
    EXPECT_THAT(CheckStore(server_->store()), testing::IsEmpty());
  }

 private:
  struct Step {
    Words command;
    int64_t time_us;
    std::optional<Value> reply;  // None if the crash came first.
  };

  std::string Story(size_t steps) const {
    std::string story;
    for (size_t i = 0; i < steps; ++i) story += ToString(BulkArray(history_[i].command)) + '\n';
    return story;
  }

  void ArmFault() {
    switch (random_.Below(5)) {
      case 0: return files_.FailTableRead(random_.Below(20));
      case 1: return files_.FailWrite(random_.Below(30));
      case 2: return files_.FailSync(random_.Below(15));
      case 3: return files_.CutPowerAtSync(random_.Below(15));
      default: return;
    }
  }

  void Damage(const std::string& path, std::string bytes) {
    const size_t place = random_.Below(bytes.size() + 1);
    const size_t kind = place == bytes.size() ? 0 : random_.Below(4);
    if (kind == 0) return void(std::filesystem::remove(path));
    if (kind == 1) bytes.resize(place);
    if (kind == 2) bytes[place] = static_cast<char>(bytes[place] ^ 1 << random_.Below(8));
    if (kind == 3) std::fill_n(bytes.begin() + place, std::min<size_t>(512, bytes.size() - place), 0);
    WriteFile(path, bytes);
  }

  void TakeStep(LocalClient& client) {
    clock_.Advance(std::chrono::milliseconds(random_.Below(10)));
    Step& step =
        history_.emplace_back(Step{random_.Expand(kPatterns[random_.Below(std::size(kPatterns))]), clock_.NowUs()});
    SendStep(client, step.command, history_.size());
    step.reply = ReceiveStep(client);
    if (step.reply->kind == Value::Kind::kError) {  // A failed read fails the whole transaction.
      EXPECT_THAT(step.reply->text, testing::HasSubstr("injected"));
      history_.pop_back();
    } else if (syncs_always_ || server_->store().log().synced() >= server_->store().log().committed()) {
      promised_ = history_.size();
    }
  }

  void DoChore(LocalClient& client) {
    const size_t choice = random_.Below(200);
    if (choice < 12) SweepAll(*server_);
    else if (choice < 15) server_->store().FlushMemtables();
    else if (choice < 17) server_->subsystems().reclaimer.Step();
    else if (choice < 18) server_->subsystems().reclaimer.ReclaimAll();
    else if (choice < 22) StartAnotherLog();
    else if (choice < 28 && client.Run("WAITAOF 1 0 0") == Array({Integer(1), Integer(0)})) promised_ = history_.size();
  }

  // A full memtable starts a new log and leaves the last one unsynced. This one is filled by rows that no key names.
  void StartAnotherLog() {
    const Row filler(ExpiryRowKey({.time_ms = INT64_MAX, .keyspace = UINT32_MAX}), std::string(300'000, 'f'));
    server_->store().engine().committer.CommitLocally({{filler}});
    server_->store().log().WaitUntilAllApplied();
  }

  size_t LastStepStored() {
    LocalClient client(*server_);
    client.Run("SELECT 2");
    const Value step = client.Run("GET step");
    return step == Nil() ? 0 : std::stoul(step.text);
  }

  void SetClock(int64_t time_us) { clock_.Advance(std::chrono::microseconds(time_us - clock_.NowUs())); }

  Generator random_;
  const bool syncs_always_;
  const bool damages_a_file_;
  FakeClock& clock_;
  FaultyFiles files_;
  TestServer server_;
  std::vector<Step> history_;
  size_t promised_ = 0;  // How many steps must survive.
};

class CrashHistory : public testing::TestWithParam<int> {};

TEST_P(CrashHistory, ReopensAsAPrefixWithAllThatWasPromised) {
  const uint64_t seeds = NumberFromEnvironment("SCORIA_CRASH_SEEDS", 200);
  const uint64_t first = NumberFromEnvironment("SCORIA_TEST_SEED", 0);
  FakeClock clock;
  TestServer reference(clock, kFlags);
  for (uint64_t i = seeds * GetParam() / kShards; i < seeds * (GetParam() + 1) / kShards && !HasFailure(); ++i) {
    SCOPED_TRACE(fmt::format("seed {}", first + i));
    Trial trial(first + i, clock);
    trial.RunUntilCrash();
    EXPECT_NO_THROW(trial.CompareWith(*reference));
  }
}

INSTANTIATE_TEST_SUITE_P(Shard, CrashHistory, testing::Range(0, kShards));

}  // namespace
}  // namespace scoria
