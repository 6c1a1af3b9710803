// The alerts and the dashboard, with a real Prometheus and the stock exporter.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <deque>
#include <nlohmann/json.hpp>
#include <regex>

#include "tests/support/process.h"
#include "tests/support/values.h"

namespace scoria {
namespace {

std::string UnusedAddress() { return "127.0.0.1:" + std::to_string(UnusedPort()); }

class Monitoring : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* program : {"prometheus", "promtool", "prometheus-redis-exporter"}) {
      if (Process({program, "--version"}).Wait() != 0) GTEST_SKIP() << program << " is not installed";
    }
  }

  void Scrape(std::initializer_list<const ServerProcess*> servers) {
    std::string targets;
    for (const ServerProcess* const server : servers) {
      const std::string address = UnusedAddress();
      processes_.emplace_back(Words{"prometheus-redis-exporter", "-redis.addr",
                                    "127.0.0.1:" + std::to_string(server->port()), "-web.listen-address", address,
                                    "-script", SourcePath("packaging/prometheus/metrics.lua")});
      targets += fmt::format("'{}',", address);
    }
    WriteFile(files_ / "config.yml",
              "global: {scrape_interval: 1s}\n"
              "scrape_configs: [{job_name: scoria, static_configs: [{targets: [" +
                  targets + "]}]}]");
    processes_.emplace_back(Words{"prometheus", "--config.file", files_ / "config.yml", "--storage.tsdb.path",
                                  files_ / "data", "--web.listen-address", prometheus_});
  }

  void ExpectSeries(const std::string& query) {
    std::string answer;
    const bool has_series = HasFailure() || Eventually([&] {
                              Process curl({"curl", "--silent", "--noproxy", "*", "--data-urlencode", "query=" + query,
                                            "http://" + prometheus_ + "/api/v1/query"});
                              curl.Wait();
                              answer = curl.output();
                              return answer.find("\"value\":") != std::string::npos;
                            });
    EXPECT_TRUE(has_series) << query << ": " << answer;
  }

  const TempDirectory files_;
  const std::string prometheus_ = UnusedAddress();
  std::deque<Process> processes_;
};

TEST_F(Monitoring, EachAlertFiresWhenItShould) {
  Process promtool({"promtool", "test", "rules", SourcePath("tests/integration/alerts_test.yml")});
  EXPECT_EQ(promtool.Wait(), 0) << promtool.output();
}

TEST_F(Monitoring, EveryQueryOfTheDashboardAndEveryMetricOfTheAlertsHasData) {
  const ServerProcess primary(
      {ProgramPath("scoria-server"), "--backup-dir", files_ / "backups", "--backup-archive-hours", "1"});
  const ServerProcess replica(
      {ProgramPath("scoria-server"), "--replicaof", "127.0.0.1", std::to_string(primary.port())});
  const ServerProcess shard({ProgramPath("scoria-server"), "--cluster-enabled", "yes", "--backup-dir", files_ / "other",
                             "--backup-key-file", files_ / "no such key", "--backup-archive-hours", "1"});
  primary.Connect()->Run("SET k v EX 1000");
  Scrape({&primary, &replica, &shard});

  const auto dashboard = nlohmann::json::parse(ReadFile(SourcePath("packaging/grafana/scoria.json")));
  for (const nlohmann::json& panel : dashboard.at("panels")) {
    for (const nlohmann::json& target : panel.at("targets")) {
      ExpectSeries(absl::StrReplaceAll(target.at("expr").get<std::string>(),
                                       {{"$job", "scoria"}, {"$instance", ".*"}, {"$__rate_interval", "5m"}}));
    }
  }
  const std::string rules = ReadFile(SourcePath("packaging/prometheus/alerts.yml"));
  const std::regex selector(R"(redis_\w+(\{[^}]*\})?)");
  std::for_each(std::sregex_token_iterator(rules.begin(), rules.end(), selector), {},
                [&](const std::string& query) { ExpectSeries(query); });
  ExpectSeries("redis_connected_slave_offset_bytes == on (instance) redis_script_values{key='offset_for_replicas'}");
  ExpectSeries("redis_script_values{key='backup_failed'} == 1");
}

}  // namespace
}  // namespace scoria
