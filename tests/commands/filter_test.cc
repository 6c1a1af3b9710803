#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>

#include "tests/support/check_store.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using testing::HasSubstr;

Value Integers(std::initializer_list<int64_t> numbers) {
  Value array = Array({});
  for (const int64_t number : numbers) array.elements.push_back(Integer(number));
  return array;
}

Value Boolean(bool value) { return {.kind = Value::Kind::kBoolean, .integer = value}; }

class FilterTest : public CommandTest {
 protected:
  // Sends `command key` with the items prefix0, prefix1 and so on, and counts the replies that are 1.
  int64_t CountOnes(const std::string& command, const std::string& key, std::string_view prefix, int items) {
    Words words = {command, key};
    if (command == "CF.INSERT") words.emplace_back("ITEMS");
    for (int i = 0; i < items; ++i) words.push_back(fmt::format("{}{}", prefix, i));
    return std::ranges::count(Run(words).elements, Integer(1));
  }

  int64_t Fact(std::string_view command, std::string_view name) { return FieldOf(Run(command), name).integer; }

  int64_t RowsReadBy(std::string_view command) {
    const auto reads = [&] {
      const Value info = Run("INFO storage");
      return std::stoll(InfoField(info, "hot_tier_hits")) + std::stoll(InfoField(info, "hot_tier_misses"));
    };
    Run(command);  // A first run may be restarted on a worker, and so read twice.
    const int64_t before = reads();
    Run(command);
    return reads() - before;
  }
};

TEST_F(FilterTest, BloomFilterIsCreatedByItsFirstItemAndGrows) {
  EXPECT_EQ(Run("BF.MEXISTS b x y"), Integers({0, 0}));
  EXPECT_EQ(Run("BF.CARD b"), Integer(0));
  EXPECT_EQ(Run("BF.INFO b"), Err("ERR not found"));
  EXPECT_EQ(Run("BF.ADD b x"), Integer(1));
  EXPECT_EQ(Run("BF.MADD b x y y"), Integers({0, 1, 0}));
  EXPECT_EQ(Run("BF.INFO b"),
            Array({Status("Capacity"), Integer(100), Status("Size"), Integer(141), Status("Number of filters"),
                   Integer(1), Status("Number of items inserted"), Integer(2), Status("Expansion rate"), Integer(2)}));
  const int64_t added = CountOnes("BF.MADD", "b", "in", 400);
  Reopen();
  EXPECT_EQ(Run("BF.CARD b"), Integer(2 + added));
  EXPECT_EQ(Run("BF.INFO b capacity"), Integers({100 + 200 + 400}));
  EXPECT_EQ(Run("BF.INFO b FILTERS"), Integers({3}));
  EXPECT_EQ(Run("BF.EXISTS b x"), Integer(1));
}

TEST_F(FilterTest, BloomFilterThatMustNotGrowFillsUp) {
  const Value full = Err("ERR non scaling filter is full");
  EXPECT_EQ(Run("BF.INSERT b CAPACITY 2 ERROR 0.0001 NONSCALING ITEMS x y z x"),
            Array({Integer(1), Integer(1), full, Integer(0)}));
  EXPECT_EQ(Run("BF.ADD b z"), full);
  EXPECT_EQ(Run("BF.INFO b EXPANSION"), Array({Nil()}));
}

TEST_F(FilterTest, BloomFilterHasALimitOfLayers) {
  Run("BF.RESERVE b 1e-300 1 EXPANSION 1");
  ASSERT_EQ(CountOnes("BF.MADD", "b", "in", 1024), 1024);
  EXPECT_EQ(Run("BF.ADD b more"), Err("ERR a Bloom filter may have at most 1024 sub-filters"));
}

TEST_F(FilterTest, FullBloomFilterKeepsToItsErrorRateAndMissesNothing) {
  struct Case {
    double rate;
    const char* shape;
    int items;
    double least_share;  // Of the rate. Far fewer errors would mean wasted space.
  };
  for (const auto& [rate, shape, items, least_share] :
       {Case{0.2, "5000 NONSCALING", 5000, 0.5}, Case{0.01, "5000 NONSCALING", 5000, 0.7},
        Case{0.001, "5000 NONSCALING", 5000, 0.7}, Case{0.01, "100", 3100, 0.5}}) {
    Run("DEL b");
    ASSERT_EQ(Run(fmt::format("BF.RESERVE b {} {}", rate, shape)), Ok());
    CountOnes("BF.MADD", "b", "in", items);
    EXPECT_EQ(CountOnes("BF.MEXISTS", "b", "in", items), items);
    constexpr double kExpected = 150;
    const int64_t errors = CountOnes("BF.MEXISTS", "b", "out", static_cast<int>(kExpected / rate));
    EXPECT_LT(errors, kExpected + 3 * std::sqrt(kExpected)) << rate << " " << shape;
    EXPECT_GT(errors, kExpected * least_share) << rate << " " << shape;
  }
}

TEST_F(FilterTest, CuckooFilterCountsAndDeletes) {
  EXPECT_EQ(Run("CF.COUNT c x"), Integer(0));
  EXPECT_EQ(Run("CF.DEL c x"), Err("Not found"));
  EXPECT_EQ(Run("CF.ADD c x"), Integer(1));
  EXPECT_EQ(Run("CF.ADDNX c x"), Integer(0));
  EXPECT_EQ(Run("CF.INSERT c ITEMS x y"), Integers({1, 1}));
  EXPECT_EQ(Run("CF.INSERTNX c NOCREATE ITEMS y z z"), Integers({0, 1, 0}));
  EXPECT_EQ(Run("CF.COUNT c x"), Integer(2));
  EXPECT_EQ(Run("CF.DEL c y"), Integer(1));
  EXPECT_EQ(Run("CF.DEL c y"), Integer(0));
  Reopen();
  EXPECT_EQ(Run("CF.MEXISTS c x y z"), Integers({1, 0, 1}));
  EXPECT_EQ(Run("CF.INFO c"),
            Array({Status("Size"), Integer(1024), Status("Number of buckets"), Integer(512),
                   Status("Number of filters"), Integer(1), Status("Number of items inserted"), Integer(3),
                   Status("Number of items deleted"), Integer(1), Status("Bucket size"), Integer(2),
                   Status("Expansion rate"), Integer(1), Status("Max iterations"), Integer(20)}));
}

TEST_F(FilterTest, CuckooFilterFillsUp) {
  Run("CF.RESERVE fixed 4 EXPANSION 0");
  EXPECT_EQ(Run("CF.INSERT fixed ITEMS a b c d e"), Integers({1, 1, 1, 1, -1}));
  EXPECT_EQ(Run("CF.ADD fixed e"), Err("Filter is full"));
  EXPECT_EQ(Run("CF.MEXISTS fixed a b c d"), Integers({1, 1, 1, 1}));

  Run("CF.RESERVE growing 4");
  EXPECT_EQ(CountOnes("CF.INSERT", "growing", "in", 200), 4 * 32);
  EXPECT_EQ(Run("CF.ADD growing x"), Err("Maximum expansions reached"));
  Run("CONFIG SET cf-max-expansions 33");
  EXPECT_EQ(Run("CF.ADD growing x"), Integer(1));
}

TEST_F(FilterTest, CuckooFilterHasRedissErrorRateAndFillsWell) {
  constexpr int kSlots = 8192;
  constexpr int kTrials = 20'000;
  for (const int bucket_size : {2, 4}) {
    Run("DEL c");
    Run(fmt::format("CF.RESERVE c {} BUCKETSIZE {} EXPANSION 0", kSlots, bucket_size));
    constexpr int kItems = kSlots * 7 / 10;
    ASSERT_EQ(CountOnes("CF.INSERT", "c", "in", kItems), kItems);
    EXPECT_EQ(CountOnes("CF.MEXISTS", "c", "in", kItems), kItems);
    const double expected = kTrials * 0.7 * 2 * bucket_size / 255;
    EXPECT_NEAR(CountOnes("CF.MEXISTS", "c", "out", kTrials), expected, 4 * std::sqrt(expected));
  }
}

TEST_F(FilterTest, CuckooFilterNeverLosesAnItemToAMoveOrToAnotherItemsDeletion) {
  std::mt19937 random(1);
  for (const char* const shape :
       {"2 BUCKETSIZE 1 EXPANSION 2", "16 EXPANSION 3", "64", "600 BUCKETSIZE 255 EXPANSION 2"}) {
    Run("DEL c");
    ASSERT_EQ(Run(fmt::format("CF.RESERVE c {}", shape)), Ok());
    std::map<std::string, int> model;
    for (int step = 0; step < 3000; ++step) {
      const std::string item = std::to_string(random() % 800);
      const bool deletes = model[item] > 0 && random() % 3 > 0;
      ASSERT_EQ(Run({deletes ? "CF.DEL" : "CF.ADD", "c", item}), Integer(1)) << shape;
      model[item] += deletes ? -1 : 1;
    }
    EXPECT_GT(Fact("CF.INFO c", "Number of filters"), 1) << shape;
    EXPECT_THAT(CheckStore(server().store()), testing::IsEmpty());
    for (const auto& [item, times] : model) {
      for (int i = 0; i < times; ++i) ASSERT_EQ(Run({"CF.DEL", "c", item}), Integer(1)) << shape;
    }
    EXPECT_EQ(RowsIn("cuckoo_buckets"), 0);
  }
}

TEST_F(FilterTest, HugeFilterCostsOnlyWhatItHoldsAndARowToAsk) {
  EXPECT_EQ(Run("BF.RESERVE b 0.001 1000000000"), Ok());
  EXPECT_EQ(Run("CF.RESERVE c 1000000000"), Ok());
  EXPECT_GT(Fact("BF.INFO b", "Size"), 1'900'000'000);
  for (const char* const key : {"b", "c"}) EXPECT_LT(Run({"MEMORY", "USAGE", key}).integer, 50);
  Run("BF.MADD b x y");
  Run("CF.INSERT c ITEMS x y");
  EXPECT_EQ(RowsIn("bloom_blocks"), 2);
  EXPECT_EQ(RowsIn("cuckoo_buckets"), 2);
  EXPECT_GT(Run("MEMORY USAGE b").integer, 1000);
  for (const char* const command : {"BF.EXISTS b x", "BF.ADD b x", "CF.COUNT c x", "CF.ADDNX c x"}) {
    EXPECT_EQ(RowsReadBy(command), 2) << command;  // With the key's own.
  }
}

TEST_F(FilterTest, FiltersAreKeysLikeAnyOther) {
  for (const auto& [family, type] : {std::pair("BF", "MBbloom--"), {"CF", "MBbloomCF"}}) {
    const auto run = [&, prefix = family](const char* rest) { return Run(fmt::format("{}.{}", prefix, rest)); };
    run("ADD f x");
    EXPECT_EQ(Run("TYPE f"), Status(type));
    EXPECT_EQ(Run("OBJECT ENCODING f"), Bulk("raw"));
    EXPECT_EQ(Run({"SCAN", "0", "TYPE", type}), Array({Bulk("0"), BulkArray({"f"})}));
    EXPECT_EQ(Run("GET f"), kWrongType);
    EXPECT_EQ(Run({"RESTORE", "f", "0", Run("DUMP f").text, "REPLACE"}), Ok());

    Run("EXPIRE f 10");
    Run("COPY f copy");
    Run("RENAME f renamed");
    run("ADD copy y");
    EXPECT_EQ(run("MEXISTS copy x y"), Integers({1, 1}));
    EXPECT_EQ(run("MEXISTS renamed x y"), Integers({1, 0}));
    Advance(11s);
    Sweep();
    EXPECT_EQ(Run("DBSIZE"), Integer(0));
  }
  Run("COMPACT");
  EXPECT_EQ(RowsIn("bloom_blocks") + RowsIn("cuckoo_buckets"), 0);
}

TEST_F(FilterTest, Resp3HasBooleansAndMaps) {
  Run("HELLO 3");
  EXPECT_EQ(Run("BF.ADD b x"), Boolean(true));
  EXPECT_EQ(Run("BF.INSERT b ITEMS x"), Array({Boolean(false)}));
  EXPECT_EQ(Run("BF.INFO b ITEMS"),
            (Value{.kind = Value::Kind::kMap, .elements = {Status("Number of items inserted"), Integer(1)}}));
  EXPECT_EQ(Run("CF.INSERT c ITEMS x"), Array({Boolean(true)}));
  EXPECT_EQ(Run("CF.INSERTNX c ITEMS x y"), Integers({0, 1}));
  EXPECT_EQ(Run("CF.DEL c x"), Boolean(true));
  EXPECT_EQ(Run("CF.INFO c").kind, Value::Kind::kMap);
}

TEST_F(FilterTest, SettingsGiveTheDefaultsAndCategoriesTheRights) {
  ASSERT_EQ(Run("CONFIG SET bf-error-rate 0.0001 bf-initial-size 1000 bf-expansion-factor 0 cf-initial-size 100 "
                "cf-bucket-size 3 cf-max-iterations 7 cf-expansion-factor 3"),
            Ok());
  Run("BF.ADD b x");
  EXPECT_NEAR(Fact("BF.INFO b", "Size"), 2450, 100);
  EXPECT_EQ(Run("BF.INFO b EXPANSION"), Array({Nil()}));
  Run("CF.ADD c x");
  EXPECT_EQ(Fact("CF.INFO c", "Size"), 64 * 3);
  EXPECT_EQ(Fact("CF.INFO c", "Max iterations"), 7);
  EXPECT_EQ(Fact("CF.INFO c", "Expansion rate"), 4);

  Run("ACL SETUSER default -@cuckoo");
  EXPECT_EQ(Run("BF.EXISTS b x"), Integer(1));
  EXPECT_THAT(Run("CF.EXISTS c x").text, HasSubstr("NOPERM"));
}

TEST_F(FilterTest, MistakesGetRedissErrorsAndCreateNothing) {
  Run("BF.ADD b x");
  Run("CF.ADD c x");
  for (const auto& [command, error] : std::initializer_list<std::pair<const char*, std::string>>{
           {"BF.RESERVE b 0.1 10", "ERR item exists"},
           {"BF.RESERVE k nan 10", "ERR bad error rate"},
           {"BF.RESERVE k 1 10", "ERR error rate must be in the range (0.000000, 1.000000)"},
           {"BF.RESERVE k 0.1 ten", "ERR bad capacity"},
           {"BF.RESERVE k 0.1 0", "ERR capacity must be in the range [1, 1073741824]"},
           {"BF.RESERVE k 0.1 10 EXPANSION", "ERR no expansion"},
           {"BF.RESERVE k 0.1 10 EXPANSION -1", "ERR expansion must be in the range [0, 32768]"},
           {"BF.RESERVE k 0.1 10 EXPANSION 2 NONSCALING", "Nonscaling filters cannot expand"},
           {"BF.INSERT k NOCREATE ITEMS x", "ERR not found"},
           {"BF.INSERT k ERROR 2 ITEMS x", "Bad error rate"},
           {"BF.INSERT k CAPACITY 0 ITEMS x", "Bad capacity"},
           {"BF.INSERT k NONSCALING ITEMS", "ERR wrong number of arguments for 'bf.insert' command"},
           {"BF.INSERT k x y", "Unknown argument received"},
           {"BF.INFO b colour", "Invalid information value"},
           {"BF.ADD c x", kWrongType.text},
           {"CF.RESERVE c 10", "ERR item exists"},
           {"CF.RESERVE b 10", kWrongType.text},
           {"CF.RESERVE k 3", "Capacity must be in the range [2 * BUCKETSIZE, 1073741824]"},
           {"CF.RESERVE k 1000 BUCKETSIZE 256", "BUCKETSIZE: value must be in the range [1, 255]"},
           {"CF.RESERVE k 10 EXPANSION x", "Couldn't parse EXPANSION"},
           {"CF.RESERVE k 10 EXPANSION", "ERR wrong number of arguments for 'cf.reserve' command"},
           {"CF.INSERTNX k NOCREATE ITEMS x", "ERR not found"},
           {"CF.INFO k", "ERR not found"}}) {
    EXPECT_EQ(Run(command), Err(error)) << command;
  }
  EXPECT_EQ(Run("EXISTS k"), Integer(0));
}

}  // namespace
}  // namespace scoria
