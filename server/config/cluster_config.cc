#include "server/config/cluster_config.h"

#include <absl/strings/str_split.h>

#include "server/config/setting_values.h"

namespace scoria {
namespace {

std::string PrintUrls(const std::vector<std::string>& urls) { return fmt::format("{}", fmt::join(urls, ",")); }

}  // namespace

std::vector<std::string> ParseEtcdUrls(std::string_view text) {
  std::vector<std::string> urls = absl::StrSplit(std::string(text), absl::ByAnyChar(", "), absl::SkipEmpty());
  for (std::string& url : urls) {
    if (url.ends_with('/')) url.pop_back();
    if (!url.starts_with("http://") && !url.starts_with("https://"))
      throw ConfigError("each URL must start with http:// or https://");
    if (url.find('@') != std::string::npos)
      throw ConfigError("a URL must not hold a user or a password, since it is logged");
  }
  return urls;
}

std::vector<Setting> ClusterSettings() {
  return {
      {"cluster-enabled", Flag(FIELD(cluster.enabled)),
       "Speak Redis Cluster's protocol. Without `cluster-etcd`, the server is a cluster of one.", kAtStartUp},
      {"cluster-etcd", Custom(FIELD(cluster.etcd.urls), ParseEtcdUrls, PrintUrls, /*is_list=*/true),
       "The URLs of etcd's members, with commas between them.", kAtStartUp},
      {"cluster-name", Text(FIELD(cluster.etcd.name)), "Tells apart the clusters that share an etcd.", kAtStartUp},
      {"cluster-etcd-user", Text(FIELD(cluster.etcd.user)), "The user to log in to etcd as.", kAtStartUp},
      {"cluster-etcd-pass", Text(FIELD(cluster.etcd.password)), "Its password.", kAtStartUp},
      {"cluster-etcd-ca-cert-file", Text(FIELD(cluster.etcd.ca_cert_file)),
       "The authorities that etcd's certificates must come from, if not the system's.", kAtStartUp},
      {"cluster-etcd-cert-file", Text(FIELD(cluster.etcd.cert_file)), "A certificate to show to etcd.", kAtStartUp},
      {"cluster-etcd-key-file", Text(FIELD(cluster.etcd.key_file)), "Its private key.", kAtStartUp},
      {"cluster-announce-ip", Custom(FIELD(cluster.announced_host), ParseHostSetting, PrintText),
       "The host at which clients and other nodes reach this one, if not the one that it joined by."},
      {"cluster-announce-port", Integer(FIELD(cluster.announced_port), 0, 65535), "The same for `port`."},
      {"cluster-announce-tls-port", Integer(FIELD(cluster.announced_tls_port), 0, 65535), "The same for `tls-port`."},
      {"cluster-announce-hostname", Custom(FIELD(cluster.announced_hostname), ParseHostSetting, PrintText),
       "A name for clients to use."},
      {"cluster-preferred-endpoint-type", Choice(FIELD(cluster.endpoint), {"ip", "hostname", "unknown-endpoint"}),
       "What redirections name: `ip`, `hostname`, or with `unknown-endpoint` only a port."},
  };
}

}  // namespace scoria
