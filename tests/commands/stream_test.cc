#include "tests/support/command_test.h"

namespace scoria {
namespace {

Value Entry(const std::string& id) { return Array({Bulk(id), BulkArray({"f", "v"})}); }
Value FromStream(std::string_view key, std::vector<Value> entries) {
  return Array({Array({Bulk(key), Array(std::move(entries))})});
}

class StreamTest : public CommandTest {
 protected:
  // Adds the entries 1-0, 2-0 and so on to `s`, which has the group `g`.
  void Fill(int entries, const std::string& value = "v") {
    ASSERT_EQ(Run("XGROUP CREATE s g 0 MKSTREAM"), Ok());
    for (int i = 1; i <= entries; ++i) Run({"XADD", "s", std::to_string(i), "f", value});
  }

  Value GroupField(std::string_view name) { return FieldOf(Run("XINFO GROUPS s").elements.at(0), name); }
};

TEST_F(StreamTest, IdsRiseEvenIfTheClockFallsBack) {
  EXPECT_EQ(Run("XADD s * f v"), Bulk("1700000000000-0"));
  Advance(-5ms);
  EXPECT_EQ(Run("XADD s * f v"), Bulk("1700000000000-1"));
  Advance(6ms);
  EXPECT_EQ(Run("XADD s * f v"), Bulk("1700000000001-0"));
}

TEST_F(StreamTest, EmptyStreamStaysAndRemembersItsLastId) {
  Fill(2);
  EXPECT_EQ(Run("XDEL s 1 2 2"), Integer(2));
  Reopen();
  EXPECT_EQ(Run("TYPE s"), Status("stream"));
  EXPECT_EQ(Run("XADD s 2-* f v"), Bulk("2-1"));
}

TEST_F(StreamTest, PendingRangeIncludesBothEndsAndMayAskForNone) {
  Fill(3);
  Run("XREADGROUP GROUP g ann STREAMS s >");
  Advance(40ms);
  const Value second = Array({Bulk("2-0"), Bulk("ann"), Integer(40), Integer(1)});
  EXPECT_EQ(Run("XPENDING s g 2-0 2-0 5"), Array({second}));
  EXPECT_EQ(Run("XPENDING s g IDLE 40 (1-0 2 5 ann"), Array({second}));
  EXPECT_EQ(Run("XPENDING s g IDLE 41 - + 5"), Array({}));
  EXPECT_EQ(Run("XPENDING s g - + 0"), Array({}));
}

TEST_F(StreamTest, EveryWayOutOfThePendingListIsCounted) {
  Fill(7);
  Run("XREADGROUP GROUP g ann STREAMS s >");
  Run("XDEL s 1 2");
  EXPECT_EQ(Run("XAUTOCLAIM s g bob 0 0 COUNT 1"), Array({Bulk("2-0"), Array({}), BulkArray({"1-0"})}));
  EXPECT_EQ(Run("XCLAIM s g bob 0 2"), Array({}));
  EXPECT_EQ(Run("XACK s g 3 3"), Integer(1));
  Run("XDELEX s DELREF IDS 1 4");
  Run("XTRIM s MINID 6 DELREF");
  Run("XACKDEL s g IDS 1 6");
  EXPECT_EQ(GroupField("pending"), Integer(1));
  EXPECT_EQ(Run("XGROUP DELCONSUMER s g ann"), Integer(1));
  EXPECT_EQ(GroupField("pending"), Integer(0));
}

TEST_F(StreamTest, ClaimTakesWhatWasHandedBackThenTheLongestIdleThenWhatIsNew) {
  Fill(4);
  Run("XREADGROUP GROUP g ann COUNT 3 STREAMS s >");
  Advance(10ms);
  Run("XCLAIM s g ann 0 1 JUSTID");
  Run("XNACK s g FAIL IDS 1 3");
  Advance(10ms);
  Words ids;
  const Value reply = Run("XREADGROUP GROUP g bob CLAIM 10 STREAMS s >");
  for (const Value& entry : reply.elements.at(0).elements.at(1).elements) ids.push_back(entry.elements.at(0).text);
  EXPECT_EQ(ids, (Words{"3-0", "2-0", "1-0", "4-0"}));
}

TEST_F(StreamTest, CopyHasGroupsOfItsOwn) {
  Fill(500);
  Run("XREADGROUP GROUP g ann COUNT 400 STREAMS s >");
  Run("COPY s twin");
  const Value before = Run("XINFO STREAM s FULL COUNT 0");
  Run("XGROUP DESTROY s g");
  Reopen();
  EXPECT_EQ(Run("XINFO STREAM twin FULL COUNT 0"), before);
}

TEST_F(StreamTest, DrainedQueueLeavesNoRows) {
  Fill(1000);
  Run("XREADGROUP GROUP g ann STREAMS s >");
  EXPECT_EQ(Run("XTRIM s MAXLEN 0 ACKED"), Integer(0));
  for (int i = 1; i <= 1000; ++i) Run({"XACK", "s", "g", std::to_string(i)});
  EXPECT_EQ(Run("XTRIM s MAXLEN 0 ACKED"), Integer(1000));
  EXPECT_EQ(RowsIn("stream_entries"), 1);  // The group's.
  Run("XGROUP DESTROY s g");
  EXPECT_EQ(RowsIn("stream_entries"), 0);
}

TEST_F(StreamTest, StreamLargerThanMemoryIsReadInPartsAndTrimmed) {
  Reopen("--maxmemory 32mb");
  Fill(400, std::string(100'000, 'v'));
  const Value refusal = Err("ERR the reply would be larger than the 8388608 bytes that maxmemory allows");
  EXPECT_EQ(Run("XRANGE s - +"), refusal);
  EXPECT_EQ(Run("XREADGROUP GROUP g ann STREAMS s >"), refusal);
  EXPECT_EQ(GroupField("lag"), Integer(400));
  EXPECT_EQ(Run("XREVRANGE s + - COUNT 10").elements.size(), 10U);
  EXPECT_EQ(Run("XTRIM s MAXLEN ~ 50"), Integer(350));
}

TEST_F(StreamTest, RoughTrimsGoByNodesOfBoundedBytesOrEntries) {
  for (int i = 0; i < 250; ++i) {
    Run({"XADD", "large", "MAXLEN", "~", "10", "*", "f", std::string(5000, 'v')});
    Run("XADD small MAXLEN ~ 10 * f v");
  }
  EXPECT_EQ(Run("XLEN large"), Integer(10));
  EXPECT_EQ(Run("XLEN small"), Integer(50));
}

TEST_F(StreamTest, EveryBlockedReaderGetsWhatComesAfterItBlocked) {
  Fill(1);
  const auto first = NewClient();
  const auto second = NewClient();
  first->Send("XREAD BLOCK 0 STREAMS other s $ $");
  second->Send("XREAD BLOCK 0 STREAMS s 2");
  Run("XADD s 2 f v");
  EXPECT_EQ(first->Receive(), FromStream("s", {Entry("2-0")}));
  EXPECT_EQ(second->TryReceive(), std::nullopt);
  Run("XADD s 3 f v");
  EXPECT_EQ(second->Receive(), FromStream("s", {Entry("3-0")}));
}

TEST_F(StreamTest, BlockedConsumersTakeTurnsAndOneThatHasGoneTakesNothing) {
  Fill(0);
  auto gone = NewClient();
  const auto first = NewClient();
  const auto second = NewClient();
  gone->Send("XREADGROUP GROUP g gone BLOCK 0 STREAMS s >");
  first->Send("XREADGROUP GROUP g first BLOCK 0 STREAMS s >");
  second->Send("XREADGROUP GROUP g second BLOCK 100 STREAMS s >");
  gone.reset();
  Run("XADD s 1 f v");
  EXPECT_EQ(first->Receive(), FromStream("s", {Entry("1-0")}));
  Advance(100ms);
  EXPECT_EQ(second->Receive(), NilArray());
  EXPECT_EQ(GroupField("consumers"), Integer(3));
  EXPECT_EQ(GroupField("pending"), Integer(1));
}

TEST_F(StreamTest, BlockedConsumerHearsThatItsGroupHasGone) {
  for (const char* removal : {"DEL s", "XGROUP DESTROY s g"}) {
    Fill(0);
    const auto consumer = NewClient();
    consumer->Send("XREADGROUP GROUP g ann BLOCK 0 STREAMS s >");
    Run(removal);
    EXPECT_EQ(consumer->Receive(),
              Err("NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option"));
  }
}

TEST_F(StreamTest, BlockedClaimWakesWhenAnEntryHasBeenIdleLongEnough) {
  Fill(0);
  const auto worker = NewClient();
  const auto rescuer = NewClient();
  worker->Send("XREADGROUP GROUP g worker BLOCK 0 STREAMS s >");
  rescuer->Send("XREADGROUP GROUP g rescuer BLOCK 5000 CLAIM 100 STREAMS s >");
  Run("XADD s 1 f v");
  Advance(60ms);
  Run("XCLAIM s g worker 0 1 JUSTID");
  Advance(99ms);
  EXPECT_EQ(rescuer->TryReceive(), std::nullopt);
  Advance(1ms);
  EXPECT_EQ(rescuer->Receive(),
            FromStream("s", {Array({Bulk("1-0"), BulkArray({"f", "v"}), Integer(100), Integer(1)})}));
}

}  // namespace
}  // namespace scoria
