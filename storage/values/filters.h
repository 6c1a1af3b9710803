// Bloom and Cuckoo filters as the values of a module that only Scoria has. Redis's filters have other hashes and
// another layout, and the items that would rebuild them are gone.
//
//   value := module_id:length  2 items:length  5 header:string  row*  0
//   row   := 2 layer:length  2 number:length  5 bytes:string
//
// The numbers are the tags that Redis gives a module's fields, so any reader of RDB files can skip the value. The
// header and the rows are the stored ones: see encoding/bloom.h and encoding/cuckoo.h.
#pragma once

#include "encoding/rdb/format.h"
#include "encoding/rdb/io.h"
#include "storage/engine/key.h"

namespace scoria::rdb {

void DumpFilter(const Key& key, Type type, Output& out);

// Reads what follows the module's id into a scratch key. Throws CorruptData, which names the module if it is another.
Key LoadFilter(Transaction& txn, Input& in, uint64_t module);

}  // namespace scoria::rdb
