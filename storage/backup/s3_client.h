// Signed requests to one bucket, over libcurl.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/errors.h"
#include "base/mutex.h"
#include "storage/backup/location.h"
#include "storage/backup/transfer.h"

namespace scoria {

// The store's refusal.
class S3Error : public StorageError {
 public:
  S3Error(const std::string& message, std::string code) : StorageError(message), code_(std::move(code)) {}
  const std::string& code() const { return code_; }

 private:
  std::string code_;
};

struct S3Request {
  const char* method = "GET";
  std::string name;  // Of an object under the prefix, or empty for the bucket itself.
  std::map<std::string, std::string> query;
  std::string_view body;
  // If set, it gets each byte of a good reply once, however many attempts that takes.
  std::function<void(std::string_view)> sink;
  std::function<void()> before_attempt = [] {};
};

struct S3Reply {
  std::string body;
  std::string etag;
};

struct S3Object {
  std::string name;  // Without the folder.
  uint64_t size = 0;
  std::string etag;
  int64_t modified_ms = 0;  // By the store's clock.
};

// Thread-safe. The credentials are read for each attempt, so they may be replaced at any time.
class S3Client {
 public:
  S3Client(S3Location location, const TransferOptions& options);
  S3Client(const S3Client&) = delete;
  ~S3Client();

  // Tries again, after a growing pause, whenever the failure may pass. Throws S3Error, OutOfSpace, StorageError if
  // there is no answer, and Stopped.
  S3Reply Send(const S3Request& request);
  // Every page of it.
  std::vector<S3Object> List(const std::string& folder);

 private:
  class Attempt;

  // Handles are used again for the sake of their connections.
  void* TakeHandle();
  void PutBack(void* handle);

  const S3Location location_;
  const TransferOptions options_;
  Pacer pacer_;
  Mutex mutex_;
  std::vector<void*> idle_handles_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace scoria
