// What AWS's own tools would use, from its variables and then its two files. No address is ever asked for any of it.
#pragma once

#include <string>

namespace scoria {

struct AwsSettings {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;  // This and the last two may be empty.
  std::string region;
  std::string endpoint;  // With a scheme, and no slash at the end.
  std::string ca_bundle;

  // Throws StorageError, whose message holds no value.
  static AwsSettings Load();
};

}  // namespace scoria
