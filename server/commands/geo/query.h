// The arguments of GEOSEARCH and of its older forms.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "encoding/geohash.h"
#include "server/exec/call.h"
#include "storage/types/sorted_set.h"

namespace scoria {

enum class GeoForm { kRadius, kRadiusByMember, kSearch, kSearchStore };

struct GeoQuery {
  GeoArea area;
  std::optional<End> order;  // By distance.
  uint64_t count = UINT64_MAX;
  bool any = false;  // The first `count` that are found will do.
  bool with_distance = false;
  bool with_hash = false;
  bool with_position = false;
  std::optional<std::string_view> destination;
  bool store_distance = false;

  int details() const { return with_distance + with_hash + with_position; }
};

// Reads what follows the source key. `places` is that key's value, in which the centre may be a member.
GeoQuery ParseGeoQuery(Call& call, GeoForm form, const SortedSet& places);

}  // namespace scoria
