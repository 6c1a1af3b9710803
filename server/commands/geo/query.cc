#include "server/commands/geo/query.h"

#include "server/commands/geo/words.h"

namespace scoria {
namespace {

// Any member will do in a key that does not exist, since nothing will be found.
Position ParseMember(Arguments& args, const SortedSet& places) {
  const std::optional<double> score = places.Score(args.Next());
  if (!score && places.size() > 0) throw Error("could not decode requested zset member");
  return PositionOf(score.value_or(0));
}

// radius unit
void ParseCircle(Arguments& args, GeoArea& area) {
  const double radius = args.NextDouble("need numeric radius");
  if (radius < 0) throw Error("radius cannot be negative");
  area.width = area.height = 2 * radius;
  area.meters_per_unit = ParseUnit(args);
}

// width height unit
void ParseBox(Arguments& args, GeoArea& area) {
  area.is_box = true;
  area.width = args.NextDouble("need numeric width");
  area.height = args.NextDouble("need numeric height");
  if (area.width < 0 || area.height < 0) throw Error("height or width cannot be negative");
  area.meters_per_unit = ParseUnit(args);
}

// count longitude latitude ...
GeoArea ParsePolygon(Arguments& args) {
  const uint64_t count = ToInt64In(args.Next(), 0, INT64_MAX, "invalid number of vertices");
  if (count < 3 || count > args.size() / 2) throw Error("GEOSEARCH BYPOLYGON must have at least 3 vertices");
  std::vector<Position> corners(count);
  for (Position& corner : corners) corner = ParsePosition(args);
  return GeoArea::Polygon(std::move(corners));
}

// GEOSEARCH gives its area among its options. Either way of giving a part may be repeated, but not mixed with the
// other.
class AreaOptions {
 public:
  bool Accept(Arguments& args, const SortedSet& places, GeoArea& area) {
    if (Choose(args, "FROMMEMBER", 1, centre_)) area.centre = ParseMember(args, places);
    else if (Choose(args, "FROMLONLAT", 2, centre_)) area.centre = ParsePosition(args);
    else if (Choose(args, "BYRADIUS", 2, shape_)) ParseCircle(args, area);
    else if (Choose(args, "BYBOX", 3, shape_)) ParseBox(args, area);
    else if (centre_.empty() && Choose(args, "BYPOLYGON", 1, shape_)) area = ParsePolygon(args), centre_ = shape_;
    else return false;
    return true;
  }

  void ExpectComplete(std::string_view command) const {
    if (centre_.empty()) throw Error("exactly one of FROMMEMBER or FROMLONLAT can be specified for {}", command);
    if (shape_.empty()) throw Error("exactly one of BYRADIUS and BYBOX can be specified for {}", command);
  }

 private:
  static bool Choose(Arguments& args, std::string_view token, size_t followers, std::string_view& chosen) {
    if ((!chosen.empty() && chosen != token) || !args.Accept(token, followers)) return false;
    chosen = token;
    return true;
  }

  std::string_view centre_;
  std::string_view shape_;
};

uint64_t ParseCount(Arguments& args) {
  const int64_t count = args.NextInt64();
  if (count < 1) throw Error("COUNT must be > 0");
  return count;
}

bool AcceptResultOption(Arguments& args, GeoQuery& query) {
  if (args.Accept("WITHDIST")) query.with_distance = true;
  else if (args.Accept("WITHHASH")) query.with_hash = true;
  else if (args.Accept("WITHCOORD")) query.with_position = true;
  else if (args.Accept("ANY")) query.any = true;
  else if (args.Accept("ASC")) query.order = End::kFront;
  else if (args.Accept("DESC")) query.order = End::kBack;
  else if (args.Accept("COUNT", 1)) query.count = ParseCount(args);
  else return false;
  return true;
}

bool AcceptStoreOption(Arguments& args, GeoForm form, GeoQuery& query) {
  const bool names_key = form != GeoForm::kSearchStore;
  if (args.Accept("STOREDIST", names_key)) query.store_distance = true;
  else if (names_key && args.Accept("STORE", 1)) query.store_distance = false;
  else return false;
  if (names_key) query.destination = args.Next();
  return true;
}

}  // namespace

GeoQuery ParseGeoQuery(Call& call, GeoForm form, const SortedSet& places) {
  Arguments& args = call.args;
  GeoQuery query;
  const bool is_search = form == GeoForm::kSearch || form == GeoForm::kSearchStore;
  if (form == GeoForm::kSearchStore) query.destination = call.request[1];
  if (form == GeoForm::kRadiusByMember && places.size() == 0) {
    args.Take(3);  // Redis does not check these when there is nothing to search.
  } else if (!is_search) {
    query.area.centre = form == GeoForm::kRadius ? ParsePosition(args) : ParseMember(args, places);
    ParseCircle(args, query.area);
  }

  AreaOptions area_options;
  while (!args.empty()) {
    const bool accepted = AcceptResultOption(args, query) ||
                          (call.command.has(kWrite) && AcceptStoreOption(args, form, query)) ||
                          (is_search && area_options.Accept(args, places, query.area));
    if (!accepted) throw SyntaxError();
  }

  if (query.destination && query.details() > 0) {
    throw Error("{} is not compatible with WITHDIST, WITHHASH and WITHCOORD options",
                is_search ? "GEOSEARCHSTORE" : "STORE option in GEORADIUS");
  }
  if (is_search) area_options.ExpectComplete(call.request[0]);
  const bool has_count = query.count != UINT64_MAX;
  if (query.any && !has_count) throw Error("the ANY argument requires COUNT argument");
  if (has_count && !query.any && !query.order) query.order = End::kFront;
  return query;
}

}  // namespace scoria
