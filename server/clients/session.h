#pragma once

#include <cstdint>
#include <string>

#include "protocol/reply.h"
#include "storage/log/effects.h"

namespace scoria {

using ClientId = uint64_t;

enum class TrackingMode : uint8_t { kOff, kEveryRead, kOptIn, kOptOut, kBroadcast };

// The state of a connection that commands run under. A command works on a copy, which takes effect when it commits.
struct alignas(8) Session {
  DbIndex db = 0;
  Protocol protocol = Protocol::kResp2;
  bool no_touch = false;
  TrackingMode tracking = TrackingMode::kOff;
  bool caching_chosen = false;  // CLIENT CACHING has made an exception of the next command.

  bool tracks_reads() const {
    return tracking == TrackingMode::kEveryRead ||
           tracking == (caching_chosen ? TrackingMode::kOptIn : TrackingMode::kOptOut);
  }
};

// A key of one database.
struct DbKey {
  DbIndex db;
  std::string name;

  auto operator<=>(const DbKey&) const = default;
};

}  // namespace scoria
