// Every object of an encrypted repository is one of libsodium's secret streams (XChaCha20-Poly1305):
//
//   object := "SCORIAE1" header:24 chunk* last_chunk
//   chunk  := 65,536 bytes, encrypted, and 17 that authenticate them, their place and the object's name
//
// The last chunk is shorter, and is marked as the last. So a changed byte, a cut and a swap of two objects all show.
#pragma once

#include <array>

#include "storage/backup/object_store.h"

namespace scoria {

inline constexpr std::string_view kEncryptedMagic = "SCORIAE1";

class BackupKey {
 public:
  // Both throw StorageError. A key file is 64 hexadecimal digits, and no existing file is overwritten.
  static BackupKey Generate(const std::string& path);
  static BackupKey Load(const std::string& path);

  // Tells keys apart, and gives nothing away.
  std::string id() const;
  // A name that stands for `text`, from which nobody without the key can test a guess at it.
  std::string Conceal(std::string_view text) const;
  // A view of `store` in plain text. Reading throws CorruptData.
  std::unique_ptr<ObjectStore> Wrap(std::unique_ptr<ObjectStore> store) const;

 private:
  BackupKey();

  std::array<unsigned char, 32> secret_{};
};

}  // namespace scoria
