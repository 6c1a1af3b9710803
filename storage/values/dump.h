#pragma once

#include <cstdint>

#include "encoding/rdb/format.h"
#include "encoding/rdb/io.h"
#include "storage/engine/key.h"

namespace scoria::rdb {

struct Form {
  Type type;
  uint64_t version = kOldestVersionWritten;  // The first whose readers all understand the value.
};

// Only Scoria can read a filter back: see filters.h.
constexpr bool IsFilter(ValueType type) { return type == ValueType::kBloomFilter || type == ValueType::kCuckooFilter; }

// The oldest that can hold a key's value, so that older releases of Redis accept it. This first removes a hash's due
// fields, after which the key may not exist: then it returns nothing.
std::optional<Form> ChooseForm(Key& key);

// Redis 7.0 reads a stream with consumers, once it is spared the times at which they last got an entry.
Form WithoutActivity(Form form);

// Writes the value alone, in bounded memory. `type` is the one chosen.
void DumpValue(const Key& key, Type type, Output& out);

// What DUMP gives: nothing for a missing key. Throws LimitExceeded.
std::optional<std::string> DumpPayload(Key& key);

// A hash with field deadlines, as Valkey 9 has it.
void DumpHashForValkey(const Key& key, Output& out);

// Describes all that a key now holds: see Transaction::Describe.
void DescribeValue(Key& key);

// For the table of types.
std::optional<Form> FormOfHash(Key& key);
std::optional<Form> FormOfStream(Key& key);
void DumpString(const Key& key, Type type, Output& out);
void DumpList(const Key& key, Type type, Output& out);
void DumpSet(const Key& key, Type type, Output& out);
void DumpSortedSet(const Key& key, Type type, Output& out);
void DumpHash(const Key& key, Type type, Output& out);
void DumpStream(const Key& key, Type type, Output& out);

}  // namespace scoria::rdb
