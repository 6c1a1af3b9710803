#include "storage/rocks/shortened_file.h"

#include <rocksdb/file_system.h>

#include <algorithm>
#include <filesystem>

namespace scoria {
namespace {

class ShortenedFile final : public rocksdb::FSSequentialFileOwnerWrapper {
 public:
  ShortenedFile(std::unique_ptr<rocksdb::FSSequentialFile> whole, uint64_t bytes)
      : FSSequentialFileOwnerWrapper(std::move(whole)), bytes_left_(bytes) {}

  rocksdb::IOStatus Read(size_t size, const rocksdb::IOOptions& options, rocksdb::Slice* result, char* scratch,
                         rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->Read(std::min<uint64_t>(size, bytes_left_), options, result, scratch, debug);
    bytes_left_ -= result->size();
    return status;
  }

 private:
  uint64_t bytes_left_;
};

class ShorteningFiles final : public rocksdb::FileSystemWrapper {
 public:
  ShorteningFiles(const std::shared_ptr<rocksdb::FileSystem>& base, std::string name, uint64_t bytes)
      : FileSystemWrapper(base), name_(std::move(name)), bytes_(bytes) {}

  const char* Name() const override { return "scoria.ShorteningFiles"; }

  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* file,
                                      rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewSequentialFile(path, options, file, debug);
    if (status.ok() && std::filesystem::path(path).filename() == name_) {
      *file = std::make_unique<ShortenedFile>(std::move(*file), bytes_);
    }
    return status;
  }

 private:
  const std::string name_;
  const uint64_t bytes_;
};

}  // namespace

std::unique_ptr<rocksdb::Env> WithShortenedFile(rocksdb::Env& base, std::string name, uint64_t bytes) {
  return rocksdb::NewCompositeEnv(std::make_shared<ShorteningFiles>(base.GetFileSystem(), std::move(name), bytes));
}

}  // namespace scoria
