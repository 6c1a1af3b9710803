// Following a Scoria: a checkpoint, then its records. See wire.h.
#include "base/checksum.h"
#include "base/file_names.h"
#include "base/numbers.h"
#include "encoding/bytes.h"
#include "server/replication/upstream.h"
#include "server/replication/wire.h"
#include "storage/log/record.h"

namespace scoria {
namespace {

bool Is(Request frame, std::string_view name, size_t arguments) {
  return frame[0] == name && frame.size() == 1 + arguments;
}

void Expect(bool holds) {
  if (!holds) throw LinkError("what it sent is damaged, or out of order");
}

void ReceiveFile(Upstream& upstream, const std::string& path) {
  File file(path, File::Mode::kCreate);
  Checksum checksum;
  Request frame = upstream.Receive();
  for (; Is(frame, wire::kData, 1); frame = upstream.Receive()) {
    upstream.NoteSyncBytes(frame[1].size());
    checksum.Add(frame[1]);
    file.Write(frame[1]);
  }
  Expect(Is(frame, wire::kEnd, 1) && frame[1] == checksum.Hex());
  file.Sync();
}

void ReceiveCheckpoint(Upstream& upstream, const StoreOptions& staging) {
  const std::string folder = DataDirectory::RowsPath(staging.directory);
  CreateDirectories(folder);
  for (Request frame = upstream.Receive(); !Is(frame, wire::kComplete, 0); frame = upstream.Receive()) {
    Expect(Is(frame, wire::kFile, 1) && IsPlainFileName(frame[1]));
    ReceiveFile(upstream, folder + '/' + std::string(frame[1]));
  }
  Expect(DataDirectory::HoldsData(staging.directory));
  const Store trial(staging);  // While there is still a way back.
}

// Puts the pieces of the backlog together, and applies each record once it is whole.
class Mirror {
 public:
  explicit Mirror(Upstream& upstream) : upstream_(upstream), offset_(upstream.store().backlog().end()) {}

  uint64_t offset() const { return offset_; }

  void Take(uint64_t offset, std::string_view bytes) {
    const uint64_t wanted = offset_ + pending_.size();
    Expect(offset <= wanted);
    pending_ += bytes.substr(std::min<uint64_t>(wanted - offset, bytes.size()));
    Records records = Records::Decode(offset_, pending_);
    const size_t taken = records.bytes.size();
    if (taken == 0) return;
    upstream_.store().committer().WaitForRoom();
    const GroupId group = upstream_.Transact(records.locks, [&](Transaction& txn) { txn.Commit(std::move(records)); });
    upstream_.NoteApplied(offset_ += taken, group);
    pending_ = pending_.substr(taken);
  }

 private:
  Upstream& upstream_;
  uint64_t offset_;
  std::string pending_;
};

void Synchronise(Upstream& upstream) {
  Committer& committer = upstream.store().committer();
  committer.WaitUntilApplied(committer.committed());
  const HistoryRow history = committer.history();
  const bool may_resume = !history.eras.empty() && !upstream.follower().status().needs_full_sync;
  const Value reply = upstream.link().Call(
      {"PSYNC", may_resume ? history.eras.back().id : "?", std::to_string(upstream.store().backlog().end())});
  if (reply.text == wire::kContinue) return;
  if (reply.text != wire::kCheckpoint) throw LinkError(reply.text);
  upstream.ReplaceData([&](const StoreOptions& staging) { ReceiveCheckpoint(upstream, staging); });
}

}  // namespace

void FollowScoria(Upstream& upstream) try {
  upstream.Assume(Role::kMirror);
  Synchronise(upstream);
  upstream.follower().UpdateStatus([](LinkStatus& status) {
    status.needs_full_sync = false;
    status.redis_id.clear();
  });
  Mirror mirror(upstream);
  upstream.StartStreaming(mirror.offset(), /*eagerly=*/true);
  while (true) {
    const Request frame = upstream.Receive();
    if (Is(frame, wire::kRecords, 2)) mirror.Take(ParseUint64(frame[1]).value_or(UINT64_MAX), frame[2]);
    else if (Is(frame, wire::kSync, 0)) upstream.store().committer().Sync();
    else Expect(Is(frame, wire::kPing, 0));
  }
} catch (const CorruptData&) {  // A power cut can leave holes in the primary's backlog.
  upstream.follower().UpdateStatus([](LinkStatus& status) { status.needs_full_sync = true; });
  throw;
}

}  // namespace scoria
