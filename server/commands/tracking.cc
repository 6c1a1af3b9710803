// The subcommands of CLIENT for client-side caching.

#include "server/clients/clients.h"
#include "server/exec/call.h"

namespace scoria {
namespace {

struct TrackingRequest {
  ClientId redirect = 0;
  bool broadcast = false;
  bool opt_in = false;
  bool opt_out = false;
  bool no_loop = false;
  std::vector<std::string_view> prefixes;
};

TrackingRequest ParseTrackingRequest(Call& call) {
  Arguments& args = call.args;
  TrackingRequest request;
  while (!args.empty()) {
    if (args.Accept("REDIRECT", 1)) {
      if (request.redirect != 0) throw Error("A client can only redirect to a single other client");
      request.redirect = args.NextInt64();
      if (!call.clients().registry.Find(request.redirect))
        throw Error("The client ID you want redirect to does not exist");
    } else if (args.Accept("BCAST")) request.broadcast = true;
    else if (args.Accept("OPTIN")) request.opt_in = true;
    else if (args.Accept("OPTOUT")) request.opt_out = true;
    else if (args.Accept("NOLOOP")) request.no_loop = true;
    else if (args.Accept("PREFIX", 1)) request.prefixes.push_back(args.Next());
    else throw SyntaxError();
  }
  return request;
}

TrackingMode ModeFor(const TrackingRequest& request, TrackingMode current) {
  if (!request.broadcast && !request.prefixes.empty()) throw Error("PREFIX option requires BCAST mode to be enabled");
  if (current != TrackingMode::kOff && (current == TrackingMode::kBroadcast) != request.broadcast) {
    throw Error(
        "You can't switch BCAST mode on/off before disabling tracking for this client, and then re-enabling it with a "
        "different mode.");
  }
  if (request.broadcast && (request.opt_in || request.opt_out))
    throw Error("OPTIN and OPTOUT are not compatible with BCAST");
  if (request.opt_in && request.opt_out) throw Error("You can't use both OPTIN and OPTOUT");
  if ((request.opt_in && current == TrackingMode::kOptOut) || (request.opt_out && current == TrackingMode::kOptIn)) {
    throw Error(
        "You can't switch OPTIN/OPTOUT mode before disabling tracking for this client, and then re-enabling it with a "
        "different mode.");
  }
  if (request.broadcast) return TrackingMode::kBroadcast;
  return request.opt_in ? TrackingMode::kOptIn : request.opt_out ? TrackingMode::kOptOut : TrackingMode::kEveryRead;
}

void AddPrefix(std::set<std::string, std::less<>>& prefixes, const std::string& prefix) {
  const auto next = prefixes.lower_bound(prefix);
  if (next != prefixes.end() && *next == prefix) return;
  const bool overlaps_next = next != prefixes.end() && next->starts_with(prefix);
  if (overlaps_next || (next != prefixes.begin() && prefix.starts_with(*std::prev(next)))) {
    throw Error("Prefix '{}' overlaps with an existing prefix '{}'. Prefixes for a single client must not overlap.",
                Excerpt(prefix), Excerpt(overlaps_next ? *next : *std::prev(next)));
  }
  prefixes.insert(prefix);
}

void SetTracking(Call& call) {
  const auto state = call.args.Next();
  TrackingRequest request = ParseTrackingRequest(call);
  Tracking& tracking = call.clients().tracking;
  if (EqualsIgnoringCase(state, "OFF")) {
    tracking.Disable(call.client.id);
    call.client.Forget(Kept::kPrefixes);
    call.session.tracking = TrackingMode::kOff;
    return call.reply.Ok();
  }
  if (!EqualsIgnoringCase(state, "ON")) throw SyntaxError();

  const TrackingMode mode = ModeFor(request, call.session.tracking);
  TrackingOptions options{.redirect = request.redirect,
                          .no_loop = request.no_loop,
                          .prefixes = tracking.OptionsOf(call.client.id).value_or(TrackingOptions{}).prefixes};
  if (request.broadcast && request.prefixes.empty()) request.prefixes.emplace_back();
  for (const auto prefix : request.prefixes) AddPrefix(options.prefixes, std::string(prefix));
  call.client.CheckRoomToKeep(BytesToKeep(request.prefixes), call.config);
  call.client.Forget(Kept::kPrefixes);
  for (const std::string& prefix : options.prefixes) call.client.Keep(Kept::kPrefixes, BytesToKeep(prefix));
  tracking.Enable(call.client.id, std::move(options));
  call.session.tracking = mode;
  call.reply.Ok();
}

void Caching(Call& call) {
  const TrackingMode mode = call.session.tracking;
  if (mode == TrackingMode::kOff) {
    throw Error(
        "CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled");
  }
  const bool yes = call.args.Accept("YES");
  if (!yes && !call.args.Accept("NO")) throw SyntaxError();
  if (mode != (yes ? TrackingMode::kOptIn : TrackingMode::kOptOut)) {
    throw Error("CLIENT CACHING {} is only valid when tracking is enabled in {} mode.", yes ? "YES" : "NO",
                yes ? "OPTIN" : "OPTOUT");
  }
  call.session.caching_chosen = true;
  call.reply.Ok();
}

int64_t RedirectIn(const std::optional<TrackingOptions>& options) { return options ? options->redirect : -1; }

void GetRedir(Call& call) { call.reply.Integer(RedirectIn(call.clients().tracking.OptionsOf(call.client.id))); }

void TrackingInfo(Call& call) {
  const std::optional<TrackingOptions> options = call.clients().tracking.OptionsOf(call.client.id);
  const TrackingMode mode = call.session.tracking;
  std::vector<std::string_view> flags = {options ? "on" : "off"};
  if (mode == TrackingMode::kBroadcast) flags.emplace_back("bcast");
  if (mode == TrackingMode::kOptIn || mode == TrackingMode::kOptOut) {
    flags.emplace_back(mode == TrackingMode::kOptIn ? "optin" : "optout");
    if (call.session.caching_chosen) flags.emplace_back(mode == TrackingMode::kOptIn ? "caching-yes" : "caching-no");
  }
  if (options && options->no_loop) flags.emplace_back("noloop");
  if (options && options->redirect_broken) flags.emplace_back("broken_redirect");

  Reply& reply = call.reply;
  reply.Map(3);
  reply.Bulk("flags");
  reply.Set(flags.size());
  for (const auto flag : flags) reply.Bulk(flag);
  reply.Field("redirect", RedirectIn(options));
  reply.Bulk("prefixes");
  reply.BulkArray(options.value_or(TrackingOptions{}).prefixes);
}

constexpr uint32_t kTrackingFlags = kNoScript | kAnyTime;

// clang-format off
constexpr Command kTrackingCommands[] = {
    {.name = "client|caching", .arity = Exactly(3), .flags = kTrackingFlags | kChoosesCaching, .run = Caching, .syntax = "<YES | NO>",
     .summary = "Says whether to track the keys of the next command."},
    {.name = "client|getredir", .arity = Exactly(2), .flags = kTrackingFlags, .run = GetRedir,
     .summary = "Gives the id of the client that gets this one's invalidations."},
    {.name = "client|tracking", .arity = AtLeast(3), .flags = kTrackingFlags | kUnrepeatable, .run = SetTracking,
     .syntax = "<ON | OFF> [REDIRECT id] [PREFIX prefix ...] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
     .summary = "Asks to be told when keys that the client may have cached change."},
    {.name = "client|trackinginfo", .arity = Exactly(2), .flags = kTrackingFlags, .run = TrackingInfo,
     .summary = "Describes the connection's tracking."},
};
// clang-format on

}  // namespace

CommandFamily TrackingCommands() { return {"connection", kConnectionCategory, kTrackingCommands}; }

}  // namespace scoria
