#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scoria {

// Records only ever gain new kinds of item, so a replica can follow any primary whose version is no higher than its
// own.
inline constexpr uint32_t kRecordVersion = 2;

// What a replica must share with its primary. See replication.proto.
struct Handshake {
  // That the replica can open, if a full sync brings it. A primary of format 1 serves only those that say 1.
  uint32_t oldest_format = 1;
  uint32_t databases = 0;
  uint32_t record_version = kRecordVersion;
  std::string shard_id;

  std::string Encode() const;
  static std::optional<Handshake> Decode(std::string_view bytes);
};

}  // namespace scoria
