// LMOVEM and BLMOVEM, which Redis 8.8 lacks. The other moves are compared with it.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

using ListMoveTest = CommandTest;

TEST_F(ListMoveTest, MovesUpToACountOrExactlyThatMany) {
  Run("RPUSH from 1 2 3 4 5");
  EXPECT_EQ(Run("LMOVEM from to LEFT LEFT COUNT 2 OBO"), BulkArray({"2", "1"}));
  EXPECT_EQ(Run("LMOVEM from to LEFT LEFT EXACTLY 4 BULK"), NilArray());
  EXPECT_EQ(Run("LMOVEM from to RIGHT RIGHT"), BulkArray({"5"}));
  EXPECT_EQ(Run("LMOVEM from to LEFT LEFT COUNT 9 BULK"), BulkArray({"3", "4"}));
  EXPECT_EQ(Run("LRANGE to 0 -1"), BulkArray({"3", "4", "2", "1", "5"}));
  EXPECT_EQ(Run("LMOVEM from to LEFT LEFT COUNT 1 BULK"), Array({}));

  Run("SET text v");
  EXPECT_EQ(Run("LMOVEM to text LEFT LEFT"), kWrongType);
  EXPECT_EQ(Run("LMOVEM to from LEFT LEFT COUNT 0 OBO"), Err("ERR count should be greater than 0"));
  for (const char* const how_many : {"COUNT 1", "OBO", "EXACTLY 1 UP", "COUNT 1 OBO BULK", "EXACTLY COUNT 1 OBO"}) {
    EXPECT_EQ(Run(fmt::format("LMOVEM to from LEFT LEFT {}", how_many)), Err("ERR syntax error"));
  }
}

TEST_F(ListMoveTest, AgreesWithPoppingAllAndThenPushing) {
  Run("CONFIG SET list-max-listpack-size 3");
  std::mt19937 random(1);
  const auto either = [&](const char* a, const char* b) { return std::string(random() % 2 == 0 ? a : b); };
  std::map<std::string, std::deque<std::string>> lists;
  for (int step = 0; step < 300; ++step) {
    const Words move = {"LMOVEM",
                        either("a", "b"),
                        either("a", "b"),
                        either("LEFT", "RIGHT"),
                        either("LEFT", "RIGHT"),
                        "COUNT",
                        std::to_string(1 + random() % 9),
                        either("OBO", "BULK")};
    auto& source = lists[move[1]];
    auto& destination = lists[move[2]];
    Run({"RPUSH", move[1], source.emplace_back(std::to_string(step))});

    Words moved;
    while (!source.empty() && moved.size() < std::stoul(move[6])) {
      moved.push_back(move[3] == "LEFT" ? source.front() : source.back());
      move[3] == "LEFT" ? source.pop_front() : source.pop_back();
    }
    if (move[7] == "OBO" ? move[4] == "LEFT" : move[3] == "RIGHT") std::ranges::reverse(moved);
    destination.insert(move[4] == "LEFT" ? destination.begin() : destination.end(), moved.begin(), moved.end());
    ASSERT_EQ(Run(move), BulkArray(moved));
    for (const auto& [name, list] : lists)
      ASSERT_EQ(Run({"LRANGE", name, "0", "-1"}), BulkArray({list.begin(), list.end()}));
  }
}

TEST_F(ListMoveTest, WaitsUntilThereAreEnoughWithoutHoldingUpOthers) {
  const auto triples = NewClient();
  const auto any = NewClient();
  triples->Send("BLMOVEM jobs triples LEFT RIGHT 0 EXACTLY 3 BULK");
  any->Send("BLMOVEM jobs any LEFT RIGHT 0 COUNT 3 BULK");
  Run("RPUSH jobs a b");
  EXPECT_EQ(any->Receive(), BulkArray({"a", "b"}));
  Run("RPUSH jobs c d");
  EXPECT_EQ(triples->TryReceive(), std::nullopt);
  Run("RPUSH jobs e f");
  EXPECT_EQ(triples->Receive(), BulkArray({"c", "d", "e"}));

  triples->Send("BLMOVEM jobs triples LEFT RIGHT 1 EXACTLY 3 BULK");
  Advance(1s);
  EXPECT_EQ(triples->Receive(), NilArray());
  Run("MULTI");
  Run("BLMOVEM nothing any LEFT RIGHT 0");
  EXPECT_EQ(Run("EXEC"), Array({NilArray()}));
}

}  // namespace
}  // namespace scoria
