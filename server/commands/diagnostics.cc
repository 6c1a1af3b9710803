// MONITOR, SLOWLOG and LATENCY.
#include <bit>

#include "server/clients/clients.h"
#include "server/exec/call.h"
#include "server/stats/telemetry.h"

namespace scoria {
namespace {

void Monitor(Call& call) {
  if (call.is_nested()) throw Error("MONITOR isn't allowed for DENY BLOCKING client");
  call.AfterReply([&monitors = call.clients().monitors, &client = call.client] { monitors.Add(client); });
  call.reply.Ok();
}

void SlowLogGet(Call& call) {
  if (call.args.size() > 1) throw SubcommandSyntaxError(call.request);
  const size_t wanted = call.args.empty()
                            ? 10
                            : ToInt64In(call.args.Next(), -1, INT64_MAX, "count should be greater than or equal to -1");
  std::deque<SlowCommand> entries = call.telemetry().slow_log.entries();
  while (entries.size() > wanted) entries.pop_back();
  Reply& reply = call.reply;
  reply.Array(entries.size());
  for (const SlowCommand& entry : entries) {
    reply.Array(7);
    reply.Integer(entry.id);
    reply.Integer(entry.time_s);
    reply.Integer(entry.duration_us);
    reply.BulkArray(entry.words);
    reply.Bulk(entry.client_address);
    reply.Bulk(entry.client_name);
    reply.Integer(entry.word_count);
  }
}

void SlowLogLen(Call& call) { call.reply.Integer(call.telemetry().slow_log.entries().size()); }

void SlowLogReset(Call& call) {
  call.telemetry().slow_log.Clear();
  call.reply.Ok();
}

void LatencyLatest(Call& call) {
  const auto histories = call.telemetry().latency.histories();
  call.reply.Array(histories.size());
  for (const auto& [event, history] : histories) {
    call.reply.Array(4);
    call.reply.Bulk(event);
    call.reply.Integer(history.spikes.back().time_s);
    call.reply.Integer(history.spikes.back().duration_ms);
    call.reply.Integer(history.worst_ms);
  }
}

LatencyMonitor::History HistoryOf(Call& call, std::string_view event) {
  return call.telemetry().latency.histories()[std::string(event)];
}

void LatencyHistory(Call& call) {
  const auto history = HistoryOf(call, call.args.Next());
  call.reply.Array(history.spikes.size());
  for (const auto& [time_s, duration_ms] : history.spikes) {
    call.reply.Array(2);
    call.reply.Integer(time_s);
    call.reply.Integer(duration_ms);
  }
}

void LatencyGraph(Call& call) {
  constexpr int64_t kWidth = 60;
  const auto event = call.args.Next();
  const auto history = HistoryOf(call, event);
  if (history.spikes.empty()) throw Error("No samples available for event '{}'", Excerpt(event));
  std::string graph = fmt::format("{}: at worst {} ms\n", event, history.worst_ms);
  for (const auto& [time_s, duration_ms] : history.spikes) {
    graph += fmt::format("{:>8} s ago {:>6} ms {}\n", call.txn.now_ms() / 1000 - time_s, duration_ms,
                         std::string(duration_ms * kWidth / history.worst_ms, '#'));
  }
  call.reply.Verbatim(graph);
}

void LatencyDoctor(Call& call) {
  std::string report;
  for (const auto& [event, history] : call.telemetry().latency.histories()) {
    report += fmt::format("{}: {} spikes, the worst {} ms. SLOWLOG GET shows the commands.\n", event,
                          history.spikes.size(), history.worst_ms);
  }
  call.reply.Verbatim(
      report.empty() ? "No spikes are on record. They are recorded once latency-monitor-threshold is set.\n" : report);
}

void LatencyReset(Call& call) {
  LatencyMonitor& monitor = call.telemetry().latency;
  int64_t reset = 0;
  if (call.args.empty()) {
    for (const auto& [event, history] : monitor.histories()) reset += monitor.Reset(event);
  }
  for (const auto event : call.args.Rest()) reset += monitor.Reset(event);
  call.reply.Integer(reset);
}

// Cumulative counts, at powers of two.
void ReplyWithHistogram(Reply& reply, const LatencyHistogram& histogram) {
  std::map<uint64_t, uint64_t> calls_within;
  uint64_t calls = 0;
  for (size_t bucket = 0; bucket < LatencyHistogram::kBuckets; ++bucket) {
    if (histogram.counts[bucket] == 0) continue;
    calls_within[std::bit_ceil(LatencyHistogram::UpperBoundUs(bucket))] = calls += histogram.counts[bucket];
  }
  reply.Map(2);
  reply.Field("calls", calls);
  reply.Bulk("histogram_usec");
  reply.Map(calls_within.size());
  for (const auto& [bound_us, count] : calls_within) {
    reply.Integer(bound_us);
    reply.Integer(count);
  }
}

void LatencyHistograms(Call& call) {
  const Request names = call.args.Rest();
  const size_t start = call.reply.position();
  size_t count = 0;
  for (const CommandEntry& command : AllCommands()) {
    const auto names_it = [&](std::string_view name) {
      return EqualsIgnoringCase(name, command.name) ||
             (command.container != nullptr && EqualsIgnoringCase(name, command.container->name));
    };
    if (!names.empty() && std::ranges::none_of(names, names_it)) continue;
    const LatencyHistogram histogram = call.telemetry().stats.TotalsOf(command).latency;
    if (histogram.total() == 0) continue;
    call.reply.Bulk(command.name);
    ReplyWithHistogram(call.reply, histogram);
    ++count;
  }
  call.reply.Prepend(start, [&] { call.reply.Map(count); });
}

constexpr uint32_t kDiagnosticLooks = kAdmin | kAnyTime;
constexpr uint32_t kLatency = kDiagnosticLooks | kNoScript;

// clang-format off
constexpr Command kDiagnosticCommands[] = {
    {.name = "latency|doctor", .arity = Exactly(2), .flags = kLatency, .run = LatencyDoctor,
     .summary = "Sums up the spikes in words."},
    {.name = "latency|graph", .arity = Exactly(3), .flags = kLatency, .run = LatencyGraph, .syntax = "event",
     .summary = "Draws the spikes of an event."},
    {.name = "latency|histogram", .arity = AtLeast(2), .flags = kLatency, .run = LatencyHistograms,
     .syntax = "[command...]", .summary = "Gives the distribution of each command's durations."},
    {.name = "latency|history", .arity = Exactly(3), .flags = kLatency, .run = LatencyHistory, .syntax = "event",
     .summary = "Lists the spikes of an event."},
    {.name = "latency|latest", .arity = Exactly(2), .flags = kLatency, .run = LatencyLatest,
     .summary = "Gives the last and the worst spike of each event."},
    {.name = "latency|reset", .arity = AtLeast(2), .flags = kLatency | kUnrepeatable, .run = LatencyReset,
     .syntax = "[event...]", .summary = "Forgets spikes."},
    {.name = "monitor", .arity = Exactly(1), .flags = kDiagnosticLooks | kNoScript, .run = Monitor,
     .summary = "Shows every command that the server runs."},
    {.name = "slowlog|get", .arity = AtLeast(2), .flags = kDiagnosticLooks, .run = SlowLogGet, .syntax = "[count]",
     .summary = "Lists the latest slow commands."},
    {.name = "slowlog|len", .arity = Exactly(2), .flags = kDiagnosticLooks, .run = SlowLogLen,
     .summary = "Counts the slow commands on record."},
    {.name = "slowlog|reset", .arity = Exactly(2), .flags = kDiagnosticLooks | kUnrepeatable, .run = SlowLogReset,
     .summary = "Forgets the slow commands."},
};
// clang-format on

}  // namespace

CommandFamily DiagnosticCommands() { return {"server", 0, kDiagnosticCommands}; }

}  // namespace scoria
