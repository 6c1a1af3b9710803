// Following a Redis: an RDB file, then its commands. Each transaction carries the offset that it brings us to, so after
// a crash the stream resumes at the first command that the data does not hold.
#include "base/numbers.h"
#include "server/replication/replayer.h"
#include "server/replication/upstream.h"
#include "storage/rdb/files.h"

namespace scoria {
namespace {

// Redis announces either the file's length or, if it is writing it straight to the socket, a mark that will follow it.
class IncomingFile {
 public:
  explicit IncomingFile(Upstream& upstream) : upstream_(upstream) {
    const std::string header = upstream.link().ReadLine();
    if (header.starts_with("$EOF:")) mark_ = header.substr(5);
    else if (const auto size = header.starts_with('$') ? ParseUint64(header.substr(1)) : std::nullopt) size_ = *size;
    else throw LinkError("it did not send its data: " + Quote(Excerpt(header)));
    if (mark_.empty()) upstream.RequireRoomFor(size_);
    upstream.ReadAhead();
  }

  std::string_view NextPiece() {
    ConsumeTo(offered_);
    if (offered_ == size_) return {};
    const std::string_view piece = upstream_.Peek().substr(0, size_ - offered_);
    offered_ += piece.size();
    upstream_.NoteSyncBytes(piece.size());
    return piece;
  }

  // Leaves the link at the first command.
  void Finish(uint64_t end) {
    ConsumeTo(end);
    rdb::Require(!mark_.empty() || end == size_, "it goes on past its end");
    for (const char expected : mark_) {
      rdb::Require(upstream_.Peek().front() == expected, "it goes on past its end");
      upstream_.Consume(1);
    }
  }

 private:
  void ConsumeTo(uint64_t offset) { upstream_.Consume(offset - std::exchange(consumed_, offset)); }

  Upstream& upstream_;
  std::string mark_;
  uint64_t size_ = UINT64_MAX;
  uint64_t offered_ = 0;
  uint64_t consumed_ = 0;
};

// A file that we cannot load would only have Redis write it again and again.
void LoadFullSync(Upstream& upstream, UpstreamRow& position) try {
  upstream.ReplaceData([&](StoreOptions options) {
    const Limits limits = upstream.runtime().config.Get()->limits;
    IncomingFile file(upstream);
    options.role = Role::kPrimary;
    Store staging(options);
    staging.PrepareToClose();  // If the disk fills up, it is this copy that must go.
    rdb::Input in([&] { return file.NextPiece(); }, limits.memory.one_value());
    position.db = rdb::Load(staging, limits, in, rdb::DueKeys::kKept).stream_db;
    file.Finish(in.offset());
    Transaction txn(staging, limits, Thread::kWorker);
    txn.Begin();
    txn.NoteUpstream(position);
    txn.Commit();
    staging.log().Sync();
  });
} catch (const CorruptData& error) {
  throw ReplayError(error.what());
} catch (const LimitExceeded& error) {
  throw ReplayError(error.what());
}

// Returns where the stream starts.
UpstreamRow Synchronise(Upstream& upstream) {
  UpstreamRow position = upstream.store().ReadUpstream();
  const Value reply = position.id.empty()
                          ? upstream.link().Call({"PSYNC", "?", "-1"})
                          : upstream.link().Call({"PSYNC", position.id, std::to_string(position.offset + 1)});
  const std::vector<std::string> words = SplitWords(reply.text).value_or(std::vector<std::string>());
  if (words.size() == 3 && words[0] == "FULLRESYNC" && ParseUint64(words[2])) {
    position = {.id = words[1], .offset = ParseUint64(words[2]).value_or(0)};
    LoadFullSync(upstream, position);
  } else if (words.empty() || words[0] != "CONTINUE" || position.id.empty()) {
    ThrowRefusal(reply);
  } else if (words.size() > 1) {
    position.id = words[1];  // It has been promoted, or restarted.
  }
  return position;
}

bool AsksForAcknowledgement(Request request) {
  return request.size() > 1 && EqualsIgnoringCase(request[0], "REPLCONF") && EqualsIgnoringCase(request[1], "GETACK");
}

}  // namespace

void FollowRedis(Upstream& upstream) {
  UpstreamRow position = Synchronise(upstream);
  const uint64_t start = position.offset;
  const auto show_position = [&](LinkStatus& status) {
    status.redis_id = position.id;
    status.redis_offset = position.offset;
  };
  upstream.Assume(Role::kRedisReplica);
  upstream.client().session = Session{.db = position.db};
  upstream.UpdateStatus(show_position);
  upstream.StartStreaming(start, /*eagerly=*/false);

  Replayer replayer(upstream.runtime(), upstream.client(), [&](Transaction& txn, const Session& session) {
    upstream.ThrowIfStopped();
    position.offset = start + upstream.received_bytes();
    position.db = session.db;
    txn.NoteUpstream(position);
  });
  while (true) {
    const Request request = upstream.Receive();
    replayer.Feed(request);
    upstream.NoteApplied(position.offset, upstream.client().last_group);
    upstream.UpdateStatus(show_position);
    if (AsksForAcknowledgement(request)) upstream.AcknowledgeNow();
  }
}

}  // namespace scoria
