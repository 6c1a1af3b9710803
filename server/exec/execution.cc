#include "server/exec/execution.h"

#include "base/clock.h"
#include "base/errors.h"
#include "server/app/server.h"
#include "server/clients/client.h"
#include "server/config/config.h"
#include "server/exec/multi.h"
#include "server/spec/redaction.h"
#include "server/stats/latency_monitor.h"
#include "server/stats/monitors.h"
#include "server/stats/stats.h"

namespace scoria {
namespace {

constexpr size_t kMaxDeferredCalls = 4096;

// Returns the text of the error, if the command failed in a way that spares the rest of its transaction.
std::string RunHandler(Call& call) {
  try {
    if (call.command.has(kWrite) && call.txn.read_only()) throw ReadOnlyError();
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

}  // namespace

bool Execution::Run(const CommandEntry& command, Request request, Origin origin, Session& session, Reply& reply) {
  Call call{.server = server,
            .client = client,
            .config = config,
            .txn = txn,
            .session = session,
            .reply = reply,
            .command = command,
            .request = request,
            .args = Arguments(command.name, request.subspan(command.container == nullptr ? 1 : 2)),
            .origin = origin,
            .execution = *this};
  const size_t reply_start = reply.position();
  const int64_t started_us = SteadyUs();
  txn.Charge(1 + request.size() / 4);
  if (!IsExec(command)) NoteForMonitors(call);
  std::string error = RunHandler(call);
  if (IsExec(command)) NoteForMonitors(call);
  if (txn.restart_reason() != RestartReason::kNone) throw Restart();

  const bool failed = !error.empty();
  if (failed) {
    txn.RollBack();
    reply.Truncate(reply_start);
    ReplyWithError(reply, std::move(error));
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

void Execution::NoteForMonitors(const Call& call) {
  if (!server.monitors().active() || call.command.has(kAdmin) || call.origin == Origin::kWakeUp) return;
  std::string line = fmt::format("{}.{:06} [{} {}]", txn.now_us() / 1'000'000, txn.now_us() % 1'000'000,
                                 call.session.db, call.origin == Origin::kScript ? "lua" : client.peer.address);
  for (const std::string_view word : Redacted(call.command, call.request)) line += ' ' + Quote(word);
  txn.Reserve(line.size());
  aftermath.monitor_lines.push_back(std::move(line));
}

void Execution::NoteCall(const Call& call, int64_t duration_us, bool failed) {
  const CallRecord record{.command = &call.command, .duration_us = duration_us, .failed = failed};
  // A script may run commands without end, so past some number they are not kept for the commit.
  if (aftermath.calls.size() < kMaxDeferredCalls) aftermath.calls.push_back(record);
  else server.stats().RecordCall(call.command, duration_us, failed);

  const int64_t slow_us = config.slowlog_log_slower_than_us;
  if (slow_us < 0 || duration_us < slow_us || call.command.has(kSkipSlowlog) || call.origin == Origin::kScript) return;
  aftermath.slow_commands.push_back({.time_s = txn.now_ms() / 1000,
                                     .duration_us = duration_us,
                                     .words = SlowCommand::Abridge(Redacted(call.command, call.request), config),
                                     .word_count = call.request.size(),
                                     .client_address = client.peer.address,
                                     .client_name = client.labels().name});
}

void Execution::Report() {
  Stats& stats = server.stats();
  for (const std::string& line : aftermath.monitor_lines) server.monitors().Feed(line, {txn.depends_on(), config});
  for (const std::string& error : aftermath.errors) stats.RecordError(error);
  if (aftermath.waiter) return;  // It counts once it has been served.
  for (SlowCommand& slow : aftermath.slow_commands) server.slow_log().Record(std::move(slow), config.slowlog_max_len);
  for (const auto& [command, duration_us, failed] : aftermath.calls) {
    stats.RecordCall(*command, duration_us, failed);
    if (config.latency_monitor_threshold_ms > 0 && duration_us / 1000 >= config.latency_monitor_threshold_ms) {
      server.latency_monitor().Record(command->has(kFast) ? "fast-command" : "command",
                                      {txn.now_ms() / 1000, duration_us / 1000});
    }
  }
  client.commands.store(client.commands.load(std::memory_order_relaxed) + aftermath.requests,
                        std::memory_order_relaxed);
}

void Execution::ReplyWithError(Reply& reply, std::string text) {
  reply.Error(text);
  if (aftermath.errors.size() < kMaxDeferredCalls) aftermath.errors.push_back(std::move(text));
  else server.stats().RecordError(text);
}

}  // namespace scoria
