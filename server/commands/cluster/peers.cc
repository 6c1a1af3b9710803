#include <absl/strings/escaping.h>

#include "server/clients/clients.h"
#include "server/cluster/cluster.h"
#include "server/commands/cluster/handlers.h"
#include "server/commands/subsystems.h"
#include "storage/shard/ownership.h"

namespace scoria {
namespace {

// WEIGH from. The reply is where to go on, and then pairs of a slot and the bytes that this page has of it.
void Weigh(Call& call) {
  std::vector<uint64_t> bytes(kSlots);
  const std::optional<std::string> next = WeighSlots(call.runtime.store, std::string(call.args.Next()), bytes);
  call.reply.Array(1 + 2 * (kSlots - std::ranges::count(bytes, 0)));
  call.reply.BulkOrNull(next);
  for (Slot slot = 0; slot < kSlots; ++slot) {
    if (bytes[slot] != 0) call.reply.Integer(slot), call.reply.Integer(bytes[slot]);
  }
}

}  // namespace

void AnswerPeer(Call& call) {
  Arguments& args = call.args;
  Member& member = call.subsystems().cluster.member();
  if (args.Accept("STATUS", 1)) {
    member.ReadMapIfBehind(ToNonNegative(args.Next()));
    call.reply.Bulk(member.Status().Encode());
  } else if (args.Accept("HEARTBEAT", 2)) {
    const std::string_view primary_id = args.Next();
    call.reply.Bulk(member.AnswerHeartbeat(primary_id, ToNonNegative(args.Next())).Encode());
  } else if (args.Accept("HANDOVER", 1)) {
    member.HandOverTo(args.Next());
    call.reply.Ok();
  } else if (args.Accept("PUBLISH", 2)) {
    const std::string_view channel = args.Next();
    call.clients().pubsub.Publish(Subscription::kChannel, channel, args.Next(), {0, call.config});
    call.reply.Ok();
  } else if (args.Accept("MAP")) {
    call.reply.Bulk(call.runtime.routes.map()->Encode());
  } else {
    throw SyntaxError();
  }
}

void SyncSlots(Call& call) {
  Arguments& args = call.args;
  Cluster& cluster = call.subsystems().cluster;
  SlotKeeper& keeper = cluster.keeper();
  if (args.Accept("WEIGH", 1)) return Weigh(call);
  const std::string_view step = args.Next();
  const std::string_view move_id = args.Next();
  if (EqualsIgnoringCase(step, "BEGIN")) {
    const uint64_t version = ToNonNegative(args.Next());
    cluster.member().ReadMapIfBehind(version);
    return call.reply.Status(keeper.Begin(call.txn, move_id, version, args.Next()) ? "OK" : "WAIT");
  }
  if (EqualsIgnoringCase(step, "ROWS")) {
    std::string batch;
    for (const std::string_view piece : args.Rest()) batch += piece;
    return call.reply.Status(absl::BytesToHexString(keeper.Take(call.txn, move_id, batch).Encode()));
  }
  if (EqualsIgnoringCase(step, "PREPARE")) keeper.Prepare(call.txn, move_id, KeyCounts::Decode(args.Next()));
  else if (EqualsIgnoringCase(step, "SETTLE")) keeper.Settle(call.txn, move_id);
  else throw SyntaxError();
  call.reply.Ok();
}

}  // namespace scoria
