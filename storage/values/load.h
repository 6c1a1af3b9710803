#pragma once

#include "encoding/rdb/format.h"
#include "encoding/rdb/io.h"
#include "storage/engine/key.h"

namespace scoria::rdb {

// Builds the next value in a scratch key, in bounded memory. The key does not exist if the value is empty, or has only
// fields that are due. Throws CorruptData or LimitExceeded.
Key LoadValue(Transaction& txn, Input& in, Type type);

// For the table of types.
Key LoadString(Transaction& txn, Input& in, Type type);
Key LoadList(Transaction& txn, Input& in, Type type);
Key LoadSet(Transaction& txn, Input& in, Type type);
Key LoadSortedSet(Transaction& txn, Input& in, Type type);
Key LoadHash(Transaction& txn, Input& in, Type type);
Key LoadStream(Transaction& txn, Input& in, Type type);
Key LoadModuleValue(Transaction& txn, Input& in, Type type);

}  // namespace scoria::rdb
