#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace scoria {

// An open file or directory. Every failure is a StorageError that names it.
class File {
 public:
  enum class Mode { kRead, kCreate, kUpdate };  // Both of the last two create a file, but kCreate also empties one.
  enum class Lock { kShared, kExclusive };

  explicit File(std::string path, Mode mode = Mode::kRead);
  File(const File&) = delete;
  ~File();

  // Fills the front of `buffer`, and returns that part: nothing at the end of the file.
  std::string_view Read(std::span<char> buffer);
  std::string_view ReadAt(uint64_t offset, std::span<char> buffer);
  void Write(std::string_view bytes);
  void WriteAt(uint64_t offset, std::string_view bytes);
  void Sync();
  // Held until the file is closed. Returns false if another holder is in the way.
  [[nodiscard]] bool TryLock(Lock lock);

 private:
  [[noreturn]] void Fail(std::string_view verb) const;

  std::string path_;
  int descriptor_;
};

using PieceVisitor = absl::FunctionRef<void(std::string_view)>;
// Reads a file from end to end.
void ForEachPiece(const std::string& path, PieceVisitor visit);

// Makes the directory's entries durable.
void SyncDirectory(const std::string& path);
// Creates a directory and any missing parents, durably.
void CreateDirectories(const std::string& path);

}  // namespace scoria
