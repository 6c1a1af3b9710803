// How the geo commands spell positions and distances.
#pragma once

#include <fmt/core.h>

#include "encoding/geohash.h"
#include "server/exec/call.h"

namespace scoria {

// longitude latitude
inline Position ParsePosition(Arguments& args) {
  const Position position{.longitude = args.NextDouble(), .latitude = args.NextDouble()};
  if (IsOnGrid(position)) return position;
  throw Error("invalid longitude,latitude pair {:f},{:f}", position.longitude, position.latitude);
}

// M | KM | FT | MI, in meters.
inline double ParseUnit(Arguments& args) {
  if (args.Accept("M")) return 1;
  if (args.Accept("KM")) return 1000;
  if (args.Accept("FT")) return 0.3048;
  if (args.Accept("MI")) return 1609.34;
  throw Error("unsupported unit provided. please use M, KM, FT, MI");
}

inline void ReplyWithDistance(Reply& reply, double distance) { reply.Bulk(fmt::format("{:.4f}", distance)); }

inline void ReplyWithPosition(Reply& reply, const Position& position) {
  reply.Array(2);
  reply.Double(position.longitude);
  reply.Double(position.latitude);
}

}  // namespace scoria
