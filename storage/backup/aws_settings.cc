#include "storage/backup/aws_settings.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "base/errors.h"
#include "base/file_names.h"
#include "base/text.h"
#include "base/text_file.h"

namespace scoria {
namespace {

using Profile = std::map<std::string, std::string>;

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? Unquoted(value) : "";
}

std::string FirstOf(std::initializer_list<std::string> values) {
  const auto* const found = std::ranges::find_if_not(values, &std::string::empty);
  return found != values.end() ? *found : "";
}

std::string SettingsFilePath(const char* variable, const char* usual_name) {
  return FirstOf({Variable(variable), fmt::format("{}/.aws/{}", Variable("HOME"), usual_name)});
}

// Adds the values that `profile` lacks. A section is [NAME] in one file, and [profile NAME] in the other.
void ReadProfile(const std::string& path, const std::string& name, Profile& profile) {
  std::error_code hidden;
  if (!std::filesystem::exists(path, hidden)) return;
  bool is_wanted = false;
  ForEachLine(path, [&](std::string_view line) {
    if (line.starts_with(';')) return;
    if (line.starts_with('[')) {
      const std::string section = Unquoted(line.substr(1, line.find(']') - 1));
      is_wanted = EqualsIgnoringCase(section, name) || EqualsIgnoringCase(section, "profile " + name);
      return;
    }
    const size_t divider = line.find_first_of("=:");
    if (divider == std::string_view::npos) throw StorageError("expected [profile], or name = value");
    if (is_wanted) profile.emplace(Lowercase(Unquoted(line.substr(0, divider))), Unquoted(line.substr(divider + 1)));
  });
}

// Each of these becomes part of a header.
void RequireOneWord(const std::string& value, std::string_view name) {
  if (!std::ranges::all_of(value, absl::ascii_isgraph)) {
    throw StorageError(fmt::format("the AWS {} has a space or a control character in it", name));
  }
}

}  // namespace

AwsSettings AwsSettings::Load() {
  const std::string name = FirstOf({Variable("AWS_PROFILE"), "default"});
  const std::string credentials_path = SettingsFilePath("AWS_SHARED_CREDENTIALS_FILE", "credentials");
  Profile profile;
  ReadProfile(credentials_path, name, profile);
  ReadProfile(SettingsFilePath("AWS_CONFIG_FILE", "config"), name, profile);

  // The three belong together, so all come from one place.
  const auto credential = [&, in_variables = !Variable("AWS_ACCESS_KEY_ID").empty()](const char* variable) {
    return in_variables ? Variable(variable) : profile[Lowercase(variable)];
  };
  AwsSettings settings{
      .access_key_id = credential("AWS_ACCESS_KEY_ID"),
      .secret_access_key = credential("AWS_SECRET_ACCESS_KEY"),
      .session_token = credential("AWS_SESSION_TOKEN"),
      .region = FirstOf({Variable("AWS_REGION"), Variable("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"}),
      .endpoint = FirstOf({Variable("AWS_ENDPOINT_URL_S3"), Variable("AWS_ENDPOINT_URL"), profile["endpoint_url"]}),
      .ca_bundle = FirstOf({Variable("AWS_CA_BUNDLE"), profile["ca_bundle"]})};
  if (settings.access_key_id.empty() || settings.secret_access_key.empty()) {
    throw StorageError(fmt::format(
        "there are no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them under [{}] in {}",
        IsPlainFileName(name) ? name : Quote(name), Quote(credentials_path)));
  }
  RequireOneWord(settings.access_key_id, "access key id");
  RequireOneWord(settings.session_token, "session token");
  if (!IsPlainFileName(settings.region)) throw StorageError("the AWS region is not a name such as eu-west-1");
  std::string& endpoint = settings.endpoint;
  while (endpoint.ends_with('/')) endpoint.pop_back();
  if (!endpoint.empty() && endpoint.find("://") == std::string::npos) endpoint.insert(0, "https://");
  return settings;
}

}  // namespace scoria
