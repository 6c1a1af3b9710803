#include <algorithm>

#include "base/errors.h"
#include "storage/backup/jobs.h"

namespace scoria {
namespace {

constexpr int64_t kHourUs = 3'600'000'000;

// The archive says for how long it is to be kept, so that whoever prunes keeps the same, whatever its own settings.
int64_t StartOfWindow(const std::vector<Segment>& segments, int64_t now_us) {
  if (segments.empty()) return kLatest;
  const auto recency = [&](const Segment& segment) {
    return segment.until_us > now_us + kHourUs ? 0 : segment.until_us;
  };
  return now_us - std::ranges::max(segments, {}, recency).hours * kHourUs;
}

// Newest first.
std::vector<BackupPoint> WholeBackups(const Repository& repository, const Repository::StoredFiles& stored,
                                      const std::set<std::string>& damaged) {
  const auto is_whole = [&](const BackupFile& file) {
    const auto copy = stored.find(repository.NameOf(file));
    return copy != stored.end() && copy->second.size == file.size && !damaged.contains(copy->first);
  };
  std::vector<BackupPoint> backups;
  repository.ForEachManifest([&](BackupId id, const BackupManifest& manifest) {
    if (std::ranges::all_of(manifest.files, is_whole))
      backups.push_back({id, manifest.time_ms * 1000, manifest.position});
    return true;
  });
  return backups;
}

void RemoveUnusedFiles(Repository& repository, Repository::StoredFiles unused) {
  // This throws at a manifest that does not read, since nobody knows which files it needs, or that it never will.
  for (const BackupId id : repository.Ids()) {
    for (const BackupFile& file : repository.Manifest(id).files) unused.erase(repository.NameOf(file));
  }
  std::vector<std::string> names;
  for (const auto& [name, entry] : unused) names.push_back(name);
  repository.RemoveFiles(names);
  const std::set<std::string> marked = repository.Damaged();
  std::erase_if(names, [&](const std::string& name) { return !marked.contains(name); });
  repository.Unmark(names);
}

}  // namespace

// Manifests go first, so that no crash can leave one whose files have gone.
void Prune(Repository& repository, uint64_t keep, int64_t now_us, std::set<std::string> damaged) {
  const ObjectStore::Lock lock = repository.TryLockForPruning();
  if (!lock) throw StorageError("a restore or a verification is reading the repository");
  damaged.merge(repository.Damaged());
  Repository::StoredFiles stored = repository.Files();
  std::vector<Segment> segments = repository.Segments();
  const int64_t since_us = StartOfWindow(segments, now_us);
  const Timeline timeline(WholeBackups(repository, stored, damaged), segments);

  BackupId oldest_kept = keep == 0 || timeline.backups().size() < keep ? 0 : timeline.backups()[keep - 1].id;
  std::set<std::string> needed_segments;
  for (const RestorePlan& plan : timeline.PlansSince(since_us)) {
    oldest_kept = std::min(oldest_kept, plan.base.id);
    for (const RestorePlan::Step& step : plan.steps) needed_segments.insert(step.segment.Name());
  }

  std::vector<BackupId> ids = repository.Ids();
  std::erase_if(ids, [&](BackupId id) { return id >= oldest_kept; });
  repository.RemoveBackups(ids);
  std::erase_if(segments, [&](const Segment& segment) {
    return segment.until_us >= since_us || needed_segments.contains(segment.Name());
  });
  std::ranges::sort(segments, {}, &Segment::first_us);
  repository.RemoveSegments(segments);
  RemoveUnusedFiles(repository, std::move(stored));
}

}  // namespace scoria
