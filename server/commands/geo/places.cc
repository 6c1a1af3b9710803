// The geo commands that name their members.
#include <vector>

#include "server/commands/geo/words.h"
#include "server/commands/sorted_sets/adding.h"

namespace scoria {
namespace {

std::optional<Position> Locate(const SortedSet& set, std::string_view member) {
  const std::optional<double> score = set.Score(member);
  return score ? std::optional(PositionOf(*score)) : std::nullopt;
}

void GeoAdd(Call& call) {
  Arguments& args = call.args;
  const auto name = args.Next();
  AddOptions options;
  while (true) {
    if (args.Accept("NX")) options.only_new = true;
    else if (args.Accept("XX")) options.only_existing = true;
    else if (args.Accept("CH")) options.count_changed = true;
    else break;
  }
  if (args.empty() || args.size() % 3 != 0 || (options.only_new && options.only_existing)) throw SyntaxError();
  std::vector<ScoredMember> entries;
  while (!args.empty()) {
    const uint64_t score = GeoScore(ParsePosition(args));
    entries.push_back({args.Next(), static_cast<double>(score)});
  }
  AddMembers(call, name, options, entries);
}

void GeoPos(Call& call) {
  const SortedSet set(call.Read(call.args.Next()));
  call.reply.Array(call.args.size());
  for (const auto member : call.args.Rest()) {
    if (const auto position = Locate(set, member)) ReplyWithPosition(call.reply, *position);
    else call.reply.NullArray();
  }
}

void GeoHash(Call& call) {
  const SortedSet set(call.Read(call.args.Next()));
  call.reply.Array(call.args.size());
  for (const auto member : call.args.Rest()) {
    if (const auto position = Locate(set, member)) call.reply.Bulk(GeohashText(*position));
    else call.reply.Null();
  }
}

void GeoDist(Call& call) {
  const auto name = call.args.Next();
  const Request members = call.args.Take(2);
  const double meters_per_unit = call.args.size() == 1 ? ParseUnit(call.args) : 1;
  call.args.ExpectEnd();
  const SortedSet set(call.Read(name));
  const auto from = Locate(set, members[0]);
  const auto to = Locate(set, members[1]);
  from&& to ? ReplyWithDistance(call.reply, MetersBetween(*from, *to) / meters_per_unit) : call.reply.Null();
}

// clang-format off
constexpr Command kGeoPlaceCommands[] = {
    {.name = "geoadd", .arity = AtLeast(5), .flags = kWrite | kGrows, .keys = {KeyAt(1, kUpdates)}, .run = GeoAdd,
     .syntax = "key [NX | XX] [CH] <longitude latitude member ...>", .summary = "Adds places to a sorted set."},
    {.name = "geodist", .arity = AtLeast(4), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = GeoDist,
     .syntax = "key member other [M | KM | FT | MI]", .summary = "Gives the distance between two members."},
    {.name = "geohash", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = GeoHash,
     .syntax = "key [member...]", .summary = "Gives the members' standard geohashes."},
    {.name = "geopos", .arity = AtLeast(2), .flags = kReadOnly, .keys = {KeyAt(1, kReads)}, .run = GeoPos,
     .syntax = "key [member...]", .summary = "Gives the members' longitudes and latitudes."},
};
// clang-format on

}  // namespace

CommandFamily GeoPlaceCommands() { return {"geo", kGeoCategory, kGeoPlaceCommands}; }

}  // namespace scoria
