// Following a Scoria: a checkpoint, then its records. See wire.h.
#include "base/checksum.h"
#include "base/file_names.h"
#include "base/numbers.h"
#include "encoding/bytes.h"
#include "server/replication/upstream.h"
#include "server/replication/wire.h"
#include "storage/log/journal.h"

namespace scoria {
namespace {

constexpr int kMaxFramesTakenInOneTurn = 64;
constexpr uint64_t kSplicedBytesAtOnce = 1 << 20;

bool Is(Request frame, std::string_view name, size_t arguments) {
  return frame[0] == name && frame.size() == 1 + arguments;
}

void Expect(bool holds) {
  if (!holds) throw LinkError("what it sent is damaged, or out of order");
}

uint64_t NumberIn(Request frame) { return ParseUint64(frame[1]).value_or(UINT64_MAX); }

// Puts the pieces of the backlog together, and applies each record once it is whole.
class Mirror {
 public:
  explicit Mirror(Upstream& upstream) : upstream_(upstream), offset_(upstream.store().journal().end()) {}

  uint64_t offset() const { return offset_; }

  void Take(uint64_t offset, std::string_view bytes) {
    const uint64_t wanted = offset_ + pending_.size();
    Expect(offset <= wanted);
    pending_ += bytes.substr(std::min<uint64_t>(wanted - offset, bytes.size()));
    while (ApplySome()) continue;
  }

 private:
  bool ApplySome() {
    Records records = Records::Decode(offset_, pending_, INT64_MAX, kSplicedBytesAtOnce);
    const size_t taken = records.bytes.size();
    if (taken == 0) return false;
    // Before the locks are taken, so that readers do not wait for the disk with us.
    std::vector<std::string> bases;
    for (const Row& row : records.rows) {
      if (row.is_splice()) bases.emplace_back(row.key());
    }
    upstream_.store().Fetch(std::move(bases));
    upstream_.store().log().WaitForRoom();
    const GroupId group = upstream_.Transact(records.locks, [&](Transaction& txn) { txn.Copy(records); });
    upstream_.NoteApplied(offset_ += taken, group);
    pending_ = pending_.substr(taken);
    return true;
  }

  Upstream& upstream_;
  uint64_t offset_;
  std::string pending_;
};

// The records that come while a checkpoint does, and then while those are being applied.
class EarlyRecords {
 public:
  explicit EarlyRecords(Upstream& upstream) : upstream_(upstream), spool_(upstream.store().directory()) {}

  // Returns the next frame that is not part of the stream.
  Request ReceiveOther() {
    Request frame = upstream_.Receive();
    while (Keep(frame)) frame = upstream_.Receive();
    return frame;
  }

  void GiveTo(Mirror& mirror) {
    while (!spool_.empty()) {
      for (int i = 0; i < kMaxFramesTakenInOneTurn && upstream_.may_spool() && upstream_.link().HasInput({}); ++i) {
        Expect(Keep(upstream_.Receive()));
      }
      const std::string_view piece = spool_.Peek();
      mirror.Take(std::exchange(begin_, begin_ + piece.size()), piece);
      spool_.Consume(piece.size());
      upstream_.AcknowledgeIfDue();
    }
    if (sync_owed_) upstream_.store().log().Sync();
  }

 private:
  bool Keep(Request frame) {
    sync_owed_ |= Is(frame, wire::kSync, 0);
    if (!Is(frame, wire::kRecords, 2)) return Is(frame, wire::kSync, 0) || Is(frame, wire::kPing, 0);
    if (spool_.empty()) begin_ = end_ = NumberIn(frame);
    Expect(NumberIn(frame) == end_);
    spool_.Push(frame[2]);
    end_ += frame[2].size();
    return true;
  }

  Upstream& upstream_;
  Spool spool_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  bool sync_owed_ = false;
};

void ReceiveFile(Upstream& upstream, EarlyRecords& early, const std::string& path) {
  File file(path, File::Mode::kCreate);
  Checksum checksum;
  Request frame = early.ReceiveOther();
  for (; Is(frame, wire::kData, 1); frame = early.ReceiveOther()) {
    upstream.NoteSyncBytes(frame[1].size());
    checksum.Add(frame[1]);
    file.Write(frame[1]);
  }
  Expect(Is(frame, wire::kEnd, 1) && frame[1] == checksum.Hex());
  file.Sync();
}

void ReceiveCheckpoint(Upstream& upstream, EarlyRecords& early, const StoreOptions& staging) {
  const std::string folder = DataDirectory::RowsPath(staging.directory);
  CreateDirectories(folder);
  for (Request frame = early.ReceiveOther(); !Is(frame, wire::kComplete, 0); frame = early.ReceiveOther()) {
    if (Is(frame, wire::kSize, 1)) {
      upstream.RequireRoomFor(NumberIn(frame));
      continue;
    }
    Expect(Is(frame, wire::kFile, 1) && IsPlainFileName(frame[1]));
    ReceiveFile(upstream, early, folder + '/' + std::string(frame[1]));
  }
  Expect(DataDirectory::HoldsData(staging.directory));
  const Store trial(staging);  // While there is still a way back.
}

// Returns true if the primary will send a checkpoint first.
bool AskForStream(Upstream& upstream) {
  upstream.store().log().WaitUntilAllApplied();
  const Journal& journal = upstream.store().journal();
  const HistoryRow history = journal.history();
  const Value reply = upstream.link().Call(
      {"PSYNC", history.eras.empty() ? "?" : history.eras.back().id, std::to_string(journal.end())});
  if (reply.text != wire::kContinue && reply.text != wire::kCheckpoint) ThrowRefusal(reply);
  return reply.text == wire::kCheckpoint;
}

}  // namespace

void FollowScoria(Upstream& upstream) try {
  upstream.Assume(Role::kMirror);
  std::optional<EarlyRecords> early;
  if (AskForStream(upstream)) {
    upstream.ReplaceData(
        [&](const StoreOptions& staging) { ReceiveCheckpoint(upstream, early.emplace(upstream), staging); });
  }
  upstream.UpdateStatus([](LinkStatus& status) { status.redis_id.clear(); });
  Mirror mirror(upstream);
  upstream.StartStreaming(mirror.offset(), /*eagerly=*/true);
  if (early) early->GiveTo(mirror);
  early.reset();
  while (true) {
    const Request frame = upstream.Receive();
    if (Is(frame, wire::kRecords, 2)) mirror.Take(NumberIn(frame), frame[2]);
    else if (Is(frame, wire::kSync, 0)) upstream.store().log().Sync();
    else Expect(Is(frame, wire::kPing, 0));
  }
} catch (const CorruptData&) {  // A power cut can leave holes in the primary's backlog. Only a full sync gets past one.
  upstream.ForgetPosition();
  throw;
}

}  // namespace scoria
