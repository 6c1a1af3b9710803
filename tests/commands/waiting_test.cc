// A client waits only for the keys that it names (invariant I13), and takes up no thread while it does.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "server/app/background_jobs.h"
#include "server/exec/pipeline.h"
#include "storage/engine/store.h"
#include "storage/log/journal.h"
#include "tests/support/fake_clock.h"
#include "tests/support/faulty_files.h"
#include "tests/support/test_server.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

using State = Pipeline::State;

// A connection that is driven by hand, and never waits.
class Probe {
 public:
  explicit Probe(Server& server) : server_(server), pipeline_(server.runtime(), {}, [this] { woken = true; }) {}

  State Send(const std::string& line = "") {
    if (!line.empty()) pipeline_.Receive(line + "\r\n");
    State state = pipeline_.Run(Thread::kNetwork);
    while (state == State::kNeedsWorker || state == State::kNeedsRows || state == State::kHasMore)
      state = pipeline_.Run(Thread::kWorker);
    return state;
  }

  // What it could be sent now.
  std::string Output() {
    Outbox::Piece piece;
    pipeline_.client().outbox.Take(server_.store().log().logged(), piece);
    return std::string(piece.view());
  }

  std::string Ask(const std::string& line) { return Send(line), Output(); }

  bool woken = false;

 private:
  Server& server_;
  Pipeline pipeline_;
};

class Waiting : public testing::Test {
 protected:
  ~Waiting() override { files_.HoldLogWrites(false); }

  // As a slow command would.
  void Hold(std::string_view key) {
    LockSet locks;
    locks.AddKey(key);
    held_.Want(locks);
    held_.Wait();
  }

  std::string OutputOnceLogged(Probe& probe) {
    server_->store().log().WaitUntilAllApplied();
    return probe.Output();
  }

  FakeClock clock_;
  FaultyFiles files_;
  TestServer server_{clock_, "--maxmemory 64mb", files_.env()};
  LocalClient client_{*server_};
  LockClaim held_{server_->store().locks()};
};

TEST_F(Waiting, AKeyThatSharesAStripeWithAHeldOneIsServed) {
  int number = 0;
  while (StripeOf(LockOf(std::to_string(number))) != StripeOf(LockOf("slow"))) ++number;
  Hold("slow");
  Probe owner(*server_), stranger(*server_);
  EXPECT_EQ(owner.Send("MGET slow other"), State::kParked);
  EXPECT_EQ(stranger.Ask(fmt::format("MGET {} other", number)), "*2\r\n$-1\r\n$-1\r\n");
  held_.Release();
  EXPECT_TRUE(owner.woken);
  EXPECT_EQ(owner.Ask(""), "*2\r\n$-1\r\n$-1\r\n");
}

TEST_F(Waiting, AScriptThatFindsAnUndeclaredKeyBusyParksAndHoldsNothing) {
  Hold("slow");
  Probe script(*server_), stranger(*server_);
  const std::string source = "for i = 1, 1e6 do end redis.call('INCR', 'n') return redis.call('INCR', 'slow')";
  EXPECT_EQ(script.Send(fmt::format("EVAL \"{}\" 1 n", source)), State::kParked);
  EXPECT_EQ(stranger.Ask("GET n"), "$-1\r\n");
  held_.Release();
  EXPECT_EQ(script.Send(), State::kNeedsInput);
  EXPECT_EQ(client_.Run("MGET n slow"), BulkArray({"1", "1"}));
}

TEST_F(Waiting, APusherDoesNotWaitForTheOtherKeyOfTheClientThatItWakes) {
  Probe mover(*server_), pusher(*server_);
  ASSERT_EQ(mover.Send("BLMOVE jobs slow LEFT LEFT 0"), State::kBlocked);
  Hold("slow");
  EXPECT_EQ(pusher.Send("RPUSH jobs a\r\nPING"), State::kNeedsInput);
  EXPECT_TRUE(std::exchange(mover.woken, false));
  EXPECT_EQ(mover.Send(), State::kBlocked);
  Probe newcomer(*server_);
  EXPECT_EQ(newcomer.Send("BLPOP jobs 0"), State::kParked);
  held_.Release();
  EXPECT_TRUE(mover.woken);
  EXPECT_EQ(mover.Send(), State::kNeedsInput);
  EXPECT_EQ(OutputOnceLogged(mover), "$1\r\na\r\n");
  EXPECT_EQ(newcomer.Send(), State::kBlocked);
}

TEST_F(Waiting, WhileTheLogIsStuckOnlyThoseWhoSawAnUnloggedWriteWait) {
  for (int i = 0; i < 50; ++i) client_.Run(fmt::format("SET old{} v", i));
  client_.Run({"HSET", "large", "f", std::string(100, 'v')});
  server_->store().log().WaitUntilAllApplied();
  files_.HoldLogWrites(true);
  Probe writer(*server_), reader(*server_);
  for (int i = 0; i < 10'000; ++i) writer.Send(fmt::format("SET new{} v", i));
  for (int i = 0; i < 50; ++i) EXPECT_EQ(reader.Ask(fmt::format("GET old{}", i)), "$1\r\nv\r\n");
  EXPECT_EQ(reader.Ask("HKEYS large"), "*1\r\n$1\r\nf\r\n");
  EXPECT_EQ(reader.Ask("GET new7"), "");
}

TEST_F(Waiting, AKeyThatAnUnloggedFlushOrDeleteHasTakenIsNotShownMissing) {
  client_.Run("MSET a 1 b 2");
  files_.HoldLogWrites(true);
  Probe writer(*server_), first(*server_), second(*server_);
  writer.Send("DEL a");
  EXPECT_EQ(first.Ask("GET a"), "");
  writer.Send("FLUSHDB");
  EXPECT_EQ(second.Ask("GET b"), "");
}

// Sentinel sends both on one connection, and fails over a primary whose PING goes unanswered.
TEST_F(Waiting, APingAfterAPublishDoesNotWaitForTheLog) {
  const Journal::Subscription replica(server_->store().journal());
  files_.HoldLogWrites(true);
  Probe writer(*server_), sentinel(*server_);
  while (writer.Send("SET k " + std::string(50'000, 'v')) != State::kCongested) continue;
  EXPECT_EQ(sentinel.Ask("PUBLISH __sentinel__:hello hi\r\nPING"), ":0\r\n+PONG\r\n");
  EXPECT_NE(sentinel.Ask("INFO"), "");
}

TEST_F(Waiting, AWriterThatEvictionHoldsWaitsForSpaceAndNotForTheLog) {
  server_->store().headroom().set_holds_writes(true);
  Probe writer(*server_);
  EXPECT_EQ(writer.Send("SET k v"), State::kAwaitingSpace);
  EXPECT_FALSE(writer.woken);
  server_->store().headroom().set_holds_writes(false);
  EXPECT_TRUE(writer.woken);
}

}  // namespace
}  // namespace scoria
