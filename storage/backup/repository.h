// Backups that share their files, and the records that followed them.
//
//   backups/ID       a manifest: the name, size and checksum of each file of a checkpoint
//   files/NAME       the bytes of a file, stored once however many backups have it
//   damaged/NAME     empty: a verification found that file damaged
//   archive/NAME     a segment of records: see encoding/backup_segment.h
//   encrypted        the id of the key, if there is one
//
// An object exists whole or not at all, and a manifest is written last. So whatever stops a backup can only leave files
// that no manifest names. The jobs themselves are in jobs.h.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "encoding/backup_manifest.h"
#include "encoding/backup_segment.h"
#include "encoding/bytes.h"
#include "storage/backup/encryption.h"
#include "storage/backup/object_store.h"

namespace scoria {

// From 1, in order of age.
using BackupId = uint64_t;

struct RepositoryOptions {
  std::string location;  // A folder, or s3://bucket/prefix.
  std::string key_file;  // Empty for plain text.
  TransferOptions transfer;
};

CorruptData DamagedSegment(const Segment& segment);

// Failures are std::runtime_error: CorruptData for damage. All but locking is thread-safe.
class Repository {
 public:
  enum class Access {
    kLook,    // Takes no lock, so what it has listed may be gone when it comes to read.
    kRead,    // Keeps anything from being pruned, after waiting for any pruning to end.
    kAppend,  // For the archive, whose objects no other writer would name. Creates the repository if need be.
    kWrite,   // The same, and keeps other backups out.
  };

  // Refuses a key that is missing, wrong, or given for a repository of plain text.
  Repository(const RepositoryOptions& options, Access access);

  const std::string& location() const { return options_.location; }
  int transfers_at_once() const { return options_.transfer.at_once; }
  // For a writer. Null while anyone reads.
  ObjectStore::Lock TryLockForPruning() { return store_->TryLock(ObjectStore::LockKind::kPrune); }

  std::vector<BackupId> Ids() const;  // Oldest first.
  BackupManifest Manifest(BackupId id) const;
  // Newest first, for as long as `visit` returns true. Returns what is wrong with those that it passed over.
  std::vector<std::string> ForEachManifest(absl::FunctionRef<bool(BackupId, BackupManifest)> visit) const;
  BackupId Publish(const BackupManifest& manifest);
  void RemoveBackups(std::span<const BackupId> ids);

  using StoredFiles = std::map<std::string, ObjectStore::Entry>;  // By the name that NameOf gives.
  std::string NameOf(const BackupFile& file) const;
  std::string ObjectOf(const BackupFile& file) const;  // The same, with its folder.
  StoredFiles Files() const;
  // It is known to be whole only once this has returned.
  void ReadFile(const BackupFile& file, PieceVisitor visit) const;
  // Stores nothing unless what is at `path` has the checksum of `file`.
  void WriteFile(const BackupFile& file, const std::string& path, PieceVisitor also);
  void RemoveFiles(std::span<const std::string> names);

  std::set<std::string> Damaged() const;
  void MarkDamaged(const std::string& name);
  void Unmark(std::span<const std::string> names);

  std::vector<Segment> Segments() const;
  std::string ReadSegment(const Segment& segment) const;
  void WriteSegment(const Segment& segment, std::string_view records);
  void RemoveSegments(std::span<const Segment> segments);

 private:
  void Lock(Access access);
  void CheckKey(Access access);
  std::optional<std::string> ReadWhole(const std::string& name) const;
  void WriteWhole(const std::string& name, std::string_view bytes);

  const RepositoryOptions options_;
  std::optional<BackupKey> key_;
  std::unique_ptr<ObjectStore> store_;
  ObjectStore::Lock lock_;
};

}  // namespace scoria
