#include "server/replication/feed.h"

#include <filesystem>
#include <thread>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/random.h"
#include "protocol/value.h"
#include "server/app/server.h"
#include "server/config/live_config.h"
#include "server/replication/wire.h"
#include "server/stats/stats.h"
#include "storage/maintenance/checkpoints.h"
#include "storage/rdb/files.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr size_t kPieceBytes = 128 << 10;
// With one more piece, this is still too little for the client's pipeline to stop taking its acknowledgements.
constexpr size_t kMaxUnsentBytes = 512 << 10;
constexpr size_t kEndMarkDigits = 40;

class Sink {
 public:
  Sink(Server& server, Client& client, std::stop_token stop)
      : config_(server.config()), client_(client), stop_(std::move(stop)) {}

  void Write(std::string_view bytes) {
    ThrowIfStopped();
    for (const int64_t since_us = SteadyUs(); client_.outbox.bytes() > kMaxUnsentBytes; ThrowIfStopped()) {
      if ((SteadyUs() - since_us) / 1'000'000 >= settings().timeout_s)
        throw std::runtime_error("it has stopped reading");
      std::this_thread::sleep_for(1ms);
    }
    client_.outbox.Append(bytes, /*depends_on=*/0);
    client_.Wake();
    written_at_us_ = SteadyUs();
  }

  void Status(std::string_view text) { Write(fmt::format("+{}\r\n", text)); }
  void Frame(std::initializer_list<std::string_view> words) { Write(EncodeRequest(words)); }

  void KeepAlive() {
    ThrowIfStopped();
    if ((SteadyUs() - written_at_us_) / 1'000'000 >= settings().ping_period_s) Frame({wire::kPing});
  }

  void ThrowIfStopped() const {
    if (stop_.stop_requested() || client_.killed) throw Stopped();
  }

 private:
  const ReplicationConfig& settings() { return config_.Current().replication; }

  ConfigView config_;
  Client& client_;
  const std::stop_token stop_;
  int64_t written_at_us_ = SteadyUs();
};

void SendCheckpoint(Checkpoints& checkpoints, Sink& sink) {
  const TemporaryCheckpoint checkpoint(checkpoints);
  std::string buffer(kPieceBytes, '\0');
  for (const std::filesystem::path& path :
       std::filesystem::directory_iterator(DataDirectory::RowsPath(checkpoint.path()))) {
    sink.Frame({wire::kFile, path.filename().string()});
    File file(path);
    Checksum checksum;
    for (std::string_view piece; !(piece = file.Read(buffer)).empty(); checksum.Add(piece))
      sink.Frame({wire::kData, piece});
    sink.Frame({wire::kEnd, checksum.Hex()});
  }
  sink.Frame({wire::kComplete});
}

}  // namespace

void FeedReplica(Server& server, Client& client, const std::stop_token& stop, const std::string& id, uint64_t offset,
                 FeedState& state) {
  Sink sink(server, client, stop);
  Committer& committer = server.store().committer();
  Backlog& backlog = server.store().backlog();
  committer.SetRecording(true);
  committer.WaitUntilLogged(committer.committed());

  const bool resumes = committer.history().Extends(id, offset, backlog.end()) && offset >= backlog.begin();
  Backlog::Reader reader(backlog, resumes ? offset : backlog.end());
  server.stats().Add(resumes ? Counter::kResumedSyncs : Counter::kFullSyncs);
  if (!resumes && id != "?") server.stats().Add(Counter::kRefusedResumptions);
  Log(LogLevel::kNotice, "The replica at {} {}", client.peer.address, resumes ? "resumes" : "needs a full sync");
  sink.Status(resumes ? wire::kContinue : wire::kCheckpoint);
  if (!resumes) SendCheckpoint(server.checkpoints(), sink);
  state.online = true;

  std::string buffer(kPieceBytes, '\0');
  for (uint64_t sync_at = UINT64_MAX;; sink.KeepAlive()) {
    const uint64_t start = reader.offset();
    const std::string_view piece = reader.Read(buffer, 20ms);
    if (!piece.empty()) sink.Frame({wire::kRecords, std::to_string(start), piece});
    if (sync_at == UINT64_MAX && state.sync_wanted.exchange(false)) sync_at = backlog.end();
    if (reader.offset() < sync_at) continue;
    sink.Frame({wire::kSync});
    sync_at = UINT64_MAX;
  }
}

void FeedRdbFile(Server& server, Client& client, const std::stop_token& stop) {
  Sink sink(server, client, stop);
  const std::string mark = SecureRandomHex(kEndMarkDigits);
  bool started = false;
  try {
    const Store::Loan loan(server.store());
    const TemporaryCheckpoint checkpoint(server.checkpoints());
    Store copy(loan.OptionsFor(checkpoint.path(), Role::kMirror));
    rdb::Output out([&](std::string_view piece) {
      if (!std::exchange(started, true)) sink.Write(fmt::format("$EOF:{}\r\n", mark));
      sink.Write(piece);
    });
    rdb::Write(copy, server.config().Get()->limits, out, [&](auto&&...) { sink.ThrowIfStopped(); });
    sink.Write(mark);
  } catch (const std::runtime_error& error) {
    if (started) throw;
    std::string refusal;
    Reply(refusal, Protocol::kResp2).Error(fmt::format("ERR {}", error.what()));
    sink.Write(refusal);
  }
}

}  // namespace scoria
