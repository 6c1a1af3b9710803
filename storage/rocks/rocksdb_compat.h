// The calls that differ between the RocksDB releases from 7.8 to 11.8.
#pragma once

#include <absl/functional/function_ref.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/version.h>

// Cache's methods moved here in 8.0.
#if __has_include(<rocksdb/advanced_cache.h>)
#include <rocksdb/advanced_cache.h>
#endif

#include <memory>
#include <string>
#include <vector>

namespace scoria {

// Open takes a raw pointer in 7.8 and a unique_ptr in 11.8. The 10 series has both.
inline rocksdb::Status OpenRocksDb(rocksdb::DBOptions options, const std::string& path,
                                   const std::vector<rocksdb::ColumnFamilyDescriptor>& families, bool read_only,
                                   std::vector<rocksdb::ColumnFamilyHandle*>& handles,
                                   std::unique_ptr<rocksdb::DB>& db) {
  // A reader has no files to delete, and 7.8 fails an assertion if it hands a closed iterator to a background thread.
  if (read_only) options.avoid_unnecessary_blocking_io = false;
  const auto open = [&](auto* result) {
    return read_only ? rocksdb::DB::OpenForReadOnly(options, path, families, &handles, result)
                     : rocksdb::DB::Open(options, path, families, &handles, result);
  };
#if ROCKSDB_MAJOR >= 10
  return open(&db);
#else
  rocksdb::DB* opened = nullptr;
  rocksdb::Status status = open(&opened);
  db.reset(opened);
  return status;
#endif
}

// Calls `on_logged` if the log takes the batch, and has synced it if it should. Where RocksDB can, it does so before
// the memtables take it.
inline rocksdb::Status WriteNotingLog(rocksdb::DB& db, const rocksdb::WriteOptions& options, rocksdb::WriteBatch& batch,
                                      absl::FunctionRef<void()> on_logged) {
#if __has_include(<rocksdb/user_write_callback.h>)
  struct Callback final : rocksdb::UserWriteCallback {
    explicit Callback(absl::FunctionRef<void()> on_logged) : on_logged(on_logged) {}
    void OnWriteEnqueued() override {}
    void OnWalWriteFinish() override { on_logged(); }
    absl::FunctionRef<void()> on_logged;
  } callback(on_logged);
  return db.WriteWithCallback(options, &batch, &callback);
#else
  rocksdb::Status status = db.Write(options, &batch);
  if (status.ok()) on_logged();
  return status;
#endif
}

// Undoes one DisableFileDeletions. In 7.8 the default is to undo all, a running checkpoint's too.
inline rocksdb::Status EnableFileDeletions(auto& db) {
  if constexpr (requires { db.EnableFileDeletions(false); }) return db.EnableFileDeletions(/*force=*/false);
  else return db.EnableFileDeletions();
}

}  // namespace scoria
