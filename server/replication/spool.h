#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "storage/rocks/data_directory.h"

namespace scoria {

// A queue of bytes on the disk. A primary keeps only so much for a replica, so what it sends during a full sync must be
// taken at once, though it can be used only afterwards. Space comes back as the bytes are consumed. Throws
// StorageError.
class Spool {
 public:
  explicit Spool(const DataDirectory& directory) : folder_(directory) {}

  void Push(std::string_view bytes);

  bool empty() const { return unread_.empty() && read_ == written_; }
  // Some of the bytes at the front, valid until they are consumed. The queue must not be empty.
  std::string_view Peek();
  void Consume(size_t bytes) { unread_.remove_prefix(bytes); }

 private:
  std::string PathFor(uint64_t offset) const;

  ScratchFolder folder_;
  std::optional<File> tail_;
  std::optional<File> head_;
  uint64_t written_ = 0;
  uint64_t read_ = 0;
  std::string buffer_;
  std::string_view unread_;
};

}  // namespace scoria
