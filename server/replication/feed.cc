#include "server/replication/feed.h"

#include <filesystem>

#include "base/checksum.h"
#include "base/errors.h"
#include "server/replication/sink.h"
#include "server/replication/wire.h"
#include "server/stats/stats.h"
#include "storage/engine/store.h"
#include "storage/log/journal.h"
#include "storage/maintenance/checkpoints.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

using namespace std::chrono_literals;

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
  std::string buffer(Sink::kPieceBytes, '\0');
  if (!resumes) SendCheckpoint(source.checkpoints, reader, sink, buffer);
  state.online = true;

  for (uint64_t sync_at = UINT64_MAX;;) {
    sink.ThrowIfStopped();
    if (sink.IsDueForPing()) sink.Frame({wire::kPing});
    if (sync_at == UINT64_MAX && state.sync_wanted.exchange(false)) sync_at = journal.end();
    if (reader.offset() < sync_at) {
      SendRecords(reader, sink, buffer, 1s);
    } else {
      sink.Frame({wire::kSync});
      sync_at = UINT64_MAX;
    }
  }
}

}  // namespace scoria
