// The file that describes one backup.
//
//   manifest := message checksum          the BackupManifest of backup.proto, and the Checksum of its bytes
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scoria {

struct BackupFile {
  std::string name;
  uint64_t size = 0;
  std::string checksum;
};

struct BackupManifest {
  int64_t time_ms = 0;
  std::vector<BackupFile> files;

  uint64_t bytes() const;

  std::string Encode() const;
  // Throws CorruptData for damage, for a newer version, and for a name or a checksum that is unsafe in a path.
  static BackupManifest Decode(std::string_view stored);
};

}  // namespace scoria
