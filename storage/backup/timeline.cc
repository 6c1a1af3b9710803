#include "storage/backup/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "storage/backup/instant.h"

namespace scoria {
namespace {

// A deposed primary may archive for a moment after its successor has stopped, and their clocks may differ.
constexpr int64_t kSameMomentUs = 60'000'000;

}  // namespace

std::string Timeline::Gap::Describe() const {
  return fmt::format("the archive has a gap {}{}: {}",
                     after_us == 0 ? "before " : "from " + FormatInstant(after_us) + " to ", FormatInstant(before_us),
                     is_recorded ? "the server could not send those records" : "segments are missing");
}

bool Timeline::Run::Contains(const HistoryPosition& position) const {
  return !era.empty() && position.era == era && origin.offset <= position.offset && position.offset <= end;
}

Timeline::Timeline(std::vector<BackupPoint> backups, std::vector<Segment> segments) : backups_(std::move(backups)) {
  std::ranges::sort(segments, {}, [](const Segment& s) { return std::tie(s.era, s.start, s.end, s.until_us); });
  for (Segment& segment : segments) AddSegment(std::move(segment));

  // A backup that claims a later time than the next one was made by a clock that was ahead.
  std::ranges::sort(backups_, std::greater(), &BackupPoint::id);
  for (int64_t next_us = kLatest; BackupPoint & backup : backups_) {
    next_us = backup.time_us = std::min(backup.time_us, next_us);
    AddBackup(backup);
  }
  std::reverse(runs_.begin(), runs_.end());  // So that the newest of backups with one time ends up last.
  std::ranges::stable_sort(runs_, {}, &Run::began_us);

  // Where one run takes up exactly what another left, nothing happened in between.
  for (Run& run : runs_) {
    const auto heir = std::ranges::find_if(runs_, [&](const Run& other) {
      return other.era != run.era && other.origin == HistoryPosition{run.era, run.end} && other.began_us > run.began_us;
    });
    if (heir != runs_.end()) run.until_us = heir->began_us - 1;
  }
}

Timeline Timeline::Of(const Repository& repository, std::optional<BackupId> only) {
  std::vector<BackupPoint> backups;
  repository.ForEachManifest([&](BackupId id, const BackupManifest& manifest) {
    if (id == only.value_or(id)) backups.push_back({id, manifest.time_ms * 1000, manifest.position});
    return true;
  });
  return {std::move(backups), repository.Segments()};
}

// Segments may overlap, since a new primary cannot know what the old one still had on its way.
void Timeline::AddSegment(Segment segment) {
  if (runs_.empty() || !runs_.back().Contains({segment.era, segment.start})) {
    runs_.push_back({.origin = segment.origin(),
                     .era = segment.era,
                     .end = segment.end,
                     .began_us = segment.first_us,
                     .follows_gap = segment.follows_gap});
  }
  Run& run = runs_.back();
  if (segment.end < run.end) return;
  if (!run.segments.empty() && run.segments.back().bytes() == 0) run.segments.pop_back();
  run.end = segment.end;
  run.until_us = segment.until_us;
  run.segments.push_back(std::move(segment));
}

void Timeline::AddBackup(const BackupPoint& backup) {
  const auto run = std::ranges::find_if(runs_, [&](const Run& some) { return some.Contains(backup.position); });
  if (run == runs_.end()) {
    const HistoryPosition& at = backup.position;
    runs_.push_back({at, at.era, at.offset, backup.time_us, backup.time_us, {}, {backup}});
    return;
  }
  run->backups.push_back(backup);
  run->began_us = std::min(run->began_us, backup.time_us);
}

const Timeline::Run* Timeline::ParentOf(const Run& run) const {
  const auto is_parent = [&](const Run& other) {
    return other.era != run.era && other.Contains(run.origin) &&
           (other.segments.empty() || other.origin.offset < run.origin.offset || other.origin.era == other.era);
  };
  const auto parent = std::ranges::find_if(runs_, is_parent);
  return parent == runs_.end() ? nullptr : &*parent;
}

std::optional<int64_t> Timeline::RestorableFrom(const Run& run) const {
  for (const Run* child = &run; const Run* const parent = ParentOf(*child); child = parent) {
    const auto precedes_fork = [&](const BackupPoint& backup) {
      return backup.position.offset <= child->origin.offset;
    };
    if (std::ranges::any_of(parent->backups, precedes_fork)) return run.began_us;
  }
  if (run.backups.empty()) return std::nullopt;
  return run.backups.back().time_us;
}

// From the newest backup that will do, up to the offset `end` of the run.
std::optional<RestorePlan> Timeline::PathTo(const Run& run, uint64_t end, int64_t until_us) const {
  const auto base = std::ranges::find_if(run.backups, [&](const BackupPoint& backup) {
    return backup.position.offset <= end && backup.time_us <= until_us;
  });
  std::optional<RestorePlan> plan;
  if (base != run.backups.end()) plan = RestorePlan{.base = *base};
  else if (const Run* const parent = ParentOf(run)) plan = PathTo(*parent, run.origin.offset, kLatest);
  if (!plan) return plan;

  uint64_t offset = base != run.backups.end() ? base->position.offset : run.origin.offset;
  for (const Segment& segment : run.segments) {
    if (offset == end) break;
    if (segment.end <= offset) continue;
    plan->steps.push_back({segment, offset, std::min(segment.end, end)});
    offset = plan->steps.back().end;
  }
  return plan;
}

// It looks for the last segment that began in time, rather than the first that did not, since a clock may have been
// ahead for a while.
std::optional<RestorePlan> Timeline::PlanIn(const Run& run, int64_t until_us) const {
  uint64_t end = run.origin.offset;
  for (const Segment& segment : run.segments) {
    if (segment.first_us <= until_us) end = segment.end;
  }
  for (const BackupPoint& backup : run.backups) {
    if (backup.time_us <= until_us) end = std::max(end, backup.position.offset);
  }
  std::optional<RestorePlan> plan = PathTo(run, end, until_us);
  if (!plan) return plan;
  // Only its name says that an idle server had no more to send, so that name is to be authenticated too.
  if (!run.segments.empty() && run.segments.back().bytes() == 0 && end == run.end) plan->witness = run.segments.back();
  plan->until_us = until_us;
  plan->reached_us = until_us != kLatest ? until_us : std::max(run.until_us, plan->base.time_us);
  plan->era = run.era;
  return plan;
}

std::optional<RestorePlan> Timeline::Plan(int64_t until_us, std::string_view era) const {
  std::vector<const Run*> candidates;
  int64_t newest_us = 0;
  for (const Run& run : runs_) {
    const std::optional<int64_t> from_us = RestorableFrom(run);
    if (!from_us || *from_us > until_us || !run.era.starts_with(era)) continue;
    candidates.push_back(&run);
    newest_us = std::max(newest_us, run.until_us);
  }
  const int64_t needed_us = until_us == kLatest ? newest_us - kSameMomentUs : until_us;
  const auto chosen =
      std::find_if(candidates.rbegin(), candidates.rend(), [&](const Run* run) { return run->until_us >= needed_us; });
  if (chosen == candidates.rend()) return std::nullopt;

  std::optional<RestorePlan> plan = PlanIn(**chosen, until_us);
  for (const Run* const run : candidates) {
    const bool overlaps = run->until_us >= std::max(needed_us, (*chosen)->began_us) && !run->segments.empty();
    if (plan && overlaps && run->era != plan->era) plan->rival_eras.push_back(run->era);
  }
  return plan;
}

std::vector<RestorePlan> Timeline::PlansSince(int64_t since_us) const {
  std::vector<RestorePlan> plans;
  for (const Run& run : runs_) {
    const std::optional<int64_t> from_us = RestorableFrom(run);
    if (!from_us || run.until_us < since_us) continue;
    if (auto plan = PathTo(run, run.end, std::max(*from_us, since_us))) plans.push_back(std::move(*plan));
  }
  return plans;
}

std::vector<Timeline::Range> Timeline::Ranges() const {
  std::vector<Range> ranges;
  for (const Run& run : runs_) {
    const std::optional<int64_t> from_us = RestorableFrom(run);
    if (from_us && *from_us <= run.until_us) ranges.push_back({*from_us, run.until_us, run.era});
  }
  std::ranges::stable_sort(ranges, {}, &Range::from_us);
  return ranges;
}

// Pruning leaves the oldest run without a parent too, but with a backup in its first segment.
std::vector<Timeline::Gap> Timeline::Gaps() const {
  std::vector<Gap> gaps;
  int64_t after_us = 0;
  bool is_first = true;
  for (const Run& run : runs_) {
    if (!run.segments.empty()) {
      const Segment& first = run.segments.front();
      const bool starts_with_backup = !run.backups.empty() && run.backups.back().position.offset <= first.end;
      const bool is_beginning = std::exchange(is_first, false) && (run.follows_gap || starts_with_backup);
      if (!is_beginning && (run.follows_gap || !ParentOf(run)))
        gaps.push_back({after_us, run.began_us, run.follows_gap});
    }
    after_us = std::max(after_us, run.until_us);
  }
  return gaps;
}

std::optional<Timeline::Reach> Timeline::ReachOf(const std::string& era, uint64_t limit) const {
  std::optional<Reach> reach;
  for (const Run& run : runs_) {
    if (run.era != era || run.segments.empty() || run.origin.offset > limit) continue;
    const uint64_t offset = std::min(run.end, limit);
    if (reach && offset <= reach->offset) continue;
    reach = {offset, PathTo(run, offset, kLatest) ? std::nullopt : std::optional(run.origin.offset)};
  }
  return reach;
}

}  // namespace scoria
