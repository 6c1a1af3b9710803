#include "server/replication/spool.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/errors.h"

namespace scoria {
namespace {

constexpr uint64_t kFileBytes = 8 << 20;
constexpr size_t kSpoolPieceBytes = 64 << 10;

}  // namespace

std::string Spool::PathFor(uint64_t offset) const { return fmt::format("{}/{}", folder_.path(), offset / kFileBytes); }

void Spool::Push(std::string_view bytes) {
  while (!bytes.empty()) {
    if (!tail_ || written_ % kFileBytes == 0) tail_.emplace(PathFor(written_), File::Mode::kCreate);
    const std::string_view part = bytes.substr(0, kFileBytes - written_ % kFileBytes);
    tail_->Write(part);
    written_ += part.size();
    bytes.remove_prefix(part.size());
  }
}

std::string_view Spool::Peek() {
  if (!unread_.empty()) return unread_;
  if (!head_ || read_ % kFileBytes == 0) {
    head_.emplace(PathFor(read_));
    std::filesystem::remove(PathFor(read_));  // It lasts for as long as it is open.
  }
  buffer_.resize(kSpoolPieceBytes);
  unread_ = head_->Read(buffer_);
  if (unread_.empty()) throw StorageError("a file of the spool has been cut short");
  read_ += unread_.size();
  return unread_;
}

}  // namespace scoria
