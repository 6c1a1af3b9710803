// Real programs, unchanged. Those in examples/ check their own results.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/process.h"

namespace scoria {
namespace {

class Applications : public testing::Test {
 protected:
  void RunExample(const std::string& interpreter, const std::string& name) {
    Process example({interpreter, SourcePath("examples/" + name), std::to_string(server_.port())});
    ASSERT_TRUE(Eventually([&] { return !example.running(); }));
    EXPECT_EQ(example.Wait(), 0) << example.output();
  }

  void RunNodeExample(const std::string& name) {
    if (!std::filesystem::exists(SourcePath("examples/node_modules"))) GTEST_SKIP() << "run npm ci in examples/";
    RunExample("node", name);
  }

  ServerProcess server_;
};

TEST_F(Applications, Ioredis) { RunNodeExample("ioredis.js"); }
TEST_F(Applications, NodeRedisWithClientSideCaching) { RunNodeExample("client-side-cache.js"); }
TEST_F(Applications, BullMq) { RunNodeExample("job-queue.js"); }
TEST_F(Applications, RedisPy) { RunExample("/usr/bin/python3", "accounts.py"); }

}  // namespace
}  // namespace scoria
