#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

struct EtcdConfig {
  std::vector<std::string> urls;
  std::string name = "default";  // Of the cluster.
  std::string user;
  std::string password;
  std::string ca_cert_file;
  std::string cert_file;
  std::string key_file;
};

struct ClusterConfig {
  enum class Endpoint { kIp, kHostname, kUnknown };

  bool enabled = false;
  EtcdConfig etcd;
  std::string announced_host;
  std::string announced_hostname;
  int64_t announced_port = 0;
  int64_t announced_tls_port = 0;
  Endpoint endpoint = Endpoint::kIp;

  bool uses_etcd() const { return !etcd.urls.empty(); }
};

// Takes a list with commas. Throws ConfigError.
std::vector<std::string> ParseEtcdUrls(std::string_view text);

struct Setting;
std::vector<Setting> ClusterSettings();

}  // namespace scoria
