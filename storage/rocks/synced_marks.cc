#include "storage/rocks/synced_marks.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "base/errors.h"
#include "base/hashing.h"
#include "base/log.h"
#include "encoding/bytes.h"

namespace scoria {
namespace {

constexpr size_t kFileBytes = 6 * sizeof(uint64_t) + Checksum::kDigits;

std::string PathIn(const std::string& folder) { return folder + "/SYNCED"; }

std::string Encode(const SyncedMarks& marks) {
  std::string bytes;
  for (const uint64_t mark :
       {marks.group, marks.oldest_log, marks.flushed_sequence, marks.manifest.number, marks.manifest.bytes}) {
    AppendU64(bytes, mark);
  }
  bytes += marks.manifest.checksum;
  AppendU64(bytes, HashBytes(bytes, /*seed=*/0));
  return bytes;
}

}  // namespace

ManifestMark ManifestMark::Of(const std::string& path, uint64_t number, uint64_t bytes) {
  Checksum checksum;
  uint64_t done = 0;
  ForEachPiece(path, [&](std::string_view piece) {
    piece = piece.substr(0, bytes - done);
    checksum.Add(piece);
    done += piece.size();
  });
  return {number, done, checksum.Hex()};
}

std::optional<SyncedMarks> SyncedMarks::Read(const std::string& folder) {
  if (!std::filesystem::exists(PathIn(folder))) return std::nullopt;
  std::array<char, kFileBytes> buffer{};
  const std::string_view bytes = File(PathIn(folder)).Read(buffer);
  ByteReader in({buffer.data(), buffer.size()});
  const SyncedMarks marks{in.U64(), in.U64(), in.U64(), {in.U64(), in.U64(), std::string(in.Bytes(Checksum::kDigits))}};
  return bytes == Encode(marks) ? std::optional(marks) : std::nullopt;
}

SyncedMarksFile::SyncedMarksFile(const std::string& folder, const SyncedMarks& marks)
    : file_(PathIn(folder), File::Mode::kUpdate), marks_(marks) {
  file_.WriteAt(0, Encode(marks));
  file_.Sync();
}

// A mark that goes back must reach the disk, or a power cut could leave the old one, ahead of the truth.
void SyncedMarksFile::NoteGroup(GroupId group) {
  const MutexLock lock(mutex_);
  const bool goes_back = std::exchange(marks_.group, group) > group;
  Save();
  if (goes_back) file_.Sync();
}

void SyncedMarksFile::NoteManifest(ManifestMark manifest) {
  const MutexLock lock(mutex_);
  marks_.manifest = std::move(manifest);
  Save();
}

void SyncedMarksFile::NoteFlushed(uint64_t sequence) {
  const MutexLock lock(mutex_);
  marks_.flushed_sequence = std::max(marks_.flushed_sequence, sequence);
  Save();
}

void SyncedMarksFile::NoteLog(uint64_t number) {
  const MutexLock lock(mutex_);
  if (logs_.insert(number).second) Save();
}

void SyncedMarksFile::NoteLogDeleted(uint64_t number) {
  const MutexLock lock(mutex_);
  logs_.erase(number);
  Save();
}

void SyncedMarksFile::Save() try {
  marks_.oldest_log = logs_.empty() ? 0 : *logs_.begin();
  file_.WriteAt(0, Encode(marks_));
} catch (const StorageError& error) {
  Log(LogLevel::kVerbose, "{}", error.what());
}

}  // namespace scoria
