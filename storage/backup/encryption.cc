#include "storage/backup/encryption.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sodium.h>
#include <unistd.h>

#include <filesystem>

#include "base/errors.h"
#include "base/file.h"
#include "base/text.h"
#include "base/text_file.h"
#include "encoding/bytes.h"

namespace scoria {
namespace {

using Secret = std::array<unsigned char, crypto_kdf_KEYBYTES>;
using Stream = crypto_secretstream_xchacha20poly1305_state;

constexpr size_t kChunkBytes = 64 << 10;
constexpr size_t kTagBytes = crypto_secretstream_xchacha20poly1305_ABYTES;
constexpr size_t kHeaderBytes = kEncryptedMagic.size() + crypto_secretstream_xchacha20poly1305_HEADERBYTES;
constexpr unsigned char kLastChunk = crypto_secretstream_xchacha20poly1305_TAG_FINAL;

// The key in the file is used only to derive one for each of these.
enum class Purpose { kId = 1, kNames, kContents };

Secret Derive(const Secret& secret, Purpose purpose) {
  Secret derived;
  crypto_kdf_derive_from_key(derived.data(), derived.size(), static_cast<uint64_t>(purpose), "scoriabk", secret.data());
  return derived;
}

const unsigned char* Bytes(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* Room(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string Hex(std::span<const unsigned char> bytes) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

// Moves bytes from the front of `piece` until `block` has `size`. Returns true if it then has.
bool Fill(std::string& block, size_t size, std::string_view& piece) {
  const std::string_view taken = piece.substr(0, size - block.size());
  block += taken;
  piece.remove_prefix(taken.size());
  return block.size() == size;
}

class EncryptedStore final : public ObjectStore {
 public:
  EncryptedStore(std::unique_ptr<ObjectStore> store, const Secret& key) : store_(std::move(store)), key_(key) {}

  std::vector<Entry> List(const std::string& folder) override {
    std::vector<Entry> entries = store_->List(folder);
    for (Entry& entry : entries) {
      const uint64_t chunks = 1 + (entry.size - std::min(entry.size, kHeaderBytes)) / (kChunkBytes + kTagBytes);
      entry.size -= std::min(entry.size, kHeaderBytes + chunks * kTagBytes);
    }
    return entries;
  }

  bool Read(const std::string& name, PieceVisitor visit) override {
    const auto require = [&](bool holds) {
      if (!holds) throw CorruptData(fmt::format("{} has changed, or was cut short or swapped", Quote(name)));
    };
    Stream stream;
    std::string header;
    std::string sealed;
    std::string plain(kChunkBytes, '\0');
    const auto open_chunk = [&](bool is_last) {
      unsigned char tag = 0;
      require(header.size() == kHeaderBytes &&
              crypto_secretstream_xchacha20poly1305_pull(&stream, Room(plain), nullptr, &tag, Bytes(sealed),
                                                         sealed.size(), Bytes(name), name.size()) == 0 &&
              (tag == kLastChunk) == is_last);
      visit({plain.data(), sealed.size() - kTagBytes});
      sealed.clear();
    };
    const bool exists = store_->Read(name, [&](std::string_view piece) {
      if (header.size() < kHeaderBytes && Fill(header, kHeaderBytes, piece)) {
        require(header.starts_with(kEncryptedMagic));
        crypto_secretstream_xchacha20poly1305_init_pull(&stream, Bytes(header) + kEncryptedMagic.size(), key_.data());
      }
      while (Fill(sealed, kChunkBytes + kTagBytes, piece)) open_chunk(/*is_last=*/false);
    });
    if (exists) open_chunk(/*is_last=*/true);
    return exists;
  }

  void Write(const std::string& name, absl::FunctionRef<void(PieceVisitor)> produce) override {
    store_->Write(name, [&](PieceVisitor write) {
      Stream stream;
      std::string sealed(kEncryptedMagic);
      sealed.resize(kHeaderBytes);
      crypto_secretstream_xchacha20poly1305_init_push(&stream, Room(sealed) + kEncryptedMagic.size(), key_.data());
      write(sealed);
      std::string plain;
      const auto seal_chunk = [&](unsigned char tag) {
        sealed.resize(plain.size() + kTagBytes);
        crypto_secretstream_xchacha20poly1305_push(&stream, Room(sealed), nullptr, Bytes(plain), plain.size(),
                                                   Bytes(name), name.size(), tag);
        write(sealed);
        plain.clear();
      };
      produce([&](std::string_view piece) {
        while (Fill(plain, kChunkBytes, piece)) seal_chunk(0);
      });
      seal_chunk(kLastChunk);
    });
  }

  void Remove(const std::string& folder, std::span<const std::string> names) override { store_->Remove(folder, names); }
  Lock TryLock(LockKind kind) override { return store_->TryLock(kind); }

 private:
  const std::unique_ptr<ObjectStore> store_;
  const Secret key_;
};

}  // namespace

BackupKey::BackupKey() {
  if (sodium_init() < 0) throw StorageError("libsodium cannot start");
}

BackupKey BackupKey::Generate(const std::string& path) {
  BackupKey key;
  crypto_kdf_keygen(key.secret_.data());
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) {
    throw StorageError(fmt::format("cannot create {}: {}", Quote(path), std::generic_category().message(errno)));
  }
  close(descriptor);
  absl::Cleanup undo = [&] { unlink(path.c_str()); };
  File file(path, File::Mode::kCreate);
  file.Write(Hex(key.secret_) + '\n');
  file.Sync();
  SyncDirectory(std::filesystem::absolute(path).parent_path());
  std::move(undo).Cancel();
  return key;
}

BackupKey BackupKey::Load(const std::string& path) {
  BackupKey key;
  size_t bytes = 0;
  ForEachLine(path, [&](std::string_view line) {
    const std::string digits = Unquoted(line);
    if (bytes != 0 || digits.size() != 2 * key.secret_.size() ||
        sodium_hex2bin(key.secret_.data(), key.secret_.size(), digits.data(), digits.size(), nullptr, &bytes,
                       nullptr) != 0) {
      throw StorageError("a key file is one line of 64 hexadecimal digits, as scoria-admin keygen makes it");
    }
  });
  if (bytes == 0) throw StorageError(Quote(path) + " holds no key");
  return key;
}

std::string BackupKey::id() const { return Hex(Derive(secret_, Purpose::kId)).substr(0, 16); }

std::string BackupKey::Conceal(std::string_view text) const {
  const Secret key = Derive(secret_, Purpose::kNames);
  std::array<unsigned char, 16> name;
  crypto_generichash(name.data(), name.size(), Bytes(text), text.size(), key.data(), key.size());
  return Hex(name);
}

std::unique_ptr<ObjectStore> BackupKey::Wrap(std::unique_ptr<ObjectStore> store) const {
  return std::make_unique<EncryptedStore>(std::move(store), Derive(secret_, Purpose::kContents));
}

}  // namespace scoria
