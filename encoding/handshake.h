#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "encoding/system_rows.h"

namespace scoria {

// What a replica must share with its primary. See replication.proto.
struct Handshake {
  uint32_t format_version = kFormatVersion;
  uint32_t databases = 0;

  std::string Encode() const;
  static std::optional<Handshake> Decode(std::string_view bytes);
};

}  // namespace scoria
