#include "storage/backup/s3_client.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>

#include "base/digest.h"
#include "base/random.h"
#include "base/text.h"
#include "storage/backup/aws_settings.h"

namespace scoria {
namespace {

constexpr size_t kMaxReplyBytes = 16 << 20;  // Of one that is not streamed: a page of a listing is far less.
constexpr long kReceiveBytes = 256 << 10;
constexpr std::chrono::milliseconds kLongestPause = std::chrono::seconds(20);

std::string Escaped(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> escaped(curl_easy_escape(nullptr, text.c_str(), 0), curl_free);
  return escaped.get();
}

// Releases of libcurl differ in how they tidy a URL before signing it, so this one leaves them nothing to tidy: all is
// escaped, the query is sorted, and each of its names has an equals sign.
std::string UrlOf(const AwsSettings& aws, const S3Location& location, const S3Request& request) {
  const bool has_dot = location.bucket.find('.') != std::string::npos;  // AWS's certificates cover only one label.
  std::string url = !aws.endpoint.empty() ? fmt::format("{}/{}/", aws.endpoint, location.bucket)
                    : has_dot             ? fmt::format("https://s3.{}.amazonaws.com/{}/", aws.region, location.bucket)
                                          : fmt::format("https://{}.s3.{}.amazonaws.com/", location.bucket, aws.region);
  if (!request.name.empty()) url += absl::StrReplaceAll(Escaped(location.prefix + request.name), {{"%2F", "/"}});
  for (char divider = '?'; const auto& [name, value] : request.query) {
    url += std::exchange(divider, '&') + name + '=' + Escaped(value);
  }
  return url;
}

// What went wrong with one attempt.
struct Failure {
  std::string text;
  std::string code;  // The store's, if it answered.
  bool may_pass = false;
};

bool MayPass(CURLcode code) {
  return code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE && code != CURLE_URL_MALFORMAT &&
         code != CURLE_UNSUPPORTED_PROTOCOL;
}

// The codes are for a request that was cut short or changed on its way.
bool MayPass(long status, std::string_view code) {
  return status == 200 || status == 408 || status == 429 || (status >= 500 && status != 501 && status != 507) ||
         code == "RequestTimeout" || code == "IncompleteBody" || code == "BadDigest" ||
         code == "XAmzContentSHA256Mismatch";
}

}  // namespace

class S3Client::Attempt {
 public:
  // `delivered` is how much of the object the sink has had, which this moves on.
  Attempt(S3Client& client, const S3Request& request, uint64_t& delivered)
      : client_(client), request_(request), delivered_(delivered), unsent_(request.body), curl_(client.TakeHandle()) {}
  Attempt(const Attempt&) = delete;

  ~Attempt() {
    curl_easy_reset(curl_);
    client_.PutBack(curl_);
    curl_slist_free_all(headers_);
  }

  std::optional<Failure> Run(S3Reply& reply) {
    Address();
    Connect();
    const CURLcode result = curl_easy_perform(curl_);
    if (thrown_) std::rethrow_exception(thrown_);
    if (result != CURLE_OK) return Failure{error_[0] ? error_ : curl_easy_strerror(result), "", MayPass(result)};
    // The end of an upload in parts says 200 at once, and only later whether it worked.
    if (!IsGood() || body_.find("<Error>") != std::string::npos) return Refusal();
    if (!IsWhole()) return Failure{"the reply was cut short", "", /*may_pass=*/true};
    reply.etag = Header("ETag");
    reply.body = std::move(body_);
    return std::nullopt;
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    if (curl_easy_setopt(curl_, option, value) != CURLE_OK) throw StorageError("libcurl lacks an option that S3 needs");
  }

  void AddHeader(const std::string& line) { headers_ = curl_slist_append(headers_, line.c_str()); }

  void Address() {
    Set(CURLOPT_URL, UrlOf(aws_, client_.location_, request_).c_str());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_CUSTOMREQUEST, request_.method);
    Set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", aws_.region).c_str());
    Set(CURLOPT_USERNAME, aws_.access_key_id.c_str());
    Set(CURLOPT_PASSWORD, aws_.secret_access_key.c_str());
    if (!aws_.ca_bundle.empty()) {
      Set(CURLOPT_CAINFO, aws_.ca_bundle.c_str());
      Set(CURLOPT_CAPATH, nullptr);  // Or the system's authorities would be trusted too.
    }
    if (!aws_.session_token.empty()) AddHeader("x-amz-security-token: " + aws_.session_token);
    // Some stores check only one of the two digests.
    AddHeader("x-amz-content-sha256: " + Sha256Hex(request_.body));
    if (std::string_view(request_.method).starts_with('P')) {
      AddHeader("Content-MD5: " + absl::Base64Escape(absl::HexStringToBytes(Md5Hex(request_.body))));
      Set(CURLOPT_UPLOAD, 1L);
      Set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    }
    if (delivered_ > 0) AddHeader(fmt::format("Range: bytes={}-", delivered_));
    Set(CURLOPT_HTTPHEADER, headers_);
  }

  void Connect() {
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_ERRORBUFFER, error_);
    Set(CURLOPT_BUFFERSIZE, kReceiveBytes);
    Set(CURLOPT_CONNECTTIMEOUT, long{client_.options_.stall.count()});
    Set(CURLOPT_LOW_SPEED_TIME, long{client_.options_.stall.count()});
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(CURLOPT_READFUNCTION, OnSend);
    Set(CURLOPT_SEEKFUNCTION, OnRewind);
    Set(CURLOPT_WRITEFUNCTION, OnReceive);
    Set(CURLOPT_XFERINFOFUNCTION, OnTick);
    for (const CURLoption option : {CURLOPT_READDATA, CURLOPT_SEEKDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA}) {
      Set(option, this);
    }
  }

  // No exception may pass through libcurl, so one is kept for Run. Returns false if there was one.
  bool Guard(absl::FunctionRef<void()> step) try {
    step();
    return true;
  } catch (...) {
    thrown_ = std::current_exception();
    return false;
  }

  static size_t OnSend(char* buffer, size_t /*one*/, size_t room, Attempt* self) {
    const size_t count = self->unsent_.copy(buffer, room);
    self->unsent_.remove_prefix(count);
    return self->Guard([&] { self->client_.pacer_.Pass(count); }) ? count : CURL_READFUNC_ABORT;
  }

  static int OnRewind(Attempt* self, curl_off_t offset, int /*from_start*/) {
    self->unsent_ = self->request_.body.substr(offset);
    return CURL_SEEKFUNC_OK;
  }

  static size_t OnReceive(char* bytes, size_t /*one*/, size_t count, Attempt* self) {
    return self->Guard([&] { self->Receive({bytes, count}); }) ? count : 0;
  }

  static int OnTick(Attempt* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return self->Guard([&] { self->client_.pacer_.ThrowIfCancelled(); }) ? 0 : 1;
  }

  void Receive(std::string_view piece) {
    client_.pacer_.Pass(piece.size());
    if (!request_.sink || !IsGood()) {
      body_ += piece;
      if (body_.size() > kMaxReplyBytes) throw StorageError("the endpoint's reply is too long to be S3's");
      return;
    }
    received_ += piece.size();
    // A store may ignore the range and start again from the top, or obey it and still say 200.
    const uint64_t fresh =
        !Header("Content-Range").empty() ? piece.size() : received_ - std::min(received_, delivered_);
    delivered_ += fresh;
    request_.sink(piece.substr(piece.size() - fresh));
  }

  long status() const {
    long status = 0;
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &status);
    return status;
  }
  bool IsGood() const { return status() / 100 == 2; }

  std::string Header(const char* name) const {
    curl_header* header = nullptr;
    return curl_easy_header(curl_, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
  }

  // To libcurl, a connection that closes within the headers has brought an empty reply.
  bool IsWhole() const {
    const std::string_view method = request_.method;
    if (method == "PUT") return request_.name.empty() || !Header("ETag").empty();
    if (method == "DELETE") return true;
    const std::string length = Header("Content-Length");
    const uint64_t bytes = received_ + body_.size();
    return length.empty() ? bytes > 0 : length == std::to_string(bytes);
  }

  // A store may quote the request in its message.
  Failure Refusal() const {
    pugi::xml_document xml;
    xml.load_string(body_.c_str());
    const std::string code = xml.child("Error").child_value("Code");
    std::string words = fmt::format("{}: {}", code, xml.child("Error").child_value("Message"));
    absl::StrReplaceAll({{aws_.secret_access_key, "(secret)"}, {aws_.session_token, "(secret)"}}, &words);
    return {fmt::format("HTTP {} {}", status(), Quote(words.substr(0, 300))), code, MayPass(status(), code)};
  }

  S3Client& client_;
  const S3Request& request_;
  const AwsSettings aws_ = AwsSettings::Load();
  uint64_t& delivered_;
  uint64_t received_ = 0;
  std::string_view unsent_;
  std::string body_;
  std::exception_ptr thrown_;
  char error_[CURL_ERROR_SIZE] = {};
  curl_slist* headers_ = nullptr;
  CURL* const curl_;
};

S3Client::S3Client(S3Location location, const TransferOptions& options)
    : location_(std::move(location)), options_(options), pacer_(options) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw StorageError("libcurl cannot start");
}

S3Client::~S3Client() {
  for (void* const handle : idle_handles_) curl_easy_cleanup(handle);
}

void* S3Client::TakeHandle() {
  const MutexLock lock(mutex_);
  if (idle_handles_.empty()) {
    if (void* const fresh = curl_easy_init()) return fresh;
    throw StorageError("libcurl cannot start");
  }
  void* const handle = idle_handles_.back();
  idle_handles_.pop_back();
  return handle;
}

void S3Client::PutBack(void* handle) {
  const MutexLock lock(mutex_);
  idle_handles_.push_back(handle);
}

S3Reply S3Client::Send(const S3Request& request) {
  S3Reply reply;
  uint64_t delivered = 0;
  for (int failures = 0;;) {
    pacer_.ThrowIfCancelled();
    request.before_attempt();
    const uint64_t delivered_before = delivered;
    const std::optional<Failure> failure = Attempt(*this, request, delivered).Run(reply);
    if (!failure) return reply;
    failures = delivered > delivered_before ? 1 : failures + 1;
    if (!failure->may_pass || failures >= options_.attempts) {
      const std::string url = fmt::format("s3://{}/{}{}", location_.bucket, location_.prefix, request.name);
      const std::string message = fmt::format("{} {} failed: {}", request.method, Quote(url), failure->text);
      if (failure->code == "QuotaExceeded" || failure->code == "XMinioStorageFull") throw OutOfSpace(message);
      throw S3Error(message, failure->code);
    }
    // By chance, so that transfers which were refused together do not return together.
    const std::chrono::microseconds most = std::min(options_.first_pause * (1 << (failures - 1)), kLongestPause);
    pacer_.Pause(most / 2 + std::chrono::microseconds(RandomBelow(most.count() / 2 + 1)));
  }
}

std::vector<S3Object> S3Client::List(const std::string& folder) {
  const std::string prefix = location_.prefix + folder + '/';
  std::vector<S3Object> objects;
  for (S3Request request{.query = {{"delimiter", "/"}, {"list-type", "2"}, {"prefix", prefix}}};;) {
    pugi::xml_document xml;
    const bool is_whole = xml.load_string(Send(request).body.c_str());
    const pugi::xml_node page = xml.child("ListBucketResult");
    const std::string token = page.child_value("NextContinuationToken");
    const bool has_more = page.child("IsTruncated").text().as_bool();
    // Pruning would take a listing that ends early for the whole truth.
    if (!is_whole || !page || (has_more && token.empty())) throw StorageError("the endpoint's listing is not S3's");
    for (const pugi::xml_node& object : page.children("Contents")) {
      const std::string key = object.child_value("Key");
      absl::Time modified;
      if (!absl::ParseTime(absl::RFC3339_full, object.child_value("LastModified"), &modified, nullptr))
        throw StorageError("the endpoint's listing has a time that is not S3's");  // Locks lapse by those.
      objects.push_back({.name = key.substr(key.rfind('/') + 1),
                         .size = object.child("Size").text().as_ullong(),
                         .etag = object.child_value("ETag"),
                         .modified_ms = absl::ToUnixMillis(modified)});
    }
    if (!has_more) return objects;
    request.query["continuation-token"] = token;
  }
}

}  // namespace scoria
