// A place on the Earth as a sorted set's score: 26 bits each of longitude and latitude, interleaved, so that a cell of
// the grid at any coarser level is one range of scores. The arithmetic gives the same digits as Redis's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace scoria {

// In degrees.
struct Position {
  double longitude = 0;
  double latitude = 0;
};

// The grid stops short of the poles, where the Web Mercator projection does.
bool IsOnGrid(const Position& position);

uint64_t GeoScore(const Position& position);
// The centre of the score's cell. Any score gives some position.
Position PositionOf(double score);
// The eleven characters of a standard geohash, whose grid does reach the poles.
std::string GeohashText(const Position& position);

double MetersBetween(const Position& a, const Position& b);

// A circle, a box or a polygon. Its sizes are in the caller's unit.
struct GeoArea {
  // As Valkey has it: the sides are straight in degrees, and the centre is the mean of the corners on the globe.
  static GeoArea Polygon(std::vector<Position> corners);

  Position centre;
  bool is_box = false;
  double width = 0;  // Of a circle, both are its diameter.
  double height = 0;
  double meters_per_unit = 1;
  std::vector<Position> corners;  // Of a polygon, which lies within the circle that the rest describes.

  // The distance from the centre, or nothing if the position is outside.
  std::optional<double> MetersTo(const Position& position) const;
};

// From `begin` up to, but not including, `end`.
struct GeoScoreRange {
  uint64_t begin;
  uint64_t end;

  bool operator==(const GeoScoreRange&) const = default;
};

// Up to nine cells that cover the area, in the order in which Redis searches them.
std::vector<GeoScoreRange> CellsCovering(const GeoArea& area);

}  // namespace scoria
