// Reads that range over a whole database. They lock no key, need a worker, and hide strays and expired keys.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <string_view>

#include "encoding/metadata.h"
#include "storage/engine/row_cursor.h"

namespace scoria {

// The keys that start with a prefix, in byte order, as of one moment.
class KeyCursor {
 public:
  KeyCursor(Transaction& txn, DbIndex db, std::string_view prefix = {});

  bool valid() const { return rows_.valid(); }
  std::string_view key() const { return KeyInMetadataRow(rows_.key()); }
  Metadata metadata() const { return DecodeMetadata(rows_.value()); }
  void Next();
  void Seek(std::string_view key);

 private:
  void SkipHidden();

  const Transaction& txn_;
  KeyspaceId keyspace_ = 0;
  RowCursor rows_;
};

struct KeyPage {
  std::string_view prefix;
  std::string_view from;
  uint64_t count;  // Of keys to look at, expired ones included.
};

// Visits some keys in byte order, with work in proportion to `count` however many have expired or been deleted. Returns
// where the next page starts, unless this is the last.
std::optional<std::string> VisitKeys(Transaction& txn, DbIndex db, const KeyPage& page,
                                     absl::FunctionRef<void(std::string_view key, ValueType type)> visit);

// Uniform in a small database. In a large one it descends the tree of common prefixes, evenly at each fork.
std::optional<std::string> RandomKey(Transaction& txn, DbIndex db);

}  // namespace scoria
