#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/differential/comparison.h"

namespace scoria {
namespace {

#define PLACE "$longitude $latitude"
#define DETAILS "[WITHDIST] [WITHHASH] [WITHCOORD]"
#define AREA "(FROMMEMBER $member|FROMLONLAT " PLACE ") (BYRADIUS $size $unit|BYBOX $size $size $unit)"

// Spread over `spread` degrees around `centre`.
Words Coordinates(double centre, double spread) {
  std::mt19937_64 random(static_cast<uint64_t>(spread));
  std::uniform_real_distribution<double> offset(-spread / 2, spread / 2);
  Words coordinates;
  for (int i = 0; i < 2000; ++i) coordinates.push_back(fmt::format("{:.7f}", centre + offset(random)));
  return coordinates;
}

void CompareSearches(Words longitudes, Words latitudes, Words sizes) {
  CompareWithRedis({
      .patterns =
          {{"GEOADD $key {" PLACE " $member}", {}, false},
           {"GEOADD $key [NX|XX] [CH] {" PLACE " $member}", {}, false},
           {"(GEOPOS|GEOHASH) $key [{$member}]"},
           {"GEODIST $key $member $member [$unit]"},
           {"GEOSEARCH $key " AREA " [ASC|DESC] [COUNT $count [ANY]] " DETAILS},
           {"GEOSEARCH $key {FROMMEMBER m|FROMLONLAT 0 0|BYRADIUS 1 km|BYBOX 1 1 km|ASC|ANY|STOREDIST} ASC"},
           {"(GEORADIUS|GEORADIUS_RO) $key " PLACE " $size $unit " DETAILS " [COUNT $count] [DESC]"},
           {"(GEORADIUSBYMEMBER|GEORADIUSBYMEMBER_RO) $key $member $size $unit [WITHDIST] [(STORE|STOREDIST) out]"},
           {"GEOSEARCHSTORE out $key " AREA " [COUNT $count] [STOREDIST] [WITHHASH]"},
           {"(ZRANGE out 0 -1 WITHSCORES|OBJECT ENCODING out|GEOADD text " PLACE " m|SET text v|ZREM $key m)"}},
      .vocabulary = {{"key", {"a", "a", "a", "b", "text"}},
                     {"longitude", std::move(longitudes)},
                     {"latitude", std::move(latitudes)},
                     {"size", std::move(sizes)},
                     {"unit", {"km", "km", "KM", "mi", "m", "ft"}}},
      .commands = 1500,
  });
}

TEST(SameAsRedis, GeoInOneCity) {
  CompareSearches(Coordinates(-0.1, 1), Coordinates(51.5, 0.5), {"0", "1", "7.5", "20", "45", "30000", "-1"});
}

// Many distances are equal here, and Redis leaves their order open when there is a COUNT.
TEST(SameAsRedis, GeoAtTheEdgesOfTheGrid) {
  CompareWithRedis({
      .patterns = {{"GEOADD g {" PLACE " $member}"},
                   {"(GEOPOS|GEOHASH) g {$member}"},
                   {"GEODIST g $member $member"},
                   {"GEOSEARCH g " AREA " [WITHDIST]", {}, false}},
      .vocabulary = {{"longitude", {"180", "-180", "179.93", "-179.81", "0", "13.1"}},
                     {"latitude", {"85.05112878", "-85.05112878", "84.9", "-79.3", "0", "0.21"}},
                     {"size", {"0", "50", "700", "5000", "30000"}},
                     {"unit", {"km"}}},
      .commands = 1000,
  });
}

TEST(SameAsRedis, GeoAroundTheWorld) {
  CompareSearches(Coordinates(0, 364), Coordinates(0, 172), {"100", "900", "2500", "6000", "15000", "1e9"});
}

}  // namespace
}  // namespace scoria
