#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "storage/backup/instant.h"
#include "storage/backup/jobs.h"
#include "storage/log/audit.h"
#include "storage/log/record.h"
#include "tools/admin/commands.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

std::string ShortEra(const std::string& era) { return era.substr(0, 8); }

std::runtime_error Unrestorable(const Timeline& timeline, int64_t until_us, std::string_view era) {
  std::optional<int64_t> before_us;
  std::optional<int64_t> after_us;
  for (const Timeline::Range& range : timeline.Ranges()) {
    if (!range.era.starts_with(era)) continue;
    if (range.until_us < until_us) before_us = std::max(before_us.value_or(0), range.until_us);
    if (range.from_us > until_us && !after_us) after_us = range.from_us;
  }
  if (!before_us && !after_us) return std::runtime_error("the repository has no such backup or era to restore from");
  std::vector<std::string> nearest;
  if (before_us) nearest.push_back(FormatInstant(*before_us) + " before it");
  if (after_us) nearest.push_back(FormatInstant(*after_us) + " after it");
  return std::runtime_error(fmt::format("{} cannot be restored. The nearest that can: {}", FormatInstant(until_us),
                                        fmt::join(nearest, ", and ")));
}

RestorePlan PlanFor(const Repository& repository, const AdminOptions& options) {
  if (!options.until_us) {
    const BackupId id = options.id ? *options.id : NewestBackup(repository);
    if (!repository.Segments().empty())
      PrintLine("This leaves out the archive. For the latest writes, give --until latest.");
    return {.base = {id, repository.Manifest(id).time_ms * 1000}};
  }
  const Timeline timeline = Timeline::Of(repository, options.id);
  std::optional<RestorePlan> plan = timeline.Plan(*options.until_us, options.era);
  if (!plan) throw Unrestorable(timeline, *options.until_us, options.era);
  PrintLine(fmt::format("Restoring what was committed by {}.", FormatInstant(plan->reached_us)));
  for (const std::string& rival : plan->rival_eras) {
    PrintError(
        fmt::format("two servers were archiving then. This follows the later, in era {}; for the other, give --era {}",
                    ShortEra(plan->era), ShortEra(rival)));
  }
  for (const Timeline::Gap& gap : timeline.Gaps()) {
    if (*options.until_us == kLatest && gap.before_us > plan->reached_us) PrintError(gap.Describe());
  }
  return std::move(*plan);
}

// In order of time. Segments may overlap, and so hold one twice.
std::set<std::pair<int64_t, std::string>> FlushesIn(const Repository& repository) {
  std::set<std::pair<int64_t, std::string>> flushes;
  for (const Segment& segment : repository.Segments()) {
    if (!segment.has_flushes) continue;
    for (const RecordOutline& record : OutlineSegment(repository, segment)) {
      for (const Effect& audit : record.audits) flushes.emplace(record.time_us, DescribeAudit(audit));
    }
  }
  return flushes;
}

}  // namespace

ExitCode RestoreBackup(const AdminOptions& options) {
  const Repository repository = OpenForReading(options);
  const RestorePlan plan = PlanFor(repository, options);
  Restore(repository, plan, options.directory, ShowProgress);
  PrintLine(fmt::format("Restored backup {}, of {},{} into {}.", plan.base.id,
                        FormatInstant(plan.base.time_us / 1'000'000 * 1'000'000),
                        plan.steps.empty() ? "" : " and the records after it,", Quote(options.directory)));
  return ExitCode::kDone;
}

ExitCode ShowHistory(const AdminOptions& options) {
  const Repository repository(options.repository, Repository::Access::kLook);
  const Timeline timeline = Timeline::Of(repository);
  for (const Timeline::Range& range : timeline.Ranges()) {
    const std::string from = FormatInstant(range.from_us);
    PrintLine(range.from_us == range.until_us ? "restorable at " + from
                                              : fmt::format("restorable from {} to {} (era {})", from,
                                                            FormatInstant(range.until_us), ShortEra(range.era)));
  }
  if (timeline.Ranges().empty()) PrintLine("nothing is restorable yet");
  for (const Timeline::Gap& gap : timeline.Gaps()) PrintLine(gap.Describe());
  for (const auto& [time_us, words] : FlushesIn(repository)) {
    PrintLine(fmt::format("{} {}; to undo it: --until {}", FormatInstant(time_us), words, FormatInstant(time_us - 1)));
  }
  return ExitCode::kDone;
}

}  // namespace scoria
