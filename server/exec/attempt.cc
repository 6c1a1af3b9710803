#include "server/exec/attempt.h"

#include <cassert>

#include "base/clock.h"
#include "base/errors.h"
#include "server/clients/clients.h"
#include "server/config/config.h"
#include "server/stats/telemetry.h"

namespace scoria {
namespace {

constexpr size_t kMaxDeferredCalls = 4096;

// Returns the text of the error, if the command failed in a way that spares the rest of its transaction.
std::string RunHandler(Call& call) {
  try {
    call.command.run(call);
    return {};
  } catch (const CommandError& error) {
    return error.what();
  } catch (const WrongType& error) {
    return fmt::format("WRONGTYPE {}", error.what());
  } catch (const LimitExceeded& error) {
    return fmt::format("ERR {}", error.what());
  }
}

// For a command that has changed something, and is not rewritten. It goes by its own name, whatever clients call it.
void PassOnVerbatim(const Call& call) {
  const CommandEntry& command = call.command;
  CommandNotes& notes = call.txn.commands();
  if (!notes.active() || !command.has(kWrite | kMayWrite)) return;
  if (command.categories & (kBloomCategory | kCuckooCategory)) return notes.Add(Caveat::kFilter);
  if (command.name.find('.') != std::string_view::npos) notes.Add(Caveat::kModule);
  call.txn.PassOn(call.session.db, command.name.substr(0, command.name.find('|')), call.request.subspan(1));
}

// Admission checked the declared keys, and no others. Those are locked up front, so any new lock gives a handler away.
[[maybe_unused]] bool OpenedOnlyDeclaredKeys(const Call& call, size_t locks_before) {
  const bool may_find_keys =
      call.command.has(kFindsKeys | kRunsQueue) || (call.command.categories & kScriptingCategory);
  const bool in_script = call.origin == Origin::kScript || call.origin == Origin::kReplay;
  return may_find_keys || in_script || call.txn.lock_count() == locks_before;
}

}  // namespace

bool Attempt::Run(const CommandEntry& command, Request request, Origin origin, Session& session, Reply& reply) {
  Call call{.runtime = runtime,
            .client = *client,
            .config = config,
            .txn = txn,
            .session = session,
            .reply = reply,
            .command = command,
            .request = request,
            .args = Arguments(command.name, request.subspan(command.container == nullptr ? 1 : 2)),
            .origin = origin,
            .attempt = *this};
  const size_t reply_start = reply.position();
  const int64_t started_us = SteadyUs();
  txn.Charge(1 + request.size() / 4);
  if (!command.has(kRunsQueue)) NoteForMonitors(call);
  [[maybe_unused]] const size_t locks = txn.lock_count();
  const uint64_t changes = txn.changes();
  txn.set_rewriting(command.has(kRewritten));
  std::string error = RunHandler(call);
  assert(OpenedOnlyDeclaredKeys(call, locks));
  if (command.has(kRunsQueue)) NoteForMonitors(call);
  if (txn.restart_reason() != RestartReason::kNone) throw Restart();

  const bool failed = !error.empty();
  if (failed) {
    txn.RollBackToSavepoint();
    reply.Truncate(reply_start);
    ReplyWithError(reply, std::move(error));
  } else if (txn.changes() != changes && !txn.rewriting()) {
    PassOnVerbatim(call);
  }
  if (session.tracks_reads() && command.has(kReadOnly) && !(command.categories & kScriptingCategory)) {
    ForEachKey(command, request, [&](std::string_view key, uint16_t /*use*/) {
      txn.AddEffect({Effect::Kind::kKeyRead, session.db, std::string(key)});
    });
  }
  if (call.is_nested()) txn.Savepoint();
  NoteCall(call, SteadyUs() - started_us, failed);
  return !failed;
}

void Attempt::NoteForMonitors(const Call& call) {
  if (!runtime.clients.monitors.active() || call.command.has(kAdmin) || call.origin == Origin::kWakeUp) return;
  std::string line = fmt::format("{}.{:06} [{} {}]", txn.now_us() / 1'000'000, txn.now_us() % 1'000'000,
                                 call.session.db, call.origin == Origin::kScript ? "lua" : client->peer.address);
  for (const std::string_view word : Redacted(call.command, call.request)) line += ' ' + Quote(word);
  txn.Reserve(line.size());
  deferred.monitor_lines.push_back(std::move(line));
}

void Attempt::NoteCall(const Call& call, int64_t duration_us, bool failed) {
  const CallRecord record{.command = &call.command, .duration_us = duration_us, .failed = failed};
  // A script may run commands without end, so past some number they are not kept for the commit.
  if (deferred.calls.size() < kMaxDeferredCalls) deferred.calls.push_back(record);
  else runtime.telemetry.stats.RecordCall(call.command, duration_us, failed);

  const int64_t slow_us = config.slowlog_log_slower_than_us;
  if (slow_us < 0 || duration_us < slow_us || call.command.has(kSkipSlowlog) || call.origin == Origin::kScript) return;
  deferred.slow_commands.push_back({.time_s = txn.now_ms() / 1000,
                                    .duration_us = duration_us,
                                    .words = SlowCommand::Abridge(Redacted(call.command, call.request), config),
                                    .word_count = call.request.size(),
                                    .client_address = client->peer.address,
                                    .client_name = client->labels().name});
}

void Attempt::Report() {
  Stats& stats = runtime.telemetry.stats;
  for (const std::string& line : deferred.monitor_lines)
    runtime.clients.monitors.Feed(line, {txn.depends_on(), config});
  for (const std::string& error : deferred.errors) stats.RecordError(error);
  if (deferred.waiter) return;  // It counts once it has been served.
  for (SlowCommand& slow : deferred.slow_commands)
    runtime.telemetry.slow_log.Record(std::move(slow), config.slowlog_max_len);
  for (const auto& [command, duration_us, failed] : deferred.calls) {
    stats.RecordCall(*command, duration_us, failed);
    if (config.latency_monitor_threshold_ms > 0 && duration_us / 1000 >= config.latency_monitor_threshold_ms) {
      runtime.telemetry.latency.Record(command->has(kFast) ? "fast-command" : "command",
                                       {txn.now_ms() / 1000, duration_us / 1000});
    }
  }
  client->commands.store(client->commands.load(std::memory_order_relaxed) + deferred.requests,
                         std::memory_order_relaxed);
}

void Attempt::ReplyWithError(Reply& reply, std::string text) {
  reply.Error(text);
  if (deferred.errors.size() < kMaxDeferredCalls) deferred.errors.push_back(std::move(text));
  else runtime.telemetry.stats.RecordError(text);
}

}  // namespace scoria
