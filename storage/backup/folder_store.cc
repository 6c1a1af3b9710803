#include "storage/backup/folder_store.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include "base/errors.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

namespace scoria {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUnfinished = "unfinished";
constexpr const char* kAlwaysThere = "backups";

class FolderStore final : public ObjectStore {
 public:
  FolderStore(fs::path root, const TransferOptions& options) : root_(std::move(root)), pacer_(options) {}

  std::vector<Entry> List(const std::string& folder) override {
    std::vector<Entry> entries;
    if (!fs::exists(root_ / folder)) return entries;
    for (const fs::directory_entry& file : fs::directory_iterator(root_ / folder)) {
      std::error_code error;
      const uint64_t size = file.file_size(error);
      if (error == std::errc::no_such_file_or_directory || error == std::errc::is_a_directory) continue;
      // A manifest that was left out would have its files pruned.
      if (error) throw StorageError(fmt::format("cannot list {}: {}", Quote(file.path().string()), error.message()));
      entries.push_back({file.path().filename(), size});
    }
    return entries;
  }

  bool Read(const std::string& name, PieceVisitor visit) override {
    if (!fs::exists(root_ / name)) return false;
    ForEachPiece(root_ / name, [&](std::string_view piece) {
      pacer_.Pass(piece.size());
      visit(piece);
    });
    return true;
  }

  void Write(const std::string& name, absl::FunctionRef<void(PieceVisitor)> produce) override {
    const fs::path path = root_ / name;
    CreateDirectories(path.parent_path());
    const std::string unfinished = root_ / (std::string(kUnfinished) + '-' + SecureRandomHex(16));
    File file(unfinished, File::Mode::kCreate);
    const absl::Cleanup cleanup = [&] { std::remove(unfinished.c_str()); };
    std::ignore = file.TryLock(File::Lock::kExclusive);  // Keeps RemoveLeftovers away.
    produce([&](std::string_view piece) {
      pacer_.Pass(piece.size());
      file.Write(piece);
    });
    file.Sync();
    fs::rename(unfinished, path);
    SyncDirectory(path.parent_path());
  }

  void Remove(const std::string& folder, std::span<const std::string> names) override {
    bool removed = false;
    for (const std::string& name : names) removed |= fs::remove(root_ / folder / name);
    if (removed) SyncDirectory(root_ / folder);
  }

  // Locking a directory writes nothing, so it works on a disk that is full or read-only.
  Lock TryLock(LockKind kind) override {
    auto directory = std::make_shared<File>(kind == LockKind::kWrite ? root_ / kAlwaysThere : root_);
    if (!directory->TryLock(kind == LockKind::kRead ? File::Lock::kShared : File::Lock::kExclusive)) return nullptr;
    if (kind == LockKind::kWrite) RemoveLeftovers();
    return directory;
  }

 private:
  void RemoveLeftovers() const {
    for (const fs::path& path : fs::directory_iterator(root_)) {
      if (!path.filename().string().starts_with(kUnfinished)) continue;
      try {
        if (File(path).TryLock(File::Lock::kShared)) fs::remove(path);
      } catch (const StorageError&) {  // The archive has finished it meanwhile.
        continue;
      }
    }
  }

  const fs::path root_;
  Pacer pacer_;
};

}  // namespace

std::unique_ptr<ObjectStore> OpenFolderStore(const std::string& path, bool create, const TransferOptions& options) {
  const fs::path root(path);
  if (create) CreateDirectories(root / kAlwaysThere);
  if (!fs::is_directory(root / kAlwaysThere)) throw StorageError(Quote(path) + " is not a backup repository");
  return std::make_unique<FolderStore>(root, options);
}

}  // namespace scoria
