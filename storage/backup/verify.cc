#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "encoding/bytes.h"
#include "storage/backup/instant.h"
#include "storage/backup/jobs.h"
#include "storage/log/record.h"

namespace scoria {
namespace {

struct SharedFile {
  BackupFile file;
  std::set<BackupId> backups;
  std::string problem;
};

std::vector<SharedFile> FilesOfAllBackups(const Repository& repository, Findings& findings) {
  std::vector<SharedFile> files;
  std::map<std::string, size_t> places;
  findings.problems = repository.ForEachManifest([&](BackupId id, const BackupManifest& manifest) {
    for (const BackupFile& file : manifest.files) {
      const auto [place, is_new] = places.try_emplace(file.checksum, files.size());
      if (is_new) files.push_back({file});
      files[place->second].backups.insert(id);
    }
    return true;
  });
  return files;
}

void VerifyFiles(const Repository& repository, const Progress& progress, Findings& findings) {
  std::vector<SharedFile> files = FilesOfAllBackups(repository, findings);
  uint64_t bytes = 0;
  for (const SharedFile& shared : files) bytes += shared.file.size;
  ParallelStage stage(progress, "verifying backups", bytes);
  stage.Run(files.size(), repository.transfers_at_once(), [&](size_t i) {
    try {
      repository.ReadFile(files[i].file, [&](std::string_view piece) { stage.Advance(piece.size()); });
    } catch (const CorruptData& error) {
      files[i].problem = error.what();
    }
  });
  for (const SharedFile& shared : files) {
    if (shared.problem.empty()) continue;
    findings.problems.push_back(fmt::format("backup {}: {}", fmt::join(shared.backups, ", "), shared.problem));
    findings.damaged_files.insert(repository.NameOf(shared.file));
  }
}

void MarkDamage(Repository& repository, Findings& findings) try {
  const std::set<std::string> marked = repository.Damaged();
  for (const std::string& name : findings.damaged_files) repository.MarkDamaged(name);
  std::vector<std::string> mended;
  std::ranges::set_difference(marked, findings.damaged_files, std::back_inserter(mended));
  repository.Unmark(mended);
} catch (const std::runtime_error& error) {
  findings.remarks.push_back(fmt::format("cannot tell the next backup what to replace: {}", error.what()));
}

void VerifyArchive(const Repository& repository, const Progress& progress, Findings& findings) {
  const std::vector<Segment> segments = repository.Segments();
  std::vector<std::string> problems(segments.size());
  ParallelStage stage(progress, "verifying the archive", segments.size());
  stage.Run(segments.size(), repository.transfers_at_once(), [&](size_t i) {
    try {
      OutlineSegment(repository, segments[i]);
    } catch (const CorruptData& error) {
      problems[i] = fmt::format("the archive at {}: {}", FormatInstant(segments[i].first_us), error.what());
    }
    stage.Advance(1);
  });
  std::erase(problems, "");
  findings.problems.insert(findings.problems.end(), problems.begin(), problems.end());
  for (const Timeline::Gap& gap : Timeline::Of(repository).Gaps()) {
    (gap.is_recorded ? findings.remarks : findings.problems).push_back(gap.Describe());
  }
}

}  // namespace

std::vector<RecordOutline> OutlineSegment(const Repository& repository, const Segment& segment) try {
  const std::string records = repository.ReadSegment(segment);
  std::vector<RecordOutline> outlines;
  for (size_t at = 0; at < records.size(); at += outlines.back().bytes) {
    std::optional<RecordOutline> outline = RecordOutline::Of(segment.start + at, std::string_view(records).substr(at));
    if (!outline) throw CorruptData("it ends within a record");
    outlines.push_back(std::move(*outline));
  }
  return outlines;
} catch (const CorruptData&) {
  throw DamagedSegment(segment);
}

Findings Verify(Repository& repository, const Progress& progress) {
  Findings findings;
  VerifyFiles(repository, progress, findings);
  MarkDamage(repository, findings);
  VerifyArchive(repository, progress, findings);
  return findings;
}

}  // namespace scoria
