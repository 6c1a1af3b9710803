#include "server/replication/follower.h"

#include <algorithm>

#include "base/progress.h"
#include "encoding/handshake.h"
#include "server/replication/replayer.h"
#include "server/replication/upstream.h"
#include "server/topology/routes.h"
#include "storage/log/record.h"
#include "storage/maintenance/space_monitor.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;
using Stage = LinkStatus::Stage;

constexpr std::chrono::milliseconds kPauseBeforeRetry = 500ms;
constexpr std::chrono::milliseconds kLongestPause = 10min;
constexpr std::chrono::microseconds kSteadyTime = 1min;  // A link that lasts this long owes its end to no full sync.

// Returns true if the primary is Scoria.
bool ShakeHands(Link& link, const Config& config, const std::string& shard_id) {
  const ReplicationConfig& settings = config.replication;
  link.LogIn(settings.user, settings.password);
  if (const Value pong = link.Call({"PING"}); pong.kind == Value::Kind::kError) ThrowRefusal(pong);
  const int64_t own_port = settings.over_tls && config.tls.port != 0 ? config.tls.port : config.port;
  link.Call({"REPLCONF", "listening-port",
             std::to_string(settings.announced_port != 0 ? settings.announced_port : own_port)});
  if (!settings.announced_host.empty()) link.Call({"REPLCONF", "ip-address", settings.announced_host});
  link.Call({"REPLCONF", "capa", "eof", "capa", "psync2"});
  // Without this, Valkey 9 sends a version that has no field deadlines, and fails at the first. Others refuse it.
  link.Call({"REPLCONF", "version", "9.0.0"});
  const Value reply =
      link.Call({"REPLCONF", "scoria",
                 Handshake{.databases = static_cast<uint32_t>(config.databases), .shard_id = shard_id}.Encode()});
  if (reply.kind != Value::Kind::kError) return true;
  if (reply.text.starts_with("ERR Unrecognized REPLCONF option")) return false;
  ThrowRefusal(reply);
}

void NoteFailure(LinkState& link, const std::stop_token& stop, Stage stage, const std::exception& failure) {
  const std::string error = failure.what();
  link.Update(stop, [&](LinkStatus& status) {
    if (status.stage == Stage::kUp) status.down_since_us = SteadyUs();
    status.stage = stage;
    status.needs_operator = stage == Stage::kFailed || dynamic_cast<const NotAuthorized*>(&failure) != nullptr;
    if (std::exchange(status.error, error) == error) return;
    Log(LogLevel::kWarning, "{} the primary at {}:{}: {}",
        stage == Stage::kFailed ? "REPLICATION HAS STOPPED. No longer following" : "Will try again to follow",
        Quote(status.primary.host), status.primary.port, error);
  });
}

// To connect costs the primary nothing, and after a failover it should be quick. A full sync costs it a fork or a
// checkpoint, and all of its data; so each one that does not lead to a steady link doubles the pause.
class Backoff {
 public:
  std::chrono::milliseconds After(const LinkOutcome& outcome) {
    if (outcome.up_since_us != 0 && SteadyUs() - outcome.up_since_us >= kSteadyTime.count()) pause_ = kPauseBeforeRetry;
    else if (outcome.had_full_sync) return std::exchange(pause_, std::min(2 * pause_, kLongestPause));
    return kPauseBeforeRetry;
  }

 private:
  std::chrono::milliseconds pause_ = kPauseBeforeRetry;
};

// Nothing tells us when somebody frees space. It gives up in the end, because the primary's data may have shrunk.
void AwaitFreeBytes(const SpaceMonitor& monitor, uint64_t bytes, const std::stop_token& stop) {
  const Deadline deadline = After(kLongestPause);
  while (monitor.report().volume.free < bytes && !stop.stop_requested() && After({}) < deadline) {
    SleepUnlessStopped(1s, stop);
  }
}

}  // namespace

void Follow(const FollowerParts& parts, const Address& primary, const std::stop_token& stop) {
  for (Backoff backoff; !stop.stop_requested();) {
    LinkOutcome outcome;
    try {
      parts.link.Update(stop, [](LinkStatus& status) { status.stage = Stage::kConnecting; });
      Upstream upstream(parts, primary, stop, outcome);
      const Routes& routes = parts.runtime.routes;
      if (ShakeHands(upstream.link(), *parts.runtime.config.Get(), routes.shard_id())) FollowScoria(upstream);
      else if (routes.MayFollowRedisAt(primary)) FollowRedis(upstream);
      else throw LinkError("it is not a node of this shard");
    } catch (const Stopped&) {
      return;
    } catch (const ReplayError& error) {
      return NoteFailure(parts.link, stop, Stage::kFailed, error);
    } catch (const NewerRecord& error) {
      return NoteFailure(parts.link, stop, Stage::kFailed, error);
    } catch (const std::exception& error) {
      NoteFailure(parts.link, stop, Stage::kWaiting, error);
    }
    SleepUnlessStopped(backoff.After(outcome), stop);
    AwaitFreeBytes(parts.space_monitor, outcome.free_bytes_needed, stop);
  }
}

}  // namespace scoria
