#include "encoding/backup_manifest.h"

#include <fmt/core.h>

#include "base/checksum.h"
#include "base/digest.h"
#include "base/errors.h"
#include "base/file_names.h"
#include "base/text.h"
#include "encoding/backup.pb.h"
#include "encoding/bytes.h"

namespace scoria {
namespace {

constexpr uint32_t kManifestVersion = 2;

}  // namespace

std::string StoreIdOf(uint64_t member_hash_seed) {
  return Sha256Hex(fmt::format("Scoria store {}", member_hash_seed)).substr(0, 32);
}

uint64_t BackupManifest::bytes() const {
  uint64_t total = 0;
  for (const BackupFile& file : files) total += file.size;
  return total;
}

std::string BackupManifest::Encode() const {
  pb::BackupManifest message;
  message.set_version(kManifestVersion);
  message.set_time_ms(time_ms);
  message.set_store_id(store_id);
  message.set_era(position.era);
  message.set_offset(position.offset);
  for (const BackupFile& file : files) {
    pb::BackupManifest::File& entry = *message.add_files();
    entry.set_name(file.name);
    entry.set_size(file.size);
    entry.set_checksum(file.checksum);
    entry.set_table_id(file.table_id);
    entry.set_etag(file.etag);
  }
  const std::string bytes = message.SerializeAsString();
  return bytes + Checksum::Of(bytes);
}

BackupManifest BackupManifest::Decode(std::string_view stored) {
  const std::string_view bytes = stored.substr(0, stored.size() - Checksum::kDigits);
  pb::BackupManifest message;
  if (stored.substr(bytes.size()) != Checksum::Of(bytes) ||
      !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw CorruptData("its manifest is damaged");
  }
  if (message.version() > kManifestVersion) {
    throw StorageError(fmt::format("a backup has format {}, and this release reads only up to format {}",
                                   message.version(), kManifestVersion));
  }
  BackupManifest manifest{
      .time_ms = message.time_ms(), .store_id = message.store_id(), .position = {message.era(), message.offset()}};
  for (const pb::BackupManifest::File& file : message.files()) {
    if (!IsPlainFileName(file.name()) || !Checksum::IsWellFormed(file.checksum())) {
      throw CorruptData(fmt::format("its manifest has a bad entry for {}", Quote(file.name())));
    }
    manifest.files.push_back({file.name(), file.size(), file.checksum(), file.table_id(), file.etag()});
  }
  return manifest;
}

}  // namespace scoria
