#include "server/app/background_jobs.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

Value Push(Value array) {
  array.kind = Value::Kind::kPush;
  return array;
}

Value Confirmation(std::string_view verb, Value name, int64_t count) {
  return Array({Bulk(verb), std::move(name), Integer(count)});
}
Value Invalidation(const std::string& key) { return Push(Array({Bulk("invalidate"), BulkArray({key})})); }

class PubSubTest : public CommandTest {
 protected:
  std::unique_ptr<LocalClient> listener_ = NewClient();
};

TEST_F(PubSubTest, ChannelsPatternsAndShardsAreCountedApart) {
  EXPECT_EQ(listener_->Run("SUBSCRIBE news"), Confirmation("subscribe", Bulk("news"), 1));
  EXPECT_EQ(listener_->Run("PSUBSCRIBE n*"), Confirmation("psubscribe", Bulk("n*"), 2));
  EXPECT_EQ(listener_->Run("SSUBSCRIBE news"), Confirmation("ssubscribe", Bulk("news"), 1));
  EXPECT_EQ(Run("PUBLISH news a"), Integer(2));
  EXPECT_EQ(Run("SPUBLISH news b"), Integer(1));
  EXPECT_EQ(listener_->Receive(), BulkArray({"message", "news", "a"}));
  EXPECT_EQ(listener_->Receive(), BulkArray({"pmessage", "n*", "news", "a"}));
  EXPECT_EQ(listener_->Receive(), BulkArray({"smessage", "news", "b"}));
  EXPECT_EQ(Run("PUBSUB NUMSUB news other"), Array({Bulk("news"), Integer(1), Bulk("other"), Integer(0)}));
  EXPECT_EQ(listener_->Run("GET k").kind, Value::Kind::kError);

  EXPECT_EQ(listener_->Run("UNSUBSCRIBE"), Confirmation("unsubscribe", Bulk("news"), 1));
  EXPECT_EQ(listener_->Run("UNSUBSCRIBE"), Confirmation("unsubscribe", Nil(), 1));
  listener_.reset();
  EXPECT_EQ(Run("PUBSUB NUMPAT"), Integer(0));
  EXPECT_EQ(Run("PUBSUB SHARDCHANNELS"), Array({}));
}

TEST_F(PubSubTest, Resp3SubscriberGetsPushesAndMayRunAnything) {
  Run("HELLO 3");
  Run("SUBSCRIBE news");
  EXPECT_EQ(Run("PUBLISH news hi"), Integer(1));
  EXPECT_EQ(client().Receive(), Push(BulkArray({"message", "news", "hi"})));
}

TEST_F(PubSubTest, SlowSubscriberMeetsItsOutputLimit) {
  Run({"CONFIG", "SET", "client-output-buffer-limit", "pubsub 10kb 1kb 5"});
  listener_->Run("SUBSCRIBE soft");
  const auto flooded = NewClient();
  flooded->Run("SUBSCRIBE hard");
  Run({"PUBLISH", "hard", std::string(11 << 10, 'x')});
  Run({"PUBLISH", "soft", std::string(2 << 10, 'x')});
  flooded->SendBytes("");
  EXPECT_TRUE(flooded->finished());
  for (const bool closed : {false, true}) {
    Advance(4s);
    server().jobs().TendClients();
    listener_->SendBytes("");
    EXPECT_EQ(listener_->finished(), closed);
  }
}

TEST_F(PubSubTest, KeyThatNobodyReadsPublishesExpired) {
  Run("SET k v PX 5");
  Run("CONFIG SET notify-keyspace-events KEx");
  listener_->Run("PSUBSCRIBE __key*");
  Advance(6ms);
  Sweep();
  EXPECT_EQ(listener_->Receive(), BulkArray({"pmessage", "__key*", "__keyspace@0__:k", "expired"}));
  EXPECT_EQ(listener_->Receive(), BulkArray({"pmessage", "__key*", "__keyevent@0__:expired", "k"}));
}

class TrackingTest : public PubSubTest {
 protected:
  TrackingTest() { listener_->Run("HELLO 3"); }
};

TEST_F(TrackingTest, KeyIsInvalidatedOncePerReadEvenIfItWasAbsent) {
  listener_->Run("CLIENT TRACKING ON");
  listener_->Run("GET k");
  Run("SET k 1");
  Run("SET k 2 PX 5");
  EXPECT_EQ(listener_->Receive(), Invalidation("k"));
  EXPECT_EQ(listener_->Run("GET k"), Bulk("2"));
  Advance(6ms);
  Sweep();
  EXPECT_EQ(listener_->Receive(), Invalidation("k"));

  listener_->Run({"EVAL", "return redis.call('GET', 'k')", "0"});
  Run({"EVAL", "redis.call('SET', 'k', 3)", "0"});
  EXPECT_EQ(listener_->Receive(), Invalidation("k"));
  Run("FLUSHALL");
  EXPECT_EQ(listener_->Receive(), Push(Array({Bulk("invalidate"), Value{}})));
  EXPECT_EQ(listener_->TryReceive(), std::nullopt);
}

TEST_F(TrackingTest, BroadcastFollowsPrefixesAndNoLoopSkipsOwnWrites) {
  listener_->Run("CLIENT TRACKING ON BCAST PREFIX user: PREFIX cart: NOLOOP");
  listener_->Run("SET user:1 own");
  Run("MSET other v cart:2 v");
  EXPECT_EQ(listener_->Receive(), Invalidation("cart:2"));
  EXPECT_EQ(listener_->Run("CLIENT TRACKING ON BCAST PREFIX u").kind, Value::Kind::kError);
  EXPECT_EQ(FieldOf(listener_->Run("CLIENT TRACKINGINFO"), "prefixes"), BulkArray({"cart:", "user:"}));
}

TEST_F(TrackingTest, CachingAppliesToTheNextCommandOnly) {
  for (const auto& [mode, choice, tracked] : {std::tuple("OPTIN", "YES", "a"), {"OPTOUT", "NO", "b"}}) {
    for (const Words& command :
         {Words{"CLIENT", "TRACKING", "ON", mode}, {"CLIENT", "CACHING", choice}, {"GET", "a"}, {"GET", "b"}}) {
      listener_->Run(command);
    }
    Run("MSET a 1 b 1");
    EXPECT_EQ(listener_->Receive(), Invalidation(tracked));
    EXPECT_EQ(listener_->Run("CLIENT TRACKING OFF"), Ok());
  }
}

TEST_F(TrackingTest, RedirectReachesAResp2SubscriberAndReportsWhenItGoes) {
  auto target = NewClient();
  const int64_t id = target->Run("CLIENT ID").integer;
  target->Run("SUBSCRIBE __redis__:invalidate");
  listener_->Run({"CLIENT", "TRACKING", "ON", "REDIRECT", std::to_string(id)});
  EXPECT_EQ(listener_->Run("CLIENT GETREDIR"), Integer(id));
  listener_->Run("MGET a b");
  Run("SET a 1");
  EXPECT_EQ(target->Receive(), Array({Bulk("message"), Bulk("__redis__:invalidate"), BulkArray({"a"})}));
  target.reset();
  Run("SET b 1");
  EXPECT_EQ(listener_->Receive(), Push(Array({Bulk("tracking-redir-broken"), Integer(id)})));
}

TEST_F(TrackingTest, FullTableInvalidatesAKeyToMakeRoom) {
  Run("CONFIG SET tracking-table-max-keys 1");
  listener_->Run("CLIENT TRACKING ON");
  listener_->Run("MGET a b");
  EXPECT_EQ(listener_->Receive(), Invalidation("a"));
  EXPECT_EQ(InfoField(Run("INFO"), "tracking_total_keys"), "1");
}

TEST_F(TrackingTest, BroadcastSendsATransactionsKeysInOneMessageForEachPrefix) {
  listener_->Run("CLIENT TRACKING ON BCAST PREFIX user: PREFIX cart:");
  for (const char* command : {"MULTI", "MSET user:2 v other v cart:1 v user:1 v", "DEL user:2", "EXEC"}) Run(command);
  EXPECT_EQ(listener_->Receive(), Push(Array({Bulk("invalidate"), BulkArray({"cart:1"})})));
  EXPECT_EQ(listener_->Receive(), Push(Array({Bulk("invalidate"), BulkArray({"user:1", "user:2"})})));
  EXPECT_EQ(listener_->TryReceive(), std::nullopt);
}

}  // namespace
}  // namespace scoria
