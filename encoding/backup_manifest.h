// The file that describes one backup.
//
//   manifest := message checksum          the BackupManifest of backup.proto, and the Checksum of its bytes
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

// What a store shares with its replicas and its restored copies, and with no other. The seed cannot be had from it.
std::string StoreIdOf(uint64_t member_hash_seed);

// The state that the records before `offset` lead to, the last of which was of `era`.
struct HistoryPosition {
  std::string era;
  uint64_t offset = 0;

  bool operator==(const HistoryPosition&) const = default;
};

struct BackupFile {
  std::string name;
  uint64_t size = 0;
  std::string checksum;
  std::string table_id;
  std::string etag;
};

struct BackupManifest {
  int64_t time_ms = 0;
  std::string store_id;
  HistoryPosition position;
  std::vector<BackupFile> files;

  uint64_t bytes() const;

  std::string Encode() const;
  // Throws CorruptData for damage, and for a name or a checksum that is unsafe in a path. A newer format is no damage,
  // and is a StorageError.
  static BackupManifest Decode(std::string_view stored);
};

}  // namespace scoria
