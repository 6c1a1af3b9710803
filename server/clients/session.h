#pragma once

#include <cstdint>
#include <string>

#include "protocol/reply.h"
#include "storage/effects.h"

namespace scoria {

using ClientId = uint64_t;

// The state of a connection that commands run under. A command works on a copy, which takes effect when it commits.
struct alignas(8) Session {
  DbIndex db = 0;
  Protocol protocol = Protocol::kResp2;
  bool no_touch = false;
};

// A key of one database.
struct DbKey {
  DbIndex db;
  std::string name;

  auto operator<=>(const DbKey&) const = default;
};

}  // namespace scoria
