// The worked examples of docs/format-types.md.
#include "storage/types/bloom_filter.h"
#include "storage/types/cuckoo_filter.h"
#include "storage/types/hash.h"
#include "storage/types/json/document.h"
#include "storage/types/set.h"
#include "storage/types/stream.h"
#include "tests/support/store_test.h"

namespace scoria {
namespace {

using namespace std::string_literals;

using TypeFormatTest = StoreTest;

// clang-format off
TEST_F(TypeFormatTest, SetOfIntegers) {
  Transact([](Transaction& txn) {
    Set set(Key(txn, 0, "s"));
    set.Add("10");
    set.Add("-2");
    EXPECT_EQ(set.key().row().value(), "\x01\x23\x10\x02" "\x02-2\0" "\x02" "10\0"s);
  });
}

TEST_F(TypeFormatTest, HashWithAFieldDeadline) {
  clock_.Advance(std::chrono::milliseconds(-FakeClock::kStartMs));
  Transact([&](Transaction& txn) {
    Hash hash(Key(txn, 0, "h"));
    hash.Set("f", "v", 300);
    EXPECT_EQ(hash.key().row().value(), "\x01\x44\x16\xac\x02\xac\x02\x01" "\x01" "f\x03\xac\x02v");

    limits_.hash.entries = 1;
    hash.Set("g", "w");
    EXPECT_EQ(hash.key().metadata().payload, "\0\x01\0\0\0" "\x12\0\0\0\0\0\0\x01\x2c" "f\0"s);
  });
}

TEST_F(TypeFormatTest, StreamWithAPendingEntry) {
  Transact([](Transaction& txn) {
    Stream stream(Key(txn, 0, "s"));
    stream.Create();
    const StreamId id{.ms = 5, .sequence = 0};
    stream.Append(id, std::array<std::string_view, 2>{"f", "v"});
    ConsumerGroup group = stream.CreateGroup("g", {.last_delivered_id = id, .entries_read = 1});
    group.PutConsumer("c", {.seen_ms = 9, .active_ms = 9});
    group.PutPending({.id = id, .owner = "c", .delivered_ms = 9, .deliveries = 1});
    group.Save();

    const std::string one = "\0\x01\0\0\0"s;  // The header of a tree with one element.
    const std::string five = "\x01\x05\0"s;
    const std::string nodes = "\0\x01"s + five + five + "\x1b" "\x33\xc1\x55\x90\x9f\xf3\xba\x9a" + '\0';
    EXPECT_EQ(stream.key().metadata().payload,
              five + "\0\0\x01"s + nodes + "\x05\x09" + one + "\x02g\x01\x02" + one + "\x06" + five + "\x04\x01" "f\x01v");
    const std::string consumers = "\x0a" + one + "\x02" "c\x02\x09\x0a";
    const std::string by_id = "\x0f" + one + "\x06" + five + "\x05\x09\x01\x01\x01" "c";
    const std::string by_owner = "\x0c" + one + "\x0a\x02" "c" + five + '\0';
    const std::string by_age = "\x0e" + one + "\x08\x01\x0a\x01\x01\x03" + five;
    EXPECT_EQ(txn.Get(PageRowKey(Family::kStreamEntries, stream.key().metadata().object, 2, 0)).value(),
              five + "\x02\x01" + consumers + by_id + by_owner + by_age);
  });
}

TEST_F(TypeFormatTest, BloomFilterWithOneItem) {
  Transact([](Transaction& txn) {
    BloomFilter filter(Key(txn, 0, "b"));
    filter.Create({.error_rate = 0.25, .capacity = 4, .expansion = 2});
    filter.Add("a");
    const Key key(txn, 0, "b");
    EXPECT_EQ(key.row().value().substr(0, 3), "\x01\x61\x18");
    EXPECT_EQ(key.metadata().payload, "\x3f\xd0\0\0\0\0\0\0" "\x02\x03" "\x04\x01\x03\x03"s);
    EXPECT_EQ(txn.Get(PageRowKey(Family::kBloomBlocks, key.metadata().object, 0, 0)).value(), "\x04\0\x28"s);
  });
}

TEST_F(TypeFormatTest, JsonSmallAndLarge) {
  Transact([](Transaction& txn) {
    json::Meter meter(txn);
    const auto stored = [&](const std::string& text) {
      json::Document(meter, Key(txn, 0, "j")).Assign(json::Parse(text).text);
      return std::string(Key(txn, 0, "j").row().value());
    };
    EXPECT_EQ(stored(R"({"a": 1})"), "\x01\x80\x10\x07" R"({"a":1})");

    const std::string large = R"({"a":[")" + std::string(8192, 'x') + R"(",1,2],"b":3})";
    EXPECT_EQ(stored(large), "\x01\x81\x18\x11\x94\x40" "\x01\x8a\x20\0\0\0\0" "\x02\x8a\x20\x02\x01\0\0"s);
    EXPECT_EQ(txn.Get(NumberedRowKey(Family::kStringChunks, 0x11, 2)).value(), large.substr(4106));
  });
}

TEST_F(TypeFormatTest, CuckooFilterWithOneItemThreeTimes) {
  Transact([](Transaction& txn) {
    CuckooFilter filter(Key(txn, 0, "c"));
    filter.Create({.capacity = 8, .bucket_size = 2, .max_iterations = 20, .expansion = 1});
    for (int i = 0; i < 3; ++i) filter.Add("a", 1);
    const Key key(txn, 0, "c");
    EXPECT_EQ(key.row().value().substr(0, 3), "\x01\x71\x18");
    EXPECT_EQ(key.metadata().payload, "\x04\x02\x14\x01\x01\0"s);
    EXPECT_EQ(txn.Get(PageRowKey(Family::kCuckooBuckets, key.metadata().object, 0, 0)).value(), "\0\0\0\0\x0a\0\x0a\x0a"s);
  });
}

TEST_F(TypeFormatTest, ItemsKeepTheirPlacesInLaterLayersOfLargeFilters) {
  const bloom::Header bloom{.layers = {{}, {.capacity = 1, .blocks = 1'000'000, .block_bytes = 512, .probes = 8}}};
  EXPECT_EQ(bloom::Place(bloom::HashItem("a"), bloom, 1).block(), 634771U);
  const cuckoo::Header cuckoo{.buckets = 1 << 20, .bucket_size = 3, .expansion = 4, .layers = 2};
  EXPECT_EQ(cuckoo::PageNumber(cuckoo, 1, cuckoo::Item("a")), 5710U);
}
// clang-format on

}  // namespace
}  // namespace scoria
