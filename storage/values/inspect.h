// What TYPE, OBJECT and MEMORY USAGE say about a key that exists.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "storage/engine/key.h"

namespace scoria {

std::string_view TypeName(ValueType type);
// The name of the Redis encoding that corresponds to the value's backing.
std::string_view EncodingName(const Key& key);

inline constexpr uint64_t kRowsToMeasure = 10'000;  // For MEMORY USAGE: a few milliseconds.

// The bytes of the key's rows. Past `rows_to_measure` in a family it is an estimate, which takes rows for alike in size
// until they have left the memtables.
uint64_t StoredBytes(const Key& key, uint64_t rows_to_measure = 256);

// These come from the hot tier. A key that is not there counts as unused since the store was opened.
int64_t IdleSeconds(const Key& key);
int64_t AccessFrequency(const Key& key);  // On the logarithmic scale of Redis's LFU counter.

// Each returns what makes that figure so. Run it after the commit, when the hot tier has the key's new row.
std::function<void()> SettingIdleSeconds(const Key& key, int64_t idle_s);
std::function<void()> SettingAccessFrequency(const Key& key, int64_t frequency);

}  // namespace scoria
