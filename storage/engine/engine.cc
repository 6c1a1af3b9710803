#include "storage/engine/engine.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace scoria {
namespace {

constexpr size_t kObjectMarks = 1 << 15;

ProgressRow ProgressOn(const Disk& disk) { return disk.Read<ProgressRow>(SystemRowKey(SystemTag::kProgress)); }

}  // namespace

bool BelongsInHotTier(const Row& row) {
  const Family family = FamilyOf(row.key());
  return family == Family::kMetadata || HoldsObjects(family) || IsSystemRow(row.key(), SystemTag::kLibraries);
}

Engine::Engine(const DiskOptions& options, DbIndex databases, const Clock& clock, LogFailureHandler on_log_failure)
    : disk(options),
      catalog(databases),
      committer(disk, ProgressOn(disk).group, *this, std::move(on_log_failure)),
      journal(options.path, committer, clock),
      commands(options.path, committer),
      hot_tier(0, committer.applied()),
      object_marks_(kObjectMarks) {
  Load();
}

void Engine::Load() {
  catalog.Load(disk);
  ProgressRow progress = ProgressOn(disk);
  journal.Open(progress, disk.Read<HistoryRow>(SystemRowKey(SystemTag::kHistory)));
  commands.Open(progress.command_offset);
  if (progress.group == committer.logged()) return;

  // These rows came from another store, and our groups go on from our own number. Recovery takes a jump in the numbers
  // for a hole in the log, so the jump must be in the tables before any group follows it.
  progress.group = committer.logged();  // Which may be past committed(): a group that only syncs has a number too.
  const Row renumbered(SystemRowKey(SystemTag::kProgress), progress.Encode());
  disk.NoteSynced(0);
  disk.Write({{&renumbered}}, /*sync=*/false);
  disk.FlushMemtables();
}

GroupId Engine::Commit(std::span<Row> rows, uint32_t now_s, const CatalogChange& change, const LockSet& locks,
                       std::span<const Effect> effects, const CommandNotes& notes,
                       std::span<const std::string> moving_keys) {
  return CommitAndPublish(rows, now_s, [&](GroupId open) {
    catalog.Apply(change, open);
    if (!moving_keys.empty()) slot_watch.Note(moving_keys, rows);
    return journal.Note(locks, effects) + commands.Note(notes);
  });
}

GroupId Engine::Commit(const Records& records, std::span<Row> rows, uint32_t now_s) {
  return CommitAndPublish(rows, now_s, [&](GroupId open) {
    catalog.Absorb(rows, records.next_id, open);
    return journal.Copy(records);
  });
}

GroupId Engine::CommitUnseen(std::span<Row> rows, uint32_t now_s) {
  return CommitAndPublish(
      rows, now_s, [](GroupId) { return 0; }, HotTier::IfAbsent::kSkip);
}

// A row that was edited has just been read, so the hot tier has the version that it replaces.
GroupId Engine::CommitAndPublish(std::span<Row> rows, uint32_t now_s, absl::FunctionRef<size_t(GroupId)> alongside,
                                 HotTier::IfAbsent if_absent) {
  absl::InlinedVector<Row, 8> replaced;
  for (const Row& row : rows) {
    if (!MayBeSpliced(row)) continue;
    std::optional<HotTier::Found> found = hot_tier.Find(row.hashed_key(), /*now_s=*/0);
    if (found && found->row.exists()) replaced.push_back(std::move(found->row));
  }
  const GroupId group = committer.Commit(rows, alongside, replaced);
  Publish(rows, group, now_s, if_absent);
  return group;
}

uint64_t Engine::Fetch(std::vector<std::string> row_keys) try {
  std::erase_if(row_keys, [this](const std::string& row_key) { return IsHot(row_key); });
  std::ranges::sort(row_keys);  // Neighbours share index blocks.
  row_keys.erase(std::unique(row_keys.begin(), row_keys.end()), row_keys.end());
  const GroupId applied = committer.applied();
  const uint64_t file_reads = Disk::FileReadsOfThisThread();
  disk.GetMany(row_keys, [&](Row row) { hot_tier.Offer(std::move(row), applied); });
  return std::min<uint64_t>(Disk::FileReadsOfThisThread() - file_reads, row_keys.size());
} catch (const Superseded&) {
  return 0;
}

void Engine::Publish(std::span<Row> rows, GroupId group, uint32_t now_s, HotTier::IfAbsent if_absent) {
  for (Row& row : rows) {
    if (HoldsObjects(FamilyOf(row.key()))) {
      std::atomic<GroupId>& mark = object_marks_[IdInPrefix(row.key()) % kObjectMarks];
      for (GroupId seen = mark; seen < group && !mark.compare_exchange_weak(seen, group);) continue;
    }
    if (BelongsInHotTier(row)) hot_tier.Insert(std::move(row), now_s, if_absent);
  }
}

void Engine::DiscardUnfinished(ObjectId object) {
  committer.Commit({{Row::Absent(SystemRowKey(SystemTag::kBuilding, object)),
                     Row(SystemRowKey(SystemTag::kDeadObject, object), {})}});
}

void Engine::NoteExpiry(int64_t time_ms) {
  for (int64_t seen = earliest_expiry_ms_; time_ms < seen && !earliest_expiry_ms_.compare_exchange_weak(seen, time_ms);)
    continue;
}

void Engine::OnClose(std::vector<Row>& rows) {
  catalog.Save(rows);
  journal.CloseGroup(rows);
  commands.CloseGroup();
}

Row Engine::ProgressAfter(GroupId group, Committer::Rows rows) {
  ProgressRow progress{.group = group, .next_id = catalog.next_id(), .command_offset = commands.Append()};
  journal.Append(rows, progress);
  return {SystemRowKey(SystemTag::kProgress), progress.Encode()};
}

void Engine::OnLogged(bool synced) {
  journal.Publish(synced);
  commands.Publish();
  catalog.MarkLogged();
}

void Engine::OnApplied(Committer::Rows rows) {
  for (const Row* row : rows) {
    if (FamilyOf(row->key()) != Family::kSystem) break;
    if (IsSystemRow(row->key(), SystemTag::kDeadObject) || IsSystemRow(row->key(), SystemTag::kDeadKeyspace)) ++deaths_;
  }
  const auto first = std::ranges::find_if(
      rows, [](const Row* row) { return FamilyOf(row->key()) == Family::kExpiry && row->exists(); });
  if (first != rows.end()) NoteExpiry(DecodeExpiryRowKey((*first)->key()).time_ms);
}

}  // namespace scoria
