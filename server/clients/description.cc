// What CLIENT LIST says of a client.
#include <fmt/core.h>

#include <algorithm>

#include "server/access/user.h"
#include "server/clients/clients.h"
#include "server/spec/command_table.h"

namespace scoria {
namespace {

std::string FlagsOf(const Client& client, const std::optional<TrackingOptions>& tracking) {
  const std::pair<char, bool> flags[] = {
      {'O', client.monitoring},
      {'S', client.kind == ClientKind::kReplica},
      {'M', client.kind == ClientKind::kPrimary},
      {'P', client.subscribed},
      {'x', client.queued_commands >= 0},
      {'b', client.state() == ClientState::kBlocked},
      {'t', tracking.has_value()},
      {'R', tracking && tracking->redirect_broken},
      {'B', tracking && !tracking->prefixes.empty()},
      {'d', client.watch_broken},
      {'c', client.closing()},
      {'r', client.reads_from_replica},
      {'U', client.peer.is_unix},
      {'e', client.no_evict},
      {'T', client.session.load().no_touch},
  };
  std::string letters;
  for (const auto& [letter, is_set] : flags) {
    if (is_set) letters += letter;
  }
  return letters.empty() ? "N" : letters;
}

}  // namespace

std::string Clients::Describe(const Client& client, int64_t now_ms) {
  const ClientLabels labels = client.labels();
  const Session session = client.session;
  const std::optional<TrackingOptions> options = tracking.OptionsOf(client.id);
  const std::shared_ptr<const User> user = client.user();
  const CommandEntry* const command = client.last_command;
  const auto seconds_since = [&](int64_t time_ms) { return std::max<int64_t>(now_ms - time_ms, 0) / 1000; };
  const auto subscriptions = [&](Subscription kind) { return pubsub.CountNamesOf(client.id, kind); };
  const size_t input = client.input_bytes;
  const size_t output = client.outbox.bytes() + client.sending_bytes;

  // Clients parse Redis's names for buffers that Scoria does not have, which are therefore empty.
  return fmt::format(
      "id={} addr={} laddr={} fd={} name={} age={} idle={} flags={} db={} sub={} psub={} ssub={} multi={} watch={} "
      "qbuf={} qbuf-free=0 argv-mem=0 multi-mem={} rbs=0 rbp=0 obl=0 oll={:d} omem={} tot-mem={} events=r cmd={} "
      "user={} "
      "redir={} resp={} lib-name={} lib-ver={} tot-net-in={} tot-net-out={} tot-cmds={}",
      client.id, client.peer.address, client.peer.local_address, client.peer.descriptor, labels.name,
      seconds_since(client.connected_ms), seconds_since(client.last_active_ms), FlagsOf(client, options), session.db,
      subscriptions(Subscription::kChannel), subscriptions(Subscription::kPattern), subscriptions(Subscription::kShard),
      client.queued_commands.load(), client.watched_keys.load(), input, client.queued_bytes.load(), output > 0, output,
      sizeof client + client.buffered_bytes(), command != nullptr ? command->name : "NULL",
      user ? user->name() : "default", options ? static_cast<int64_t>(options->redirect) : -1,
      static_cast<int>(session.protocol), labels.library, labels.library_version, client.bytes_received.load(),
      client.bytes_sent.load(), client.commands.load());
}

}  // namespace scoria
