#include <random>

#include "tests/support/command_test.h"

namespace scoria {
namespace {

using namespace std::string_literals;

class HyperLogLogTest : public CommandTest {
 protected:
  void Fill(const std::string& key, int elements) {
    Words command = {"PFADD", key};
    for (int i = 0; i < elements; ++i) command.push_back(std::to_string(i));
    ASSERT_EQ(Run(command), Integer(1));
  }
};

TEST_F(HyperLogLogTest, HasRedisBytesAndCachesItsCount) {
  Run("PFADD h a");
  EXPECT_EQ(Run("GET h"), Bulk("HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x71\xa6\x84\x4e\x57"s));
  EXPECT_EQ(Run("PFCOUNT h"), Integer(1));
  EXPECT_EQ(Run("PFADD h a a"), Integer(0));
  EXPECT_EQ(Run("GET h"), Bulk("HYLL\1\0\0\0\1\0\0\0\0\0\0\0\x71\xa6\x84\x4e\x57"s));
}

TEST_F(HyperLogLogTest, DenseSketchIsAStringInItsOwnFamily) {
  Fill("h", 10'000);
  const Value count = Run("PFCOUNT h");
  EXPECT_NEAR(count.integer, 10'000, 200);
  Run({"SET", "copy", Run("GET h").text});
  Reopen();
  EXPECT_EQ(Run("PFCOUNT copy h"), count);
  EXPECT_EQ(RowsIn("hll_registers"), 8);
  EXPECT_EQ(RowsIn("string_chunks"), 0);
  EXPECT_EQ(Run("APPEND copy x"), Integer(12305));
  EXPECT_EQ(Run("PFCOUNT copy"), Err("WRONGTYPE Key is not a valid HyperLogLog string value."));
}

TEST_F(HyperLogLogTest, DamagedSketchIsCountedOrRefused) {
  const Value damaged = Err("INVALIDOBJ Corrupted HLL object detected");
  Fill("sound", 300);
  const std::string sound = Run("GET sound").text;
  std::mt19937 random(1);
  int refusals = 0;
  for (int round = 0; round < 300; ++round) {
    std::string bytes = sound.substr(0, sound.size() - random() % 2);
    bytes[16 + random() % (bytes.size() - 16)] = static_cast<char>(random());
    Run({"SET", "h", bytes});
    for (const char* command : {"PFADD h x y z", "PFCOUNT h", "PFMERGE h sound"}) {
      const Value reply = Run(command);
      if (reply.kind != Value::Kind::kError) continue;
      ASSERT_EQ(reply, damaged);
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 300);
}

}  // namespace
}  // namespace scoria
