#include "storage/maintenance/repair.h"

#include <filesystem>

#include "base/errors.h"
#include "storage/log/backlog.h"
#include "storage/rocks/disk.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxListedKeys = 100;

bool OpensAsItIs(const std::string& path) try {
  const Disk disk({.path = path});
  return true;
} catch (const LogDamaged&) {
  return false;
}

// Table files never change, so the two can share them.
void Clone(const fs::path& from, const fs::path& to) {
  for (const fs::path& file : fs::directory_iterator(from)) {
    if (Backlog::IsFileOfOurs(file.filename().string())) continue;
    fs::copy(file, to / file.filename(),
             file.extension() == ".sst" ? fs::copy_options::create_hard_links : fs::copy_options::none);
  }
}

GroupId LastGroup(const Disk& disk) { return disk.Read<ProgressRow>(SystemRowKey(SystemTag::kProgress)).group; }

void NoteChangedKeys(DbIndex db, DiskCursor kept, DiskCursor seen, RepairLoss& loss) {
  while (kept.valid() || seen.valid()) {
    const bool in_kept = kept.valid() && (!seen.valid() || kept.key() <= seen.key());
    const bool in_seen = seen.valid() && (!kept.valid() || seen.key() <= kept.key());
    const bool changed = in_kept != in_seen || kept.value() != seen.value();
    if (changed && ++loss.changed_keys <= kMaxListedKeys) {
      loss.listed.push_back({db, std::string(KeyInMetadataRow(in_kept ? kept.key() : seen.key()))});
    }
    if (in_kept) kept.Next();
    if (in_seen) seen.Next();
  }
}

RepairLoss Compare(const Disk& kept, const Disk& seen) {
  RepairLoss loss{.last_kept = LastGroup(kept), .last_seen = LastGroup(seen)};
  const auto keyspaces = DatabasesRow::Decode(seen.Get(SystemRowKey(SystemTag::kDatabases)).value()).keyspaces;
  for (DbIndex db = 0; db < keyspaces.size(); ++db) {
    const RowRange keys = RowsStartingWith(RowPrefix(Family::kMetadata, keyspaces[db]));
    NoteChangedKeys(db, kept.Scan(keys), seen.Scan(keys), loss);
  }
  return loss;
}

}  // namespace

// Opening a store consumes its log, so what lies beyond the damage is read in a clone, and first.
std::optional<RepairLoss> RepairLog(const DataDirectory& directory) {
  const std::string rows = DataDirectory::RowsPath(directory.path());
  if (OpensAsItIs(rows)) return std::nullopt;
  const ScratchFolder clone(directory);
  Clone(rows, clone.path());
  const Disk seen({.path = clone.path(), .opening = Opening::kSkipDamage});
  const Disk kept({.path = rows, .opening = Opening::kRepair});
  return Compare(kept, seen);
}

}  // namespace scoria
