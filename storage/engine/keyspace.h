// Reads that range over a whole database. They lock no key, need a worker, and hide keys whose deadline has passed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "encoding/metadata.h"
#include "storage/engine/row_cursor.h"

namespace scoria {

// The keys that start with a prefix, in byte order, as of one moment.
class KeyCursor {
 public:
  // Starts at the first key that is at or after `from`.
  KeyCursor(Transaction& txn, DbIndex db, std::string_view prefix = {}, std::string_view from = {});

  bool valid() const { return rows_->valid(); }
  std::string_view key() const { return KeyInMetadataRow(rows_->key()); }
  Metadata metadata() const { return DecodeMetadata(rows_->value()); }
  void Next();
  void Seek(std::string_view key);

 private:
  void SkipExpired();

  int64_t now_ms_;
  KeyspaceId keyspace_;
  std::optional<RowCursor> rows_;
};

// Uniform in a small database. In a large one it descends the tree of common prefixes, evenly at each fork.
std::optional<std::string> RandomKey(Transaction& txn, DbIndex db);

}  // namespace scoria
