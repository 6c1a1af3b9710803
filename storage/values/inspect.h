// What TYPE, OBJECT and MEMORY USAGE say about a key that exists.
#pragma once

#include <cstdint>
#include <string_view>

#include "storage/engine/key.h"

namespace scoria {

std::string_view TypeName(ValueType type);
// The name of the Redis encoding that corresponds to the value's backing.
std::string_view EncodingName(const Key& key);

// The bytes of the key's rows: exact for a small value, and an estimate for a large one.
uint64_t StoredBytes(const Key& key);

// These come from the hot tier. A key that is not there counts as unused since the store was opened.
int64_t IdleSeconds(const Key& key);
int64_t AccessFrequency(const Key& key);  // On the logarithmic scale of Redis's LFU counter.

}  // namespace scoria
