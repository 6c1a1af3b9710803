#include "storage/backup/repository.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/checksum.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/random.h"
#include "base/text.h"
#include "storage/backup/folder_store.h"
#include "storage/backup/s3_store.h"

namespace scoria {
namespace {

using namespace std::chrono_literals;

constexpr const char* kBackups = "backups";
constexpr const char* kFiles = "files";
constexpr const char* kDamaged = "damaged";
constexpr const char* kArchive = "archive";
constexpr const char* kKeyMarker = "encrypted";

constexpr int kTriesToWrite = 3;  // Two that ask at the same moment may both give way.
constexpr int kTriesToRead = 600;

std::string PathOf(const char* folder, const auto& name) { return fmt::format("{}/{}", folder, name); }

std::unique_ptr<ObjectStore> OpenStore(const RepositoryOptions& options, bool create) {
  if (const auto s3 = ParseS3Location(options.location)) return OpenS3Store(*s3, options.transfer);
  return OpenFolderStore(options.location, create, options.transfer);
}

}  // namespace

CorruptData DamagedSegment(const Segment& segment) {
  return CorruptData{Quote(PathOf(kArchive, segment.Name())) + " has changed, or is missing"};
}

Repository::Repository(const RepositoryOptions& options, Access access)
    : options_(options),
      key_(options.key_file.empty() ? std::nullopt : std::optional(BackupKey::Load(options.key_file))),
      store_(OpenStore(options, /*create=*/access >= Access::kAppend)) {
  Lock(access);
  CheckKey(access);
  if (key_) store_ = key_->Wrap(std::move(store_));
}

void Repository::Lock(Access access) {
  if (access != Access::kRead && access != Access::kWrite) return;
  const bool writes = access == Access::kWrite;
  for (int tries = writes ? kTriesToWrite : kTriesToRead;;) {
    lock_ = store_->TryLock(writes ? ObjectStore::LockKind::kWrite : ObjectStore::LockKind::kRead);
    if (lock_) return;
    if (--tries == 0)
      throw StorageError(fmt::format("the repository {} is in use by another process", Quote(location())));
    Pacer(options_.transfer).Pause((writes ? 1ms : 5ms) * RandomBelow(200));
  }
}

void Repository::CheckKey(Access access) {
  const auto refusal = [&](std::string_view fault) {
    return StorageError(fmt::format("the repository {} {}", Quote(location()), fault));
  };
  const auto marker_for = [](const std::string& id) { return id + Checksum::Of(id); };
  const std::optional<std::string> marker = ReadWhole(kKeyMarker);
  const std::string id = marker ? marker->substr(0, marker->size() - Checksum::kDigits) : "";
  if (marker && *marker != marker_for(id)) {
    throw CorruptData(fmt::format("{} has changed: remove it, and the next backup writes it again",
                                  Quote(location() + '/' + kKeyMarker)));
  }

  // Without a marker the newest manifest tells, so that losing the marker neither loses the backups nor bares the next.
  const std::vector<BackupId> ids = marker ? std::vector<BackupId>() : Ids();
  const std::string newest = ids.empty() ? "" : ReadWhole(PathOf(kBackups, ids.back())).value_or("");
  const bool is_encrypted = marker || newest.starts_with(kEncryptedMagic);
  if (is_encrypted && !key_) throw refusal("is encrypted: give its key with --key-file or backup-key-file");
  if (!key_) return;
  if (!is_encrypted && !ids.empty()) throw refusal("is not encrypted: leave out the key, or start another repository");
  if (marker && id != key_->id()) {
    throw refusal(fmt::format("is encrypted with the key {}, but {} holds the wrong key, {}", Quote(id),
                              Quote(options_.key_file), Quote(key_->id())));
  }
  if (marker || access < Access::kAppend) return;
  if (is_encrypted)
    std::ignore = key_->Wrap(OpenStore(options_, false))->Read(PathOf(kBackups, ids.back()), [](auto) {});
  WriteWhole(kKeyMarker, marker_for(key_->id()));
}

std::optional<std::string> Repository::ReadWhole(const std::string& name) const {
  std::string bytes;
  if (!store_->Read(name, [&](std::string_view piece) { bytes += piece; })) return std::nullopt;
  return bytes;
}

void Repository::WriteWhole(const std::string& name, std::string_view bytes) {
  store_->Write(name, [&](PieceVisitor write) { write(bytes); });
}

std::vector<BackupId> Repository::Ids() const {
  std::vector<BackupId> ids;
  for (const ObjectStore::Entry& entry : store_->List(kBackups)) {
    if (const auto id = ParseInt64(entry.name); id > 0) ids.push_back(*id);
  }
  std::ranges::sort(ids);
  return ids;
}

BackupManifest Repository::Manifest(BackupId id) const try {
  const std::optional<std::string> stored = ReadWhole(PathOf(kBackups, id));
  if (!stored) throw StorageError(fmt::format("{} has no backup {}", Quote(location()), id));
  return BackupManifest::Decode(*stored);
} catch (const CorruptData& error) {
  throw CorruptData(fmt::format("backup {}: {}", id, error.what()));
}

std::vector<std::string> Repository::ForEachManifest(absl::FunctionRef<bool(BackupId, BackupManifest)> visit) const {
  std::vector<std::string> problems;
  for (std::vector<BackupId> ids = Ids(); !ids.empty(); ids.pop_back()) {
    BackupManifest manifest;
    try {
      manifest = Manifest(ids.back());
    } catch (const CorruptData& error) {
      problems.emplace_back(error.what());
      continue;
    }
    if (!visit(ids.back(), std::move(manifest))) break;
  }
  return problems;
}

BackupId Repository::Publish(const BackupManifest& manifest) {
  const std::vector<BackupId> ids = Ids();
  const BackupId id = ids.empty() ? 1 : ids.back() + 1;
  WriteWhole(PathOf(kBackups, id), manifest.Encode());
  return id;
}

void Repository::RemoveBackups(std::span<const BackupId> ids) {
  std::vector<std::string> names;
  for (const BackupId id : ids) names.push_back(std::to_string(id));
  store_->Remove(kBackups, names);
}

std::string Repository::ObjectOf(const BackupFile& file) const { return PathOf(kFiles, NameOf(file)); }

std::string Repository::NameOf(const BackupFile& file) const {
  return key_ ? key_->Conceal(file.checksum) : file.checksum;
}

// Whatever else someone has put there is not ours to list, and so is never removed.
Repository::StoredFiles Repository::Files() const {
  StoredFiles files;
  for (const ObjectStore::Entry& entry : store_->List(kFiles)) {
    if (Checksum::IsWellFormed(entry.name)) files.emplace(entry.name, entry);
  }
  return files;
}

void Repository::ReadFile(const BackupFile& file, PieceVisitor visit) const {
  const std::string name = ObjectOf(file);
  Checksum checksum;
  const bool exists = store_->Read(name, [&](std::string_view piece) {
    checksum.Add(piece);
    visit(piece);
  });
  if (!exists) throw CorruptData(Quote(name) + " is missing");
  if (checksum.Hex() != file.checksum) throw CorruptData(Quote(name) + " has changed");
}

void Repository::WriteFile(const BackupFile& file, const std::string& path, PieceVisitor also) {
  store_->Write(ObjectOf(file), [&](PieceVisitor write) {
    Checksum checksum;
    ForEachPiece(path, [&](std::string_view piece) {
      checksum.Add(piece);
      write(piece);
      also(piece);
    });
    if (checksum.Hex() != file.checksum) throw CorruptData(Quote(path) + " has changed while it was being read");
  });
}

void Repository::RemoveFiles(std::span<const std::string> names) { store_->Remove(kFiles, names); }

std::set<std::string> Repository::Damaged() const {
  std::set<std::string> names;
  for (ObjectStore::Entry& entry : store_->List(kDamaged)) names.insert(std::move(entry.name));
  return names;
}

void Repository::MarkDamaged(const std::string& name) { WriteWhole(PathOf(kDamaged, name), ""); }
void Repository::Unmark(std::span<const std::string> names) { store_->Remove(kDamaged, names); }

std::vector<Segment> Repository::Segments() const {
  std::vector<Segment> segments;
  for (const ObjectStore::Entry& entry : store_->List(kArchive)) {
    if (std::optional<Segment> segment = Segment::Parse(entry.name)) segments.push_back(std::move(*segment));
  }
  return segments;
}

// An empty one is removed as soon as the server has written the next.
std::string Repository::ReadSegment(const Segment& segment) const {
  std::string records = ReadWhole(PathOf(kArchive, segment.Name())).value_or("");
  if (records.size() != segment.bytes()) throw DamagedSegment(segment);
  return records;
}

void Repository::WriteSegment(const Segment& segment, std::string_view records) {
  WriteWhole(PathOf(kArchive, segment.Name()), records);
}

void Repository::RemoveSegments(std::span<const Segment> segments) {
  std::vector<std::string> names;
  for (const Segment& segment : segments) names.push_back(segment.Name());
  store_->Remove(kArchive, names);
}

}  // namespace scoria
