#include "encoding/geohash.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string_view>

namespace scoria {
namespace {

constexpr int kFinestLevel = 26;
constexpr double kEarthRadiusMeters = 6372797.560856;
constexpr double kHalfEquatorMeters = 20037726.37;
constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// A coordinate from -limit to limit, which a grid of some level cuts into 2^level slices.
struct Axis {
  double limit;

  uint64_t SliceOf(double degrees, int level) const {
    return static_cast<uint64_t>(std::ldexp((degrees + limit) / (2 * limit), level));
  }
  double StartOf(uint64_t slice, int level) const {
    return -limit + std::ldexp(static_cast<double>(slice), -level) * (2 * limit);
  }
  double CentreOf(uint64_t slice) const {
    return std::clamp((StartOf(slice, kFinestLevel) + StartOf(slice + 1, kFinestLevel)) / 2, -limit, limit);
  }
};

constexpr Axis kLongitude{180};
constexpr Axis kLatitude{85.05112878};
constexpr Axis kLatitudeToThePoles{90};

constexpr uint64_t kSpreadMasks[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
                                     0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};

// Moves bit n to bit 2n, and back.
uint64_t Spread(uint64_t bits) {
  for (int i = 4; i >= 0; --i) bits = (bits | bits << (1 << i)) & kSpreadMasks[i];
  return bits;
}
uint64_t Gather(uint64_t bits) {
  bits &= kSpreadMasks[0];
  for (int i = 0; i <= 4; ++i) bits = (bits | bits >> (1 << i)) & kSpreadMasks[i + 1];
  return bits;
}

uint64_t Interleave(uint64_t column, uint64_t row) { return Spread(column) << 1 | Spread(row); }

uint64_t FinestCell(const Position& position, const Axis& latitude) {
  return Interleave(kLongitude.SliceOf(position.longitude, kFinestLevel),
                    latitude.SliceOf(position.latitude, kFinestLevel));
}

double Radians(double degrees) { return degrees * kRadiansPerDegree; }

double MetersAlongMeridian(double latitude_a, double latitude_b) {
  return kEarthRadiusMeters * std::abs(Radians(latitude_b) - Radians(latitude_a));
}

// The slice of one axis that holds an area's centre, and how far the area reaches on either side.
struct Reach {
  Axis axis;
  double centre;
  double degrees;

  // Slices wrap around.
  uint64_t Slice(int level, int step) const {
    const uint64_t own = axis.SliceOf(centre, level);
    return step == 0 ? own : (own + step) & ((uint64_t{1} << level) - 1);
  }
  bool PassesNeighbours(int level) const {
    return axis.StartOf(Slice(level, 1) + 1, level) < centre + degrees ||
           axis.StartOf(Slice(level, -1), level) > centre - degrees;
  }
  bool Enters(int level, int step) const {
    if (step == 0 || level == 1) return true;
    return step < 0 ? !(axis.StartOf(Slice(level, 0), level) < centre - degrees)
                    : !(axis.StartOf(Slice(level, 0) + 1, level) > centre + degrees);
  }
};

// A level whose cells are about as large as the radius. They narrow towards the poles.
int LevelFor(double radius_meters, double latitude) {
  if (radius_meters == 0) return kFinestLevel;
  int level = -1 - (std::abs(latitude) > 66) - (std::abs(latitude) > 80);
  for (; radius_meters < kHalfEquatorMeters; radius_meters *= 2) ++level;
  return std::clamp(level, 1, kFinestLevel);
}

// A ray to the east of a point that is inside crosses an odd number of sides.
bool IsInside(const Position& point, const std::vector<Position>& corners) {
  bool inside = false;
  for (const Position* from = &corners.back(); const Position& to : corners) {
    if ((from->latitude > point.latitude) != (to.latitude > point.latitude)) {
      const double share = (point.latitude - to.latitude) / (from->latitude - to.latitude);
      inside ^= point.longitude < to.longitude + share * (from->longitude - to.longitude);
    }
    from = &to;
  }
  return inside;
}

}  // namespace

bool IsOnGrid(const Position& position) {
  return std::abs(position.longitude) <= kLongitude.limit && std::abs(position.latitude) <= kLatitude.limit;
}

uint64_t GeoScore(const Position& position) { return FinestCell(position, kLatitude); }

Position PositionOf(double score) {
  const auto bits = static_cast<uint64_t>(static_cast<int64_t>(std::clamp(score, -0x1p62, 0x1p62)));
  return {kLongitude.CentreOf(Gather(bits >> 1)), kLatitude.CentreOf(Gather(bits))};
}

std::string GeohashText(const Position& position) {
  constexpr std::string_view kDigits = "0123456789bcdefghjkmnpqrstuvwxyz";
  const uint64_t bits = FinestCell(position, kLatitudeToThePoles);
  std::string text;
  for (int shift = 2 * kFinestLevel - 5; shift >= 0; shift -= 5) text.push_back(kDigits[bits >> shift & 31]);
  return text + '0';  // Two bits are too few for the last digit.
}

// The haversine formula.
double MetersBetween(const Position& a, const Position& b) {
  const double across = std::sin((Radians(b.longitude) - Radians(a.longitude)) / 2);
  if (across == 0) return MetersAlongMeridian(a.latitude, b.latitude);
  const double along = std::sin((Radians(b.latitude) - Radians(a.latitude)) / 2);
  const double haversine =
      along * along + std::cos(Radians(a.latitude)) * std::cos(Radians(b.latitude)) * across * across;
  return 2 * kEarthRadiusMeters * std::asin(std::sqrt(std::min(haversine, 1.0)));
}

GeoArea GeoArea::Polygon(std::vector<Position> corners) {
  double x = 0;
  double y = 0;
  double z = 0;
  for (const Position& corner : corners) {
    x += std::cos(Radians(corner.latitude)) * std::cos(Radians(corner.longitude));
    y += std::cos(Radians(corner.latitude)) * std::sin(Radians(corner.longitude));
    z += std::sin(Radians(corner.latitude));
  }
  GeoArea area{.centre = {std::atan2(y, x) / kRadiansPerDegree, std::atan2(z, std::hypot(x, y)) / kRadiansPerDegree}};
  // The farthest point of the polygon's bounds is one of their corners.
  const auto [west, east] = std::ranges::minmax(corners, {}, &Position::longitude);
  const auto [south, north] = std::ranges::minmax(corners, {}, &Position::latitude);
  for (const double longitude : {west.longitude, east.longitude}) {
    for (const double latitude : {south.latitude, north.latitude}) {
      area.width = std::max(area.width, 2 * MetersBetween(area.centre, {longitude, latitude}));
    }
  }
  area.height = area.width;
  area.corners = std::move(corners);
  return area;
}

std::optional<double> GeoArea::MetersTo(const Position& position) const {
  if (!corners.empty()) {
    return IsInside(position, corners) ? std::optional(MetersBetween(centre, position)) : std::nullopt;
  }
  const double half_width = width * meters_per_unit / 2;
  if (is_box && (MetersAlongMeridian(position.latitude, centre.latitude) > height * meters_per_unit / 2 ||
                 MetersBetween(position, {centre.longitude, position.latitude}) > half_width)) {
    return std::nullopt;
  }
  const double meters = MetersBetween(centre, position);
  return is_box || meters <= half_width ? std::optional(meters) : std::nullopt;
}

std::vector<GeoScoreRange> CellsCovering(const GeoArea& area) {
  const auto degrees_of_half = [&](double size) {
    return size / 2 * area.meters_per_unit / kEarthRadiusMeters / kRadiansPerDegree;
  };
  const Reach north{kLatitude, area.centre.latitude, degrees_of_half(area.height)};
  const double narrowing = std::cos(Radians(std::abs(north.centre) + north.degrees));
  const Reach east{kLongitude, area.centre.longitude, degrees_of_half(area.width) / narrowing};

  const double radius = (area.is_box ? std::hypot(area.width, area.height) : area.width) / 2;
  int level = LevelFor(radius * area.meters_per_unit, north.centre);
  if (level > 1 && (north.PassesNeighbours(level) || east.PassesNeighbours(level))) --level;

  constexpr std::pair<int, int> kSteps[] = {{0, 0}, {0, 1},  {0, -1}, {1, 0},  {-1, 0},
                                            {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
  const int finer_bits = 2 * (kFinestLevel - level);
  std::vector<GeoScoreRange> cells;
  for (const auto& [eastwards, northwards] : kSteps) {
    if (!east.Enters(level, eastwards) || !north.Enters(level, northwards)) continue;
    const uint64_t cell = Interleave(east.Slice(level, eastwards), north.Slice(level, northwards));
    const GeoScoreRange range{cell << finer_bits, (cell + 1) << finer_bits};
    if (std::ranges::find(cells, range) == cells.end()) cells.push_back(range);
  }
  return cells;
}

}  // namespace scoria
