// Sentinel reads these fields, so they keep Redis's names and forms.
#include "server/commands/info/report.h"
#include "server/commands/subsystems.h"
#include "server/replication/replicas.h"
#include "server/replication/replication.h"
#include "storage/engine/store.h"
#include "storage/log/command_stream.h"
#include "storage/log/journal.h"

namespace scoria {
namespace {

void AddLink(Report& report, const LinkStatus& link, uint64_t offset) {
  const auto seconds_since = [](int64_t steady_us) { return (SteadyUs() - steady_us) / 1'000'000; };
  const bool is_up = link.stage == LinkStatus::Stage::kUp;
  report.Add("master_host", link.primary.host);
  report.Add("master_port", link.primary.port);
  report.Add("master_link_status", is_up ? "up" : "down");
  report.Add("master_last_io_seconds_ago", is_up ? seconds_since(link.heard_at_us) : -1);
  report.Add("master_sync_in_progress", int{link.stage == LinkStatus::Stage::kSyncing});
  if (link.stage == LinkStatus::Stage::kSyncing) report.Add("master_sync_read_bytes", link.sync_bytes);
  report.Add("slave_read_repl_offset", offset);
  report.Add("slave_repl_offset", offset);
  if (!is_up) {
    report.Add("master_link_down_since_seconds", link.down_since_us != 0 ? seconds_since(link.down_since_us) : -1);
    report.Add("master_link_error", link.error);
  }
  report.Add("master_link_stopped", int{link.stage == LinkStatus::Stage::kFailed});
  report.Add("slave_priority", report.config.replication.priority);
  report.Add("slave_read_only", 1);
  report.Add("replica_announced", int{report.config.replication.announced});
}

std::string_view FailoverStateName(Replication::State state) {
  using enum Replication::State;
  if (state == kWaiting) return "waiting-for-sync";
  return state == kAsking || state == kUnsure ? "failover-in-progress" : "no-failover";
}

}  // namespace

void ReplicationSection(Report& report) {
  const std::optional<LinkStatus> link = report.runtime.subsystems.replication.link();
  const ReplicationPosition position = report.runtime.subsystems.replication.position();
  report.Add("role", link ? "slave" : "master");
  if (link) AddLink(report, *link, position.offset);

  const std::vector<ReplicaStatus> replicas = report.runtime.subsystems.replicas.statuses();
  report.Add("connected_slaves", replicas.size());
  if (report.config.replication.min_replicas > 0)
    report.Add("min_slaves_good_slaves", report.runtime.replication.good_replicas.load());
  for (size_t i = 0; const ReplicaStatus& replica : replicas) {
    report.Add(fmt::format("slave{}", i++),
               fmt::format("ip={},port={},state={},offset={},lag={}", replica.address.host, replica.address.port,
                           replica.online ? "online" : "send_bulk", replica.logged, replica.silence_s));
  }
  report.Add("master_failover_state", FailoverStateName(report.runtime.subsystems.replication.state()));
  report.Add("master_replid", position.id.empty() ? report.runtime.subsystems.run_id : position.id);
  report.Add("master_replid2", fmt::format("{:0>40}", position.previous_id));
  report.Add("master_repl_offset", position.offset);
  report.Add("second_repl_offset", position.previous_id.empty() ? -1 : static_cast<int64_t>(position.previous_end));

  report.Add("repl_backlog_active", int{!report.runtime.store.journal().history().eras.empty()});
  report.Add("repl_backlog_size", report.config.replication.backlog_bytes);
  report.Add("repl_backlog_first_byte_offset", report.runtime.store.journal().backlog().begin());
  report.Add("repl_backlog_histlen", report.runtime.store.journal().backlog().bytes());
  report.Add("command_stream_active", int{report.runtime.store.commands().recording()});
  report.Add("command_stream_offset", report.runtime.store.commands().end());
}

}  // namespace scoria
