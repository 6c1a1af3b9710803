// What a hash stores for a field, and the key of a field in its tree of deadlines.
//
//   field_value  := deadline_ms:varint bytes
//   deadline_key := deadline_ms:u64 field
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/bytes.h"

namespace scoria {

struct FieldValue {
  int64_t deadline_ms;
  std::string_view bytes;
};

inline FieldValue DecodeFieldValue(std::string_view stored) {
  ByteReader reader(stored);
  return {.deadline_ms = static_cast<int64_t>(reader.Varint()), .bytes = reader.rest()};
}

inline std::string DeadlineKey(int64_t deadline_ms, std::string_view field) {
  std::string key;
  AppendU64(key, deadline_ms);
  return key.append(field);
}

}  // namespace scoria
