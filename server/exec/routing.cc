#include "server/exec/routing.h"

#include "base/clock.h"
#include "server/clients/client.h"
#include "server/topology/routes.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

using Duty = Routes::Duty;

// A hand-over takes milliseconds. One that has taken this long is waiting for etcd, and its clients had better know.
constexpr int64_t kMaxHoldUs = 2'000'000;
constexpr int64_t kHeldRetryMs = 100;

constexpr std::string_view kCrossSlot = "CROSSSLOT Keys in request don't hash to the same slot";
constexpr std::string_view kDown = "CLUSTERDOWN The cluster is down";

// Returns false if the request has another slot than `slot` has already.
bool AddSlotOf(const CommandEntry& command, Request request, std::optional<Slot>& slot) {
  bool is_one = true;
  const auto add = [&](std::string_view name) {
    const Slot next = SlotOf(name);
    is_one &= std::exchange(slot, next).value_or(next) == next;
  };
  ForEachKey(command, request, [&](std::string_view key, uint16_t /*use*/) { add(key); });
  if (command.has(kSharded)) std::ranges::for_each(ChannelsOf(command, request), add);
  return is_one;
}

std::optional<Slot> SlotOfQueue(const MultiState& multi) {
  std::optional<Slot> slot;
  for (const auto& [command, request] : multi.queue) {
    if (!AddSlotOf(*command, request.view(), slot)) throw CommandError(std::string(kCrossSlot));
  }
  return slot;
}

bool HasHeldForLong(const Routes& routes) {
  const int64_t since_us =
      routes.held_since_us();  // Admission also looks before it has the locks, when this may change.
  return since_us != 0 && SteadyUs() - since_us > kMaxHoldUs;
}

[[noreturn]] void Hold(const Runtime& runtime, Origin origin) {
  if (origin != Origin::kScript && !HasHeldForLong(runtime.routes)) throw Paused{runtime.NowMs() + kHeldRetryMs};
  throw CommandError("TRYAGAIN The slot is being handed over");
}

// These may reach a held slot without naming it. A script cannot wait once it has begun, so it waits here.
void CheckUnnamedSlots(const Runtime& runtime, const Client& client, const Applicant& applicant, bool has_slot) {
  const Routes& routes = runtime.routes;
  const bool writes_anywhere = !has_slot && ((applicant.demands | applicant.command.flags) & kWrite);
  if (writes_anywhere && !routes.MayAcknowledge()) throw CommandError(std::string(kDown));
  // A flush must not take the keys that are about to become ours.
  if (writes_anywhere && routes.leads() && runtime.store.slots().pending) Hold(runtime, applicant.origin);
  if (routes.held_since_us() == 0) return;
  const auto is_held = [&](const auto& watch) { return routes.DutyOf(SlotOf(watch.first.name)) == Duty::kHeld; };
  const bool watches_one = applicant.command.has(kRunsQueue) && std::ranges::any_of(client.multi.watched, is_held);
  const bool runs_script = (applicant.demands & kScripted) && !HasHeldForLong(routes);
  if (writes_anywhere || watches_one || runs_script) Hold(runtime, applicant.origin);
}

bool ReplicaMayServe(const Client& client, const Applicant& applicant) {
  const uint32_t flags = applicant.demands | applicant.command.flags;
  if (applicant.command.has(kSharded)) return !(flags & kMayWrite);
  return client.reads_from_replica && !(flags & kWrite);
}

}  // namespace

std::optional<Slot> SlotOfRequest(const CommandEntry& command, Request request) {
  std::optional<Slot> slot;
  if (!AddSlotOf(command, request, slot)) throw CommandError(std::string(kCrossSlot));
  return slot;
}

void CheckRoute(const Runtime& runtime, const Config& config, const Client& client, const Applicant& applicant) {
  if (applicant.origin == Origin::kMulti) return;  // EXEC has asked for all of them.
  const CommandEntry& command = applicant.command;
  const std::optional<Slot> slot =
      command.has(kRunsQueue) ? SlotOfQueue(client.multi) : SlotOfRequest(command, applicant.request);
  CheckUnnamedSlots(runtime, client, applicant, slot.has_value());
  if (!slot) return;
  const Duty duty = runtime.routes.DutyOf(*slot);
  if (duty == Duty::kHeld) Hold(runtime, applicant.origin);
  if (duty == Duty::kServed && runtime.routes.MayAcknowledge()) return;
  // A replica's data may be ahead of its map, or behind it.
  if (duty == Duty::kReplicated && ReplicaMayServe(client, applicant) && runtime.store.Owns(*slot)) return;
  if (applicant.origin == Origin::kScript) throw Error("Script attempted to access a non local key in a cluster node");
  throw CommandError(RedirectionFor(runtime, config, client, *slot));
}

std::string RedirectionFor(const Runtime& runtime, const Config& config, const Client& client, Slot slot) {
  const std::shared_ptr<const ClusterMap> map = runtime.routes.map();
  const Shard* const owner = map->OwnerOf(slot);
  if (owner == nullptr) return "CLUSTERDOWN Hash slot not served";
  const ClusterNode& node = owner->primary();
  if (node.id == runtime.routes.node_id()) return std::string(kDown);
  return fmt::format("MOVED {} {}:{}", slot, EndpointOf(node, config),
                     node.AddressFor(CameByTls(client.peer.local_address, config)).port);
}

bool IsAboutRouting(std::string_view error) {
  const std::string_view code = error.substr(0, error.find(' '));
  return code == "MOVED" || code == "CROSSSLOT" || code == "CLUSTERDOWN" || code == "TRYAGAIN";
}

}  // namespace scoria
