#include "server/topology/etcd.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/numbers.h"
#include "base/text.h"

namespace scoria {
namespace {

using nlohmann::json;

constexpr size_t kMaxReplyBytes = 16 << 20;
constexpr long kHttpOk = 200;                    // NOLINT(google-runtime-int): libcurl's type.
constexpr long kHttp11 = CURL_HTTP_VERSION_1_1;  // NOLINT(google-runtime-int)

// A member has answered, and said no.
class EtcdRefusal : public EtcdError {
 public:
  using EtcdError::EtcdError;
};

// The gateway writes 64-bit numbers as strings, and leaves out whatever is 0, false or empty.
int64_t NumberIn(const json& object, const char* name) { return ParseInt64(object.value(name, "0")).value_or(0); }

MapAtRevision MapIn(const json& transaction) {
  const json& range = transaction.at("responses").at(0).at("response_range");
  if (!range.contains("kvs")) return {};
  const json& entry = range.at("kvs").at(0);
  std::string text;
  if (!absl::Base64Unescape(entry.value("value", ""), &text)) throw EtcdError("its reply is not in base64");
  return {ClusterMap::Decode(text), NumberIn(entry, "mod_revision")};
}

}  // namespace

class EtcdMap::Session {
 public:
  Session(EtcdConfig config, std::chrono::milliseconds timeout)
      : config_(std::move(config)), timeout_(timeout), key_(absl::Base64Escape("/scoria/" + config_.name)) {
    if (curl_ == nullptr) throw EtcdError("libcurl cannot start");
  }

  // If the key is at `revision`, puts `value` there if there is one. Otherwise reads it.
  Outcome Transact(int64_t revision, const std::optional<std::string>& value) {
    json request;
    request["compare"][0] = {
        {"key", key_}, {"target", "MOD"}, {"result", "EQUAL"}, {"mod_revision", std::to_string(revision)}};
    if (value) request["success"][0]["request_put"] = {{"key", key_}, {"value", absl::Base64Escape(*value)}};
    request["failure"][0]["request_range"]["key"] = key_;
    std::string failures;
    for (size_t tries = 0; tries < config_.urls.size(); ++tries, member_ = (member_ + 1) % config_.urls.size()) {
      try {
        const json reply = PostAsUser("/v3/kv/txn", request);
        if (!reply.value("succeeded", false)) return {.swapped = false, .now = MapIn(reply)};
        return {.swapped = true, .now = {.revision = NumberIn(reply.at("header"), "revision")}};
      } catch (const EtcdError& error) {
        failures += fmt::format("; {}: {}", Quote(config_.urls[member_]), error.what());
      } catch (const json::exception&) {
        failures += fmt::format("; {}: it does not answer as etcd does", Quote(config_.urls[member_]));
      }
    }
    throw EtcdError("cannot use etcd" + failures);
  }

 private:
  // A token lasts for some minutes, and a member that did not give it may refuse it.
  json PostAsUser(const char* path, const json& request) {
    if (config_.user.empty()) return Post(path, request);
    try {
      if (!token_.empty()) return Post(path, request);
    } catch (const EtcdRefusal&) {
      token_.clear();
    }
    std::string token =
        Post("/v3/auth/authenticate", {{"name", config_.user}, {"password", config_.password}}).at("token");
    if (token.find_first_of("\r\n") != std::string::npos) throw EtcdError("its token does not fit in a header");
    token_ = std::move(token);
    return Post(path, request);
  }

  json Post(const char* path, const json& request) {
    CURL* const curl = curl_.get();
    const std::string url = config_.urls[member_] + path;
    const std::string body = request.dump(-1, ' ', false, json::error_handler_t::replace);
    curl_slist* const headers =
        token_.empty() ? nullptr : curl_slist_append(nullptr, ("Authorization: " + token_).c_str());
    const absl::Cleanup free_headers = [headers] { curl_slist_free_all(headers); };
    std::string reply;
    curl_easy_reset(curl);  // Which keeps the connection.
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, kHttp11);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, timeout_.count());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, OnReply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
    for (const auto& [option, file] : {std::pair(CURLOPT_CAINFO, &config_.ca_cert_file),
                                       {CURLOPT_SSLCERT, &config_.cert_file},
                                       {CURLOPT_SSLKEY, &config_.key_file}}) {
      if (!file->empty()) curl_easy_setopt(curl, option, file->c_str());
    }
    if (!config_.ca_cert_file.empty()) curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);  // The system's authorities.
    if (const CURLcode result = curl_easy_perform(curl); result != CURLE_OK)
      throw EtcdError(curl_easy_strerror(result));
    auto status = kHttpOk;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (status != kHttpOk) throw EtcdRefusal(fmt::format("it answers {}: {}", status, Quote(reply.substr(0, 200))));
    return json::parse(reply);
  }

  static size_t OnReply(const char* bytes, size_t /*one*/, size_t size, std::string* reply) {
    return reply->append(bytes, size).size() <= kMaxReplyBytes ? size : 0;
  }

  const EtcdConfig config_;
  const std::chrono::milliseconds timeout_;
  const std::string key_;
  const std::unique_ptr<CURL, void (*)(CURL*)> curl_{
      curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup};
  size_t member_ = 0;  // The last that answered.
  std::string token_;
};

EtcdMap::EtcdMap(EtcdConfig config, std::chrono::milliseconds timeout)
    : session_(std::make_unique<Session>(std::move(config), timeout)) {}

EtcdMap::~EtcdMap() = default;

std::optional<MapAtRevision> EtcdMap::ReadIfChanged(int64_t revision) {
  Outcome outcome = session_->Transact(revision, std::nullopt);
  return outcome.swapped ? std::nullopt : std::optional(std::move(outcome.now));
}

// An earlier try, whose answer was lost, may be what has changed the revision.
EtcdMap::Outcome EtcdMap::Swap(const MapAtRevision& proposal) {
  const std::string text = proposal.map.Encode();
  Outcome outcome = session_->Transact(proposal.revision, text);
  if (outcome.swapped) outcome.now.map = proposal.map;
  else outcome.swapped = outcome.now.map.Encode() == text;
  return outcome;
}

}  // namespace scoria
