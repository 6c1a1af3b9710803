#include "server/replication/follower.h"

#include <pthread.h>

#include <condition_variable>

#include "base/progress.h"
#include "encoding/handshake.h"
#include "server/app/server.h"
#include "server/replication/replayer.h"
#include "server/replication/upstream.h"

namespace scoria {
namespace {

using Stage = LinkStatus::Stage;

constexpr auto kPauseBeforeRetry = std::chrono::milliseconds(500);

// Returns true if the primary is Scoria.
bool ShakeHands(Link& link, const Config& config) {
  const ReplicationConfig& settings = config.replication;
  link.LogIn(settings.user, settings.password);
  if (const Value pong = link.Call({"PING"}); pong.kind == Value::Kind::kError) throw LinkError(pong.text);
  const int64_t own_port = settings.over_tls && config.tls.port != 0 ? config.tls.port : config.port;
  link.Call({"REPLCONF", "listening-port",
             std::to_string(settings.announced_port != 0 ? settings.announced_port : own_port)});
  if (!settings.announced_host.empty()) link.Call({"REPLCONF", "ip-address", settings.announced_host});
  link.Call({"REPLCONF", "capa", "eof", "capa", "psync2"});
  const Value reply =
      link.Call({"REPLCONF", "scoria", Handshake{.databases = static_cast<uint32_t>(config.databases)}.Encode()});
  if (reply.kind != Value::Kind::kError) return true;
  if (reply.text.starts_with("ERR Unrecognized REPLCONF option")) return false;
  throw LinkError(reply.text);
}

}  // namespace

Follower::Follower(Server& server, Address primary)
    : server_(server), status_{.primary = std::move(primary)}, thread_([this](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "follower");
        Run(stop);
        finished_ = true;
      }) {}

LinkStatus Follower::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Follower::Run(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  for (std::unique_lock lock(mutex); !stop.stop_requested();) {
    try {
      UpdateStatus([](LinkStatus& status) { status.stage = Stage::kConnecting; });
      Upstream upstream(server_, *this, stop);
      ShakeHands(upstream.link(), *server_.config().Get()) ? FollowScoria(upstream) : FollowRedis(upstream);
    } catch (const Stopped&) {
      return;
    } catch (const ReplayError& error) {
      return NoteFailure(Stage::kFailed, error.what());
    } catch (const std::exception& error) {
      NoteFailure(Stage::kWaiting, error.what());
    }
    stopped.wait_for(lock, stop, kPauseBeforeRetry, [] { return false; });
  }
}

void Follower::NoteFailure(Stage stage, const std::string& error) {
  const LinkStatus before = status();
  UpdateStatus([&](LinkStatus& status) {
    if (status.stage == Stage::kUp) status.down_since_us = SteadyUs();
    status.stage = stage;
    status.error = error;
  });
  if (error == before.error) return;
  Log(LogLevel::kWarning, "{} the primary at {}:{}: {}",
      stage == Stage::kFailed ? "REPLICATION HAS STOPPED. No longer following" : "Will try again to follow",
      Quote(before.primary.host), before.primary.port, error);
}

}  // namespace scoria
