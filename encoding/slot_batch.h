// What one shard sends another while slots move: the present state of some keys, and of some of their rows.
//
//   batch := item*
//   item  := kKey name:sized metadata:sized        the key's row. It keeps the object that it has
//          | kFreshKey name:sized metadata:sized   the same, but with a new, empty object
//          | kGoneKey name:sized
//          | kRowsOf name:sized                    the rows that follow belong to this key's object
//          | kRow row_key:sized value:sized
//          | kGoneRow row_key:sized
//
// Ids and hashes are the sender's. The receiver puts its own in their place.
#pragma once

#include <cstdint>

namespace scoria {

enum class SlotItem : uint8_t { kKey = 1, kFreshKey, kGoneKey, kRowsOf, kRow, kGoneRow };

}  // namespace scoria
