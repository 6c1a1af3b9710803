#include "storage/rocks/table_reads.h"

#include <fcntl.h>
#include <rocksdb/file_system.h>
#include <sys/uio.h>
#include <unistd.h>

#include <system_error>

namespace scoria {
namespace {

thread_local bool may_not_wait = false;

rocksdb::IOStatus ReadFailure(const std::string& path) {
  const int error = errno;
  const std::string reason = std::generic_category().message(error);
  return error == ENOENT ? rocksdb::IOStatus::PathNotFound(path, reason) : rocksdb::IOStatus::IOError(path, reason);
}

class ReadableTable final : public rocksdb::FSRandomAccessFile {
 public:
  ReadableTable(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
  ~ReadableTable() override { close(descriptor_); }

  rocksdb::IOStatus Read(uint64_t offset, size_t size, const rocksdb::IOOptions& /*options*/, rocksdb::Slice* result,
                         char* scratch, rocksdb::IODebugContext* /*debug*/) const override {
    *result = {};
    if (may_not_wait) {
      // Whatever went wrong, a read that waits will find out.
      const iovec buffer{scratch, size};
      const ssize_t count = preadv2(descriptor_, &buffer, 1, static_cast<off_t>(offset), RWF_NOWAIT);
      if (count != static_cast<ssize_t>(size)) return rocksdb::IOStatus::TimedOut();
      *result = {scratch, size};
      return {};
    }
    size_t done = 0;
    while (done < size) {
      const ssize_t count = pread(descriptor_, scratch + done, size - done, static_cast<off_t>(offset + done));
      if (count == 0) break;
      if (count > 0) done += count;
      else if (errno != EINTR) return ReadFailure(path_);
    }
    *result = {scratch, done};
    return {};
  }

  rocksdb::IOStatus Prefetch(uint64_t offset, size_t size, const rocksdb::IOOptions& /*options*/,
                             rocksdb::IODebugContext* /*debug*/) override {
    posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), POSIX_FADV_WILLNEED);
    return {};
  }

 private:
  const std::string path_;
  const int descriptor_;
};

class LocalFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  LocalFileSystem() : FileSystemWrapper(FileSystem::Default()) {}

  const char* Name() const override { return "scoria.LocalFileSystem"; }

  rocksdb::IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& /*options*/,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* /*debug*/) override {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return ReadFailure(path);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);  // A scan asks for its own readahead.
    *file = std::make_unique<ReadableTable>(path, descriptor);
    return {};
  }
};

}  // namespace

// Never destroyed, because RocksDB's threads outlive main.
rocksdb::Env& LocalFiles() {
  static rocksdb::Env* const files = rocksdb::NewCompositeEnv(std::make_shared<LocalFileSystem>()).release();
  return *files;
}

WithoutWaiting::WithoutWaiting() { may_not_wait = true; }
WithoutWaiting::~WithoutWaiting() { may_not_wait = false; }
bool WithoutWaiting::applies() { return may_not_wait; }

}  // namespace scoria
