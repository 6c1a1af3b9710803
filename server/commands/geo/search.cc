// The geo commands that find the members in an area.
#include "encoding/score.h"
#include "server/commands/common/collections.h"
#include "server/commands/geo/query.h"
#include "server/commands/geo/words.h"
#include "storage/tree/sorter.h"
#include "storage/types/sorted_set_builder.h"

namespace scoria {
namespace {

constexpr size_t kCornersPerUnit = 128;

struct Match {
  double meters;
  ScoredMember entry;
};

std::string Encode(const Match& match) {
  return EncodeScore(match.meters).append(EncodeScore(match.entry.score)).append(match.entry.member);
}

Match DecodeMatch(std::string_view bytes) {
  return {DecodeScore(bytes), {bytes.substr(2 * kScoreBytes), DecodeScore(bytes.substr(kScoreBytes))}};
}

void FindMatches(Transaction& txn, const SortedSet& places, const GeoQuery& query, Sorter& matches) {
  const auto wants_more = [&] { return !query.any || matches.size() < query.count; };
  for (const GeoScoreRange& cell : CellsCovering(query.area)) {
    if (!wants_more()) return;
    const RankRange range =
        places.Between(ScoreBound{static_cast<double>(cell.begin)}, ScoreBound{static_cast<double>(cell.end), false});
    places.Walk(range, End::kFront, [&](const ScoredMember& entry) {
      txn.Charge(query.area.corners.size() / kCornersPerUnit);
      if (const std::optional<double> meters = query.area.MetersTo(PositionOf(entry.score))) {
        matches.Add(query.order ? EncodeScore(*meters) : "", Encode({*meters, entry}));
      }
      return wants_more();
    });
  }
}

void ReplyWithMatch(Reply& reply, const GeoQuery& query, const Match& match) {
  if (query.details() > 0) reply.Array(1 + query.details());
  reply.Bulk(match.entry.member);
  if (query.with_distance) ReplyWithDistance(reply, match.meters / query.area.meters_per_unit);
  if (query.with_hash) reply.Integer(static_cast<int64_t>(match.entry.score));
  if (query.with_position) ReplyWithPosition(reply, PositionOf(match.entry.score));
}

void Search(Call& call, GeoForm form) {
  if (form == GeoForm::kSearchStore) call.args.Next();
  const SortedSet places(call.Read(call.args.Next()));
  const GeoQuery query = ParseGeoQuery(call, form, places);
  Sorter matches(call.txn, query.order.value_or(End::kFront));
  FindMatches(call.txn, places, query, matches);
  const uint64_t count = std::min(query.count, matches.size());
  const auto for_each_match = [&](absl::FunctionRef<void(Match)> visit) {
    matches.ForEach([&](std::string_view /*sort_key*/, std::string_view bytes) { visit(DecodeMatch(bytes)); }, 0,
                    count);
  };

  if (!query.destination) {
    call.reply.Array(count);
    return for_each_match([&](const Match& match) { ReplyWithMatch(call.reply, query, match); });
  }
  SortedSetBuilder members(call.txn);
  for_each_match([&](const Match& match) {
    auto [meters, entry] = match;
    if (query.store_distance) entry.score = meters / query.area.meters_per_unit;
    members.Add(entry);
  });
  Key result = members.Build();
  Key destination = call.Write(*query.destination);
  ReplaceWithResult(destination, result, kSortedSetEvent,
                    form == GeoForm::kSearchStore ? "geosearchstore" : "georadiusstore");
  call.reply.Integer(count);
}

template <GeoForm kForm>
void SearchAs(Call& call) {
  Search(call, kForm);
}

// Of several STORE and STOREDIST options, the last one counts.
template <size_t kFirstOption>
void FindRadiusKeys(Request request, KeyVisitor visit) {
  visit(request[1], kReads);
  std::optional<std::string_view> destination;
  for (size_t i = kFirstOption; i + 1 < request.size(); ++i) {
    if (EqualsIgnoringCase(request[i], "STORE") || EqualsIgnoringCase(request[i], "STOREDIST"))
      destination = request[++i];
  }
  if (destination) visit(*destination, kReplaces);
}

constexpr std::array<KeySpec, 2> RadiusKeys(int first_option) {
  return {KeyAt(1, kReads), {.use = kReplaces, .first = first_option, .keyword = "STORE"}};
}

#define UNIT " <M | KM | FT | MI>"
#define ORDER " [ASC | DESC] [COUNT count [ANY]]"
#define DETAILS " [WITHCOORD] [WITHDIST] [WITHHASH]"
#define STORE " [STORE key | STOREDIST key]"
#define AREA \
  " <FROMMEMBER member | FROMLONLAT longitude latitude> <BYRADIUS radius" UNIT " | BYBOX width height" UNIT ">"

// clang-format off
constexpr Command kGeoSearchCommands[] = {
    {.name = "georadius", .arity = AtLeast(6), .flags = kWrite | kGrows | kRewritten, .keys = RadiusKeys(6),
     .find_keys = FindRadiusKeys<6>, .run = SearchAs<GeoForm::kRadius>,
     .syntax = "key longitude latitude radius" UNIT DETAILS ORDER STORE,
     .summary = "The old form of GEOSEARCH FROMLONLAT BYRADIUS, which can also store."},
    {.name = "georadius_ro", .arity = AtLeast(6), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = SearchAs<GeoForm::kRadius>, .syntax = "key longitude latitude radius" UNIT DETAILS ORDER,
     .summary = "The old form of GEOSEARCH FROMLONLAT BYRADIUS."},
    {.name = "georadiusbymember", .arity = AtLeast(5), .flags = kWrite | kGrows | kRewritten, .keys = RadiusKeys(5),
     .find_keys = FindRadiusKeys<5>, .run = SearchAs<GeoForm::kRadiusByMember>,
     .syntax = "key member radius" UNIT DETAILS ORDER STORE,
     .summary = "The old form of GEOSEARCH FROMMEMBER BYRADIUS, which can also store."},
    {.name = "georadiusbymember_ro", .arity = AtLeast(5), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = SearchAs<GeoForm::kRadiusByMember>, .syntax = "key member radius" UNIT DETAILS ORDER,
     .summary = "The old form of GEOSEARCH FROMMEMBER BYRADIUS."},
    {.name = "geosearch", .arity = AtLeast(7), .flags = kReadOnly, .keys = {KeyAt(1, kReads)},
     .run = SearchAs<GeoForm::kSearch>, .syntax = "key" AREA ORDER DETAILS,
     .summary = "Finds the members in a circle or a box."},
    {.name = "geosearchstore", .arity = AtLeast(8), .flags = kWrite | kGrows | kRewritten,
     .keys = {KeyAt(1, kReplaces), KeyAt(2, kReads)}, .run = SearchAs<GeoForm::kSearchStore>,
     .syntax = "destination source" AREA ORDER " [STOREDIST]", .summary = "Stores the members in a circle or a box."},
};
// clang-format on

}  // namespace

CommandFamily GeoSearchCommands() { return {"geo", kGeoCategory, kGeoSearchCommands}; }

}  // namespace scoria
