// A cluster whose every link has TLS and a password.
#include <fmt/core.h>

#include "base/text.h"
#include "tests/cluster/test_cluster.h"

namespace scoria {
namespace {

using testing::HasSubstr;

// Returns its exit code, and then all that it printed.
std::string OutcomeOf(const std::string& line) {
  Process program(SplitWords(line).value());
  const int exit_code = program.Wait();
  return fmt::format("{} {}", exit_code, program.output());
}

TEST(SecureCluster, LogsInToEtcdAndToItsPeersOverTls) {
  const TempDirectory files;
  const std::string cert = Quote(files / "cert");
  const std::string key = Quote(files / "key");
  OutcomeOf(
      fmt::format("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=test "
                  "-addext subjectAltName=IP:127.0.0.1 -keyout {} -out {}",
                  key, cert));
  const std::string url = fmt::format("https://127.0.0.1:{}", UnusedPort());
  const Process etcd(
      SplitWords(
          fmt::format("etcd --data-dir {0} --listen-client-urls {1} --advertise-client-urls {1} --listen-peer-urls {2} "
                      "--initial-advertise-peer-urls {2} --initial-cluster default={2} --cert-file {3} --key-file {4} "
                      "--bcrypt-cost 4",
                      Quote(files / "etcd"), url, fmt::format("http://127.0.0.1:{}", UnusedPort()), cert, key))
          .value());
  for (const auto& step : {std::pair("user/add", R"({"name": "root", "password": "etcd-secret"})"),
                           {"role/add", R"({"name": "root"})"},
                           {"user/grant", R"({"user": "root", "role": "root"})"},
                           {"enable", "{}"}}) {
    ASSERT_TRUE(Eventually([&] {
      return OutcomeOf(fmt::format("curl --fail --noproxy * --cacert {} {}/v3/auth/{} -d '{}'", cert, url, step.first,
                                   step.second))
          .starts_with("0 ");
    })) << etcd.output();
  }

  const std::string urls = fmt::format("https://127.0.0.1:{},{}", UnusedPort(), url);  // The first member is down.
  std::deque<Node> nodes;
  Words names;
  for (int i = 0; i < 3; ++i) {
    const int tls_port = UnusedPort();
    names.push_back(fmt::format("127.0.0.1:{}", tls_port));
    nodes.emplace_back(
        Scoria(fmt::format(
            "--cluster-enabled yes --cluster-etcd {0} --cluster-etcd-user root --cluster-etcd-pass etcd-secret "
            "--cluster-etcd-ca-cert-file {1} --tls-port {3} --tls-cert-file {1} --tls-key-file {2} "
            "--tls-ca-cert-file {1} --tls-replication yes --requirepass secret --masterauth secret",
            urls, cert, key, tls_port)),
        "secret");
  }
  const std::string tls = fmt::format("--cacert {0} --cert {0} --key {1} -a secret", cert, key);
  const auto admin = [&](const std::string& line, const char* password = "etcd-secret") {
    return OutcomeOf(fmt::format("{} cluster {} --etcd {} --etcd-cacert {} --etcd-user root --etcd-password {} {}",
                                 Quote(ProgramPath("scoria-admin")), line, urls, cert, password, tls));
  };
  EXPECT_THAT(admin("status", "wrong"), HasSubstr("authentication failed"));
  EXPECT_THAT(OutcomeOf(fmt::format("{} cluster status --etcd {}", Quote(ProgramPath("scoria-admin")), url)),
              HasSubstr("certificate"));
  for (const std::string& line :
       {fmt::format("create --term-ms {} --replicas 1 {} {}", TestCluster::kLongTermMs, names[0], names[1]),
        "failover " + names[1], "add " + names[2], std::string("rebalance")}) {
    ASSERT_THAT(admin(line), testing::StartsWith("0 ")) << line;
  }

  // Each client is sent to a port of the kind that it came by.
  EXPECT_EQ(nodes[0].Run("GET a"), Err("MOVED 15495 127.0.0.1:" + nodes[2].port()));
  EXPECT_THAT(OutcomeOf(fmt::format("redis-cli --tls {} -u redis://{} GET a", tls, names[0])),
              HasSubstr("MOVED 15495 " + names[2]));
  EXPECT_THAT(nodes[0].process().output(), testing::Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace scoria
