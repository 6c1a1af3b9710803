#include "base/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/errors.h"
#include "base/text.h"

namespace scoria {
namespace {

int FlagsFor(File::Mode mode) {
  if (mode == File::Mode::kRead) return O_RDONLY;
  return O_WRONLY | O_CREAT | (mode == File::Mode::kCreate ? O_TRUNC : 0);
}

}  // namespace

File::File(std::string path, Mode mode)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_CLOEXEC | FlagsFor(mode), 0644)) {
  if (descriptor_ < 0) Fail(mode == Mode::kRead ? "open" : "create");
}

File::~File() { close(descriptor_); }

void File::Fail(std::string_view verb) const {
  const int error = errno;
  const std::string text = fmt::format("cannot {} {}: {}", verb, Quote(path_), std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT) throw OutOfSpace(text);
  throw StorageError(text);
}

std::string_view File::Read(std::span<char> buffer) {
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, buffer.data(), buffer.size()));
  if (count < 0) Fail("read");
  return {buffer.data(), static_cast<size_t>(count)};
}

std::string_view File::ReadAt(uint64_t offset, std::span<char> buffer) {
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) Fail("seek in");
  return Read(buffer);
}

void File::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) Fail("write");
    bytes.remove_prefix(count);
  }
}

void File::WriteAt(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pwrite(descriptor_, bytes.data(), bytes.size(), offset));
    if (count < 0) Fail("write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

void File::Sync() {
  if (fsync(descriptor_) != 0) Fail("sync");
}

bool File::TryLock(Lock lock) {
  if (flock(descriptor_, LOCK_NB | (lock == Lock::kShared ? LOCK_SH : LOCK_EX)) == 0) return true;
  if (errno != EWOULDBLOCK) Fail("lock");
  return false;
}

void ForEachPiece(const std::string& path, PieceVisitor visit) {
  constexpr size_t kPieceBytes = 256 << 10;
  File file(path);
  const auto buffer = std::make_unique_for_overwrite<char[]>(kPieceBytes);
  for (std::string_view piece; !(piece = file.Read({buffer.get(), kPieceBytes})).empty();) visit(piece);
}

void SyncDirectory(const std::string& path) { File(path).Sync(); }

void CreateDirectories(const std::string& path) {
  std::filesystem::path parent;
  for (const std::filesystem::path& name : std::filesystem::absolute(path)) {
    std::error_code error;
    if (std::filesystem::create_directory(parent / name, error)) SyncDirectory(parent);
    if (error)
      throw StorageError(fmt::format("cannot create {}: {}", Quote((parent / name).string()), error.message()));
    parent /= name;
  }
}

}  // namespace scoria
