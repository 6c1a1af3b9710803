// Scoria loads no modules. But tools look for RedisJSON among them before they offer JSON, so it is listed.
#pragma once

#include <cstdint>
#include <string_view>

#include "protocol/reply.h"

namespace scoria {

inline constexpr std::string_view kJsonModule = "ReJSON";
inline constexpr int64_t kJsonModuleVersion = 80800;  // 8.8.0

inline void ReplyWithModules(Reply& reply) {
  reply.Array(1);
  reply.Map(4);
  reply.Field("name", kJsonModule);
  reply.Field("ver", kJsonModuleVersion);
  reply.Field("path", "");
  reply.Bulk("args");
  reply.Array(0);
}

}  // namespace scoria
