#include "storage/backup/s3_store.h"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "base/log.h"
#include "storage/backup/s3_client.h"
#include "storage/backup/s3_lease.h"

namespace scoria {
namespace {

class S3Store final : public ObjectStore {
 public:
  S3Store(const S3Location& location, const TransferOptions& options)
      : location_(location), options_(options), client_(location, options) {}

  std::vector<Entry> List(const std::string& folder) override {
    std::vector<Entry> entries;
    for (S3Object& object : client_.List(folder)) {
      entries.push_back({std::move(object.name), object.size, std::move(object.etag)});
    }
    return entries;
  }

  bool Read(const std::string& name, PieceVisitor visit) override try {
    client_.Send({.name = name, .sink = visit});
    return true;
  } catch (const S3Error& error) {
    if (error.code() != "NoSuchKey") throw;
    return false;
  }

  void Write(const std::string& name, absl::FunctionRef<void(PieceVisitor)> produce) override {
    std::optional<MultipartUpload> upload;
    std::string part;
    part.reserve(kS3PartBytes);
    produce([&](std::string_view piece) {
      while (part.size() + piece.size() > kS3PartBytes) {
        const size_t room = kS3PartBytes - part.size();
        if (!upload) upload.emplace(*this, name);
        upload->Add(part.append(piece.substr(0, room)));
        part.clear();
        piece.remove_prefix(room);
      }
      part += piece;
    });
    if (!upload) return static_cast<void>(Change({.method = "PUT", .name = name, .body = part}));
    upload->Add(part);
    upload->Complete();
  }

  void Remove(const std::string& folder, std::span<const std::string> names) override {
    ParallelStage(IgnoreProgress, "removing", names.size()).Run(names.size(), options_.at_once, [&](size_t i) {
      Change({.method = "DELETE", .name = folder + '/' + names[i]});
    });
  }

  Lock TryLock(LockKind kind) override {
    auto lease = std::make_shared<S3Lease>(location_, options_, kind);
    if (!lease->Acquire()) return nullptr;
    leases_.push_back(lease);
    return lease;
  }

 private:
  // Its parts are dropped unless it is completed.
  class MultipartUpload {
   public:
    MultipartUpload(S3Store& store, std::string name) : store_(store), name_(std::move(name)) {
      pugi::xml_document reply;
      reply.load_string(store_.Change({.method = "POST", .name = name_, .query = {{"uploads", ""}}}).body.c_str());
      id_ = reply.document_element().child_value("UploadId");
      if (id_.empty()) throw StorageError("the store began an upload without naming it");
    }
    MultipartUpload(const MultipartUpload&) = delete;

    // The cause of the failure may be that the store has gone, so this asks only once.
    ~MultipartUpload() {
      if (is_complete_) return;
      try {
        S3Client(store_.location_, {.attempts = 1, .stall = std::chrono::seconds(2)})
            .Send({.method = "DELETE", .name = name_, .query = {{"uploadId", id_}}});
      } catch (const std::exception& error) {
        Log(LogLevel::kVerbose, "The parts of an upload are left behind: {}", error.what());
      }
    }

    void Add(std::string_view bytes) {
      const std::string number = std::to_string(++count_);
      const S3Reply reply = store_.Change(
          {.method = "PUT", .name = name_, .query = {{"partNumber", number}, {"uploadId", id_}}, .body = bytes});
      pugi::xml_node part = parts_.append_child("Part");
      part.append_child("PartNumber").text() = number.c_str();
      part.append_child("ETag").text() = reply.etag.c_str();
      bytes_ += bytes.size();
    }

    void Complete() {
      std::ostringstream list;
      parts_.print(list, "", pugi::format_raw);
      try {
        // S3 sends its status and some white space before it knows the outcome, so a reply that is cut short looks
        // good.
        const S3Reply reply =
            store_.Change({.method = "POST", .name = name_, .query = {{"uploadId", id_}}, .body = list.view()});
        if (reply.body.find("</CompleteMultipartUploadResult>") == std::string::npos && !IsStored())
          throw StorageError("the endpoint did not say that it had stored " + Quote(name_));
      } catch (const S3Error& error) {
        // This is also the answer to a second attempt, if the first worked and its reply was lost.
        if (error.code() != "NoSuchUpload" || !IsStored()) throw;
      }
      is_complete_ = true;
    }

   private:
    bool IsStored() const {
      const size_t slash = name_.rfind('/');
      return std::ranges::any_of(store_.List(name_.substr(0, slash)), [&](const Entry& entry) {
        return entry.name == name_.substr(slash + 1) && entry.size == bytes_;
      });
    }

    S3Store& store_;
    const std::string name_;
    std::string id_;
    pugi::xml_document document_;
    pugi::xml_node parts_ = document_.append_child("CompleteMultipartUpload");
    int count_ = 0;
    uint64_t bytes_ = 0;
    bool is_complete_ = false;
  };

  // Nothing is changed under a lock that may have passed to another.
  S3Reply Change(S3Request request) {
    request.before_attempt = [this] {
      for (const std::weak_ptr<const S3Lease>& taken : leases_) {
        if (const auto lease = taken.lock()) lease->RequireHeld();
      }
    };
    return client_.Send(request);
  }

  const S3Location location_;
  const TransferOptions options_;
  S3Client client_;
  std::vector<std::weak_ptr<const S3Lease>> leases_;
};

}  // namespace

std::unique_ptr<ObjectStore> OpenS3Store(const S3Location& location, const TransferOptions& options) {
  return std::make_unique<S3Store>(location, options);
}

}  // namespace scoria
