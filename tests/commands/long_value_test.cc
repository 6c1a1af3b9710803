// Values that are too long for Redis to pack, or for one row.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/support/check_store.h"
#include "tests/support/command_test.h"

namespace scoria {
namespace {

using LongValue = CommandTest;

TEST_F(LongValue, AStringThatWasSetWholeTakesEditsLikeAnyOther) {
  std::mt19937 random(1);
  const auto draw = [&](size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  };
  std::string model = draw(150'000);
  ASSERT_EQ(Run({"SET", "k", model}), Ok());
  EXPECT_EQ(RowsIn("string_chunks"), 3);
  for (int step = 0; step < 60; ++step) {
    const size_t offset = step % 20 == 19 ? model.size() + 140'000 : random() % model.size();
    const std::string bytes = draw(1 + random() % (step % 4 == 0 ? 80'000 : 10));
    model.resize(std::max(model.size(), offset + bytes.size()));
    model.replace(offset, bytes.size(), bytes);
    ASSERT_EQ(Run({"SETRANGE", "k", std::to_string(offset), bytes}), Integer(model.size()));
    if (step % 25 == 24) Reopen();

    const size_t first = random() % model.size();
    const std::string part = model.substr(first, 1 + random() % 200'000);
    int64_t bits = 0;
    for (const char byte : part) bits += std::popcount(static_cast<uint8_t>(byte));
    ASSERT_EQ(Run(fmt::format("GETRANGE k {} {}", first, first + part.size() - 1)), Bulk(part)) << step;
    ASSERT_EQ(Run(fmt::format("BITCOUNT k {} {}", first, first + part.size() - 1)), Integer(bits)) << step;
  }
  ASSERT_EQ(Run("BITOP OR copy k"), Integer(model.size()));
  EXPECT_EQ(Run("MGET k copy"), BulkArray({model, model}));
  EXPECT_THAT(CheckStore(server().store()), testing::IsEmpty());
}

TEST_F(LongValue, AHashOfFewLongFieldsIsOneRowThoughRedisCallsItATable) {
  const std::string value(100, 'v');
  Run({"HSET", "h", "short", "1", "long", value});
  Run("HPEXPIRE h 1000 FIELDS 1 short");
  EXPECT_EQ(Run("OBJECT ENCODING h"), Bulk("hashtable"));
  EXPECT_EQ(Run("HGETALL h"), BulkArray({"short", "1", "long", value}));
  EXPECT_EQ(RowsIn("hash_fields"), 0);
  EXPECT_EQ(client().trips_to_worker(), 0);

  for (int i = 0; i < 100; ++i) Run({"HSET", "h", std::to_string(i), value});
  EXPECT_EQ(RowsIn("hash_fields"), 102);
  Advance(2s);
  EXPECT_EQ(Run("HLEN h"), Integer(101));
  EXPECT_THAT(CheckStore(server().store()), testing::IsEmpty());
}

}  // namespace
}  // namespace scoria
