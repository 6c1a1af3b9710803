// Real programs, unchanged. Those in examples/ check their own results.
#include <gmock/gmock.h>

#include <filesystem>
#include <regex>

#include "tests/support/process.h"
#include "tests/support/values.h"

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

TEST_F(Applications, PrometheusExporter) {
  if (Process({"prometheus-redis-exporter", "-version"}).Wait() != 0)
    GTEST_SKIP() << "prometheus-redis-exporter is not installed";
  server_.Connect()->Run("SET k v EX 1000");
  const std::string address = "127.0.0.1:" + std::to_string(UnusedPort());
  const Process exporter({"prometheus-redis-exporter", "-redis.addr", "127.0.0.1:" + std::to_string(server_.port()),
                          "-web.listen-address", address, "-script", SourcePath("packaging/prometheus/metrics.lua")});
  std::string metrics;
  ASSERT_TRUE(Eventually([&] {
    Process scrape({"curl", "--silent", "--noproxy", "*", "http://" + address + "/metrics"});
    if (scrape.Wait() == 0) metrics = scrape.output();
    return !metrics.empty();
  }));
  for (const char* line :
       {"redis_up 1", "redis_db_keys{db=\"db0\"} 1", "redis_db_keys_expiring{db=\"db0\"} 1",
        "redis_commands_total{cmd=\"set\"} 1", "redis_memory_used_bytes ", "redis_slowlog_length "}) {
    EXPECT_THAT(metrics, testing::HasSubstr(line));
  }

  const std::string rules = ReadFile(SourcePath("packaging/prometheus/alerts.yml"));
  const std::regex field(R"(redis_script_values\{key="\w+"\})");
  const std::vector<std::string> fields(std::sregex_token_iterator(rules.begin(), rules.end(), field), {});
  EXPECT_GE(fields.size(), 5U);
  for (const std::string& name : fields) EXPECT_THAT(metrics, testing::HasSubstr(name));
}

}  // namespace
}  // namespace scoria
