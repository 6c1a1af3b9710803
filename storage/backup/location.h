#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace scoria {

struct S3Location {
  std::string bucket;
  std::string prefix;  // Empty, or ending in a slash.
};

// Reads the name of a repository, and returns nothing if it is a folder's. Throws std::runtime_error for any other kind
// of URL, without repeating it, since it may hold a password.
std::optional<S3Location> ParseS3Location(std::string_view text);

}  // namespace scoria
