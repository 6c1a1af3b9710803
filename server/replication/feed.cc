#include "server/replication/feed.h"

#include <filesystem>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/random.h"
#include "protocol/value.h"
#include "server/config/live_config.h"
#include "server/replication/wire.h"
#include "server/stats/stats.h"
#include "storage/log/journal.h"
#include "storage/maintenance/checkpoints.h"
#include "storage/rdb/files.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using namespace std::chrono_literals;

constexpr size_t kPieceBytes = 128 << 10;
// With one more piece, this is still too little for the client's pipeline to stop taking its acknowledgements.
constexpr size_t kMaxUnsentBytes = 512 << 10;
constexpr size_t kEndMarkDigits = 40;

class Sink {
 public:
  Sink(const LiveConfig& config, Client& client, std::stop_token stop)
      : config_(config), client_(client), stop_(std::move(stop)) {}

  void Write(std::string_view bytes) {
    ThrowIfStopped();
    while (client_.outbox.bytes() > kMaxUnsentBytes) {
      const bool has_read = client_.outbox_taken.Wait(After(std::chrono::seconds(settings().timeout_s)), stop_);
      ThrowIfStopped();
      if (!has_read) throw std::runtime_error("it has stopped reading");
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
    if (stop_.stop_requested() || client_.killed()) throw Stopped();
  }

 private:
  const ReplicationConfig& settings() { return config_.Current().replication; }

  ConfigView config_;
  Client& client_;
  const std::stop_token stop_;
  int64_t written_at_us_ = SteadyUs();
};

// Sends the next piece of the backlog. Returns false if there is none within `patience`.
bool SendRecords(Backlog::Reader& reader, Sink& sink, std::span<char> buffer, std::chrono::milliseconds patience) {
  const uint64_t start = reader.offset();
  const std::string_view piece = reader.Read(buffer, patience);
  if (!piece.empty()) sink.Frame({wire::kRecords, std::to_string(start), piece});
  return !piece.empty();
}

// New records go ahead of the files. The backlog drops them in time, while the files can wait for as long as it takes.
void SendCheckpoint(Checkpoints& checkpoints, Backlog::Reader& reader, Sink& sink, std::span<char> buffer) {
  const TemporaryCheckpoint checkpoint(checkpoints);
  const std::vector<fs::path> paths(fs::directory_iterator(DataDirectory::RowsPath(checkpoint.path())), {});
  uint64_t bytes = 0;
  for (const fs::path& path : paths) bytes += fs::file_size(path);
  sink.Frame({wire::kSize, std::to_string(bytes)});
  for (const fs::path& path : paths) {
    sink.Frame({wire::kFile, path.filename().string()});
    File file(path);
    Checksum checksum;
    for (std::string_view piece; !(piece = file.Read(buffer)).empty();) {
      checksum.Add(piece);
      sink.Frame({wire::kData, piece});
      while (SendRecords(reader, sink, buffer, 0ms)) continue;
    }
    sink.Frame({wire::kEnd, checksum.Hex()});
  }
  sink.Frame({wire::kComplete});
}

}  // namespace

void FeedReplica(const FeedSource& source, Client& client, const std::stop_token& stop, const std::string& id,
                 uint64_t offset, FeedState& state) {
  Sink sink(source.config, client, stop);
  Journal& journal = source.store.journal();
  Backlog& backlog = journal.backlog();
  const Journal::Subscription subscription(journal);
  const std::stop_callback on_stop(stop, [&] { backlog.InterruptReaders(); });

  const bool resumes = journal.history().Extends(id, offset, journal.end()) && offset >= backlog.begin();
  Backlog::Reader reader(backlog, resumes ? offset : journal.end());
  source.stats.Add(resumes ? Counter::kResumedSyncs : Counter::kFullSyncs);
  if (!resumes && id != "?") source.stats.Add(Counter::kRefusedResumptions);
  Log(LogLevel::kNotice, "The replica at {} {}", client.peer.address, resumes ? "resumes" : "needs a full sync");
  sink.Status(resumes ? wire::kContinue : wire::kCheckpoint);
  std::string buffer(kPieceBytes, '\0');
  if (!resumes) SendCheckpoint(source.checkpoints, reader, sink, buffer);
  state.online = true;

  for (uint64_t sync_at = UINT64_MAX;; sink.KeepAlive()) {
    if (sync_at == UINT64_MAX && state.sync_wanted.exchange(false)) sync_at = journal.end();
    if (reader.offset() < sync_at) {
      SendRecords(reader, sink, buffer, 1s);
    } else {
      sink.Frame({wire::kSync});
      sync_at = UINT64_MAX;
    }
  }
}

void FeedRdbFile(const FeedSource& source, Client& client, const std::stop_token& stop) {
  Sink sink(source.config, client, stop);
  const std::string mark = SecureRandomHex(kEndMarkDigits);
  bool started = false;
  try {
    const Store::SecondBudget budget(source.store);
    const TemporaryCheckpoint checkpoint(source.checkpoints);
    Store copy(budget.OptionsFor(checkpoint.path(), Role::kMirror));
    rdb::Output out([&](std::string_view piece) {
      if (!std::exchange(started, true)) sink.Write(fmt::format("$EOF:{}\r\n", mark));
      sink.Write(piece);
    });
    rdb::Write(copy, source.config.Get()->limits, out, {.progress = [&](auto&&...) { sink.ThrowIfStopped(); }});
    sink.Write(mark);
  } catch (const std::runtime_error& error) {
    if (started) throw;
    std::string refusal;
    Reply(refusal, Protocol::kResp2).Error(fmt::format("ERR {}", error.what()));
    sink.Write(refusal);
  }
}

}  // namespace scoria
