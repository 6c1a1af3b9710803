// JSON documents as the values of RedisJSON's module type, ReJSON-RL.
//
//   value := module_id:length  5 document:string  0
//
// In encoding 3 the document is JSON, which RedisJSON 2 to 8 and Valkey's module all read. In encoding 4 it is CBOR.
#pragma once

#include "encoding/rdb/format.h"
#include "encoding/rdb/io.h"
#include "storage/engine/key.h"

namespace scoria::rdb {

inline constexpr std::string_view kJsonModuleName = "ReJSON-RL";

// In encoding 3.
void DumpJson(const Key& key, Type type, Output& out);

// Reads what follows the module's id into a scratch key. Throws CorruptData or LimitExceeded.
Key LoadJson(Transaction& txn, Input& in, uint64_t module);

}  // namespace scoria::rdb
