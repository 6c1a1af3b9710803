#include "storage/backup/archiver.h"

#include <algorithm>

#include "base/errors.h"
#include "base/log.h"
#include "base/text.h"
#include "encoding/bytes.h"
#include "storage/backup/ownership.h"
#include "storage/backup/s3_store.h"
#include "storage/backup/timeline.h"
#include "storage/engine/store.h"
#include "storage/maintenance/checkpoints.h"

namespace scoria {
namespace {

constexpr uint64_t kSegmentBytes = kS3PartBytes - (64 << 10);  // One request, even when encrypted.
constexpr int64_t kStandbyUs = 60'000'000;                     // A mirror keeps from one to two times this.
constexpr int kAttempts = 3;                                   // Few, since the next round tries again.

// The era that the record at `offset` belongs to.
std::vector<HistoryRow::Era>::const_iterator EraAt(const HistoryRow& history, uint64_t offset) {
  return std::ranges::upper_bound(history.eras, offset, {}, &HistoryRow::Era::start) - 1;
}

// How far the archive has this store's own history.
std::optional<Timeline::Reach> ReachAlong(const HistoryRow& history, uint64_t end, const Timeline& timeline) {
  for (auto era = history.eras.rbegin(); era != history.eras.rend(); end = era++->start) {
    if (const auto reach = timeline.ReachOf(era->id, end)) return reach;
  }
  return std::nullopt;
}

}  // namespace

Archiver::Archiver(Store& store, Checkpoints& checkpoints)
    : store_(store), journal_(store.journal()), checkpoints_(checkpoints) {}

void Archiver::Subscribe(const BackupPolicy& policy) {
  const MutexLock lock(subscribing_);
  if (!policy.archives()) subscription_.reset();
  else if (!subscription_) subscription_.emplace(journal_);
}

void Archiver::Step(const BackupPolicy& policy) {
  const bool is_waiting = repository_ || status().state == State::kFailed;
  const bool has_a_segment = repository_ && journal_.end() >= kept_->offset() + kSegmentBytes;
  // The other half of the lag is for the sync, the upload, and the wait for this step.
  const bool is_due = SteadyUs() - acted_at_us_ >= (policy.archive_lag_s - 1) * 1'000'000 / 2;
  if (!is_waiting || has_a_segment || is_due) Send(policy);
}

void Archiver::Send(const BackupPolicy& policy) try {
  Subscribe(policy);
  if (!policy.archives()) {
    repository_.reset();
    kept_.reset();
    return SetState(State::kOff);
  }
  if (!kept_) KeepFrom(journal_.backlog().begin());
  if (store_.role() == Role::kMirror) return StandBy();
  acted_at_us_ = SteadyUs();
  if (status().state < State::kOk) SetState(State::kOk);
  const std::optional<Round> round = BeginRound();
  if (!round) return;
  // After a full sync, the store has another history.
  if (repository_ && !round->history.Extends(era_, kept_->offset(), round->end)) repository_.reset();
  if (!repository_) Connect(policy, *round);
  SendRound(policy, *round);
  if (status().state == State::kFailed) Log(LogLevel::kNotice, "The archive has caught up");
  SetState(State::kOk);
} catch (const std::exception& error) {
  repository_.reset();
  if (status().error != error.what()) {
    Log(LogLevel::kWarning, "Cannot send records to the archive in {}: {}", Quote(policy.directory), error.what());
  }
  SetState(State::kFailed, error.what());
}

void Archiver::StandBy() {
  repository_.reset();
  SetState(State::kStandby);
  if (SteadyUs() - acted_at_us_ < kStandbyUs) return;
  acted_at_us_ = SteadyUs();
  KeepFrom(std::min(std::exchange(standby_mark_, journal_.end()), journal_.end()));
}

// An era's start is settled only once its first group is written, so one that begins meanwhile spoils the round.
std::optional<Archiver::Round> Archiver::BeginRound() {
  const HistoryRow before = journal_.history();
  const int64_t time_us = store_.clock().NowUs() - 1;  // A group that closes from now on is later.
  store_.log().Sync();
  Round round{time_us, journal_.synced_end(), journal_.history()};
  const bool is_settled = !before.eras.empty() && !round.history.eras.empty() &&
                          before.eras.back().id == round.history.eras.back().id && store_.role() != Role::kMirror;
  return is_settled ? std::optional(std::move(round)) : std::nullopt;
}

void Archiver::Connect(const BackupPolicy& policy, const Round& round) {
  const TransferOptions transfer{.cancelled = [this] { return SteadyUs() > give_up_at_us_; }, .attempts = kAttempts};
  repository_.emplace(RepositoryOptions{policy.directory, policy.key_file, transfer}, Repository::Access::kAppend);
  RequireOwner(*repository_, checkpoints_.store_ids().All());
  heartbeat_.reset();
  const Timeline timeline = Timeline::Of(*repository_);
  const uint64_t begin = std::max(journal_.backlog().begin(), round.history.eras.front().start);

  const std::optional<Timeline::Reach> reach = ReachAlong(round.history, round.end, timeline);
  if (reach && reach->offset >= begin) {
    KeepFrom(reach->offset);
    follows_gap_ = false;
    const MutexLock lock(mutex_);
    status_.needs_backup_from = reach->needs_backup_from;
    return;
  }
  if (reach) NoteGap();
  for (const BackupPoint& backup : timeline.backups()) {
    const auto& [era, offset] = backup.position;
    if (offset >= begin && round.history.Extends(era, offset, round.end)) return SkipTo(offset, /*needs_backup=*/false);
  }
  // Where the backlog is overflowing, its oldest records would be gone before they could be sent.
  const bool is_overflowing = kept_->offset() < journal_.backlog().begin() || kept_->offset() > round.end;
  SkipTo(is_overflowing ? round.end : begin, /*needs_backup=*/true);
}

void Archiver::SkipTo(uint64_t offset, bool needs_backup) {
  KeepFrom(offset);
  follows_gap_ = true;
  heartbeat_.reset();  // It marks where the gap begins, and so it stays.
  const MutexLock lock(mutex_);
  status_.needs_backup_from = needs_backup ? std::optional(offset) : std::nullopt;
}

void Archiver::NoteGap() {
  Log(LogLevel::kWarning, "The archive has a gap, because the backlog no longer has the records that it lacks");
  const MutexLock lock(mutex_);
  ++status_.gaps;
}

void Archiver::SendRound(const BackupPolicy& policy, const Round& round) {
  const std::vector<HistoryRow::Era>& eras = round.history.eras;
  do {
    const uint64_t start = kept_->offset();
    const auto era = EraAt(round.history, start);
    Segment segment{
        .first_us = round.time_us, .hours = policy.archive_hours, .era = era->id, .start = start, .end = start};
    if (start == era->start && era != eras.begin()) segment.parent_era = (era - 1)->id;
    const std::optional<std::string> records =
        ReadRecords(segment, era + 1 == eras.end() ? round.end : (era + 1)->start);
    if (!records) {
      NoteGap();
      SkipTo(round.end, /*needs_backup=*/true);
      break;
    }
    if (!journal_.history().Extends(segment.era, segment.end, journal_.end())) return repository_.reset();
    if (segment.end == round.end) segment.until_us = std::max(segment.until_us, round.time_us);
    Upload(std::move(segment), *records);
  } while (kept_->offset() < round.end);
  era_ = eras.back().id;
}

// Takes whole records up to `limit` or a segment's worth, and notes them in `segment`. It also ends where the clock was
// set back, so that times within a segment never decrease. Returns nothing if the records are gone for good.
std::optional<std::string> Archiver::ReadRecords(Segment& segment, uint64_t limit) try {
  Backlog::Reader reader(journal_.backlog(), segment.start);
  std::string bytes;
  for (uint64_t wanted = kSegmentBytes; segment.bytes() == 0 && reader.offset() < limit; wanted *= 2) {
    bytes.resize(std::min(wanted, limit - segment.start));
    while (reader.offset() < segment.start + bytes.size()) {
      const std::span<char> room = std::span(bytes).subspan(reader.offset() - segment.start);
      if (reader.Read(room, std::chrono::milliseconds(0)).empty()) throw CorruptData("the backlog ends too soon");
    }
    while (const auto record = RecordOutline::Of(segment.end, std::string_view(bytes).substr(segment.bytes()))) {
      if (record->time_us < segment.until_us) break;
      if (segment.bytes() == 0) segment.first_us = record->time_us;
      segment.until_us = record->time_us;
      segment.end += record->bytes;
      segment.has_flushes |= !record->audits.empty();
    }
  }
  if (segment.end == segment.start && segment.start < limit) throw CorruptData("the backlog ends within a record");
  bytes.resize(segment.bytes());
  return bytes;
} catch (const BacklogGap&) {
  return std::nullopt;
} catch (const CorruptData&) {
  return std::nullopt;
}

// An empty segment says that nothing has happened, which makes the time since the last record restorable.
void Archiver::Upload(Segment segment, std::string_view records) {
  segment.follows_gap = follows_gap_;
  repository_->WriteSegment(segment, records);
  KeepFrom(segment.end);
  follows_gap_ &= records.empty();
  const std::optional<Segment> spent =
      std::exchange(heartbeat_, records.empty() ? std::optional(segment) : std::nullopt);
  if (spent && spent->Name() != segment.Name()) repository_->RemoveSegments({{*spent}});
  const MutexLock lock(mutex_);
  status_.until_us = segment.until_us;
}

void Archiver::KeepFrom(uint64_t offset) {
  kept_ = std::make_unique<Backlog::Reader>(journal_.backlog(), offset, Backlog::Claim::kArchive);
  const MutexLock lock(mutex_);
  sent_offset_ = offset;
}

void Archiver::SetState(State state, std::string error) {
  const MutexLock lock(mutex_);
  if (status_.state < State::kOk) took_over_us_ = store_.clock().NowUs();
  if (state < State::kOk) status_.needs_backup_from.reset();
  status_.state = state;
  status_.error = std::move(error);
}

void Archiver::GiveUpAfter(std::chrono::milliseconds time) {
  give_up_at_us_ = SteadyUs() + std::chrono::microseconds(time).count();
}

Archiver::Status Archiver::status() const {
  const MutexLock lock(mutex_);
  Status status = status_;
  if (status.state < State::kOk) return status;
  status.lag_us = std::max<int64_t>(store_.clock().NowUs() - std::max(status.until_us, took_over_us_), 0);
  status.pending_bytes = std::max(journal_.end(), sent_offset_) - sent_offset_;
  return status;
}

}  // namespace scoria
