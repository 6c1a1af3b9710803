#include "storage/backup/location.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "base/file_names.h"
#include "base/text.h"

namespace scoria {

std::optional<S3Location> ParseS3Location(std::string_view text) {
  const std::string_view scheme = text.substr(0, text.find(':'));
  const std::string_view rest = text.substr(scheme.size());
  const bool is_s3 = EqualsIgnoringCase(scheme, "s3") && !rest.empty();
  if (!is_s3 && !(rest.starts_with(":/") && IsPlainFileName(scheme))) return std::nullopt;
  if (!is_s3 || !rest.starts_with("://")) throw std::runtime_error("a repository is a folder, or s3://bucket/prefix");

  const std::vector<std::string> names = absl::StrSplit(std::string(rest.substr(3)), '/', absl::SkipEmpty());
  if (names.empty() || !IsPlainFileName(names.front())) {
    throw std::runtime_error("a bucket's name is letters, digits, '.' and '-'; credentials come from AWS's variables");
  }
  S3Location location{.bucket = names.front()};
  for (auto name = names.begin() + 1; name != names.end(); ++name) {
    if (*name == "." || *name == ".." || std::ranges::any_of(*name, absl::ascii_iscntrl)) {
      throw std::runtime_error("a prefix in a bucket cannot have '.', '..' or a control character");
    }
    location.prefix += *name + '/';
  }
  return location;
}

}  // namespace scoria
