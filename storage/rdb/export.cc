#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include "storage/engine/engine.h"
#include "storage/engine/keyspace.h"
#include "storage/rdb/dump.h"
#include "storage/rdb/files.h"

namespace scoria::rdb {
namespace {

class Exporter {
 public:
  Exporter(Store& store, const Limits& limits, const Progress& progress, Filters filters)
      : store_(store), limits_(limits), progress_(progress), filters_(filters) {}

  uint64_t WriteTo(Output& out) {
    const auto libraries =
        LibrariesRow::Decode(store_.engine().disk.Get(SystemRowKey(SystemTag::kLibraries)).value()).sources;
    uint64_t version = libraries.empty() ? kOldestVersionWritten : kFirstVersionWithFunctions;
    ForEachKey("surveying", [&](const Key&, Form form) { version = std::max(version, form.version); });
    out.Bytes(fmt::format("REDIS{:04}", version));
    for (const std::string& source : libraries) {
      out.U8(Opcode::kFunction);
      out.String(source);
    }
    ForEachKey("exporting", [&](const Key& key, Form form) { WriteKey(key, form.type, out); });
    out.U8(Opcode::kEnd);
    out.Fixed(out.crc(), 8);
    out.Flush();
    return keys_;
  }

 private:
  // Each key has a transaction of its own, which is dropped: whatever it finds due is left for the server to remove.
  void ForEachKey(std::string_view stage, absl::FunctionRef<void(const Key&, Form)> visit) {
    Transaction listing(store_, limits_, Thread::kWorker);
    listing.Begin();
    uint64_t total = 0;
    uint64_t done = 0;
    for (DbIndex db = 0; db < listing.databases(); ++db) total += listing.Counts(db).keys;
    for (DbIndex db = 0; db < listing.databases(); ++db) {
      for (KeyCursor cursor(listing, db); cursor.valid(); cursor.Next()) {
        Transaction txn(store_, limits_, Thread::kWorker);
        txn.Begin();
        Key key(txn, db, cursor.key());
        const bool skipped = filters_ == Filters::kSkip && !HasForm(key.metadata().type);
        if (const std::optional<Form> form = skipped ? std::nullopt : ChooseForm(key)) visit(key, *form);
        progress_(stage, ++done, total);
      }
    }
  }

  void WriteKey(const Key& key, Type type, Output& out) {
    if (std::exchange(db_, key.db()) != key.db()) {
      out.U8(Opcode::kDatabase);
      out.Length(key.db());
    }
    if (key.metadata().deadline_ms != kNoDeadline) {
      out.U8(Opcode::kDeadlineMs);
      out.Fixed(key.metadata().deadline_ms, 8);
    }
    out.U8(type);
    out.String(key.name());
    DumpValue(key, type, out);
    ++keys_;
  }

  Store& store_;
  const Limits& limits_;
  const Progress& progress_;
  const Filters filters_;
  std::optional<DbIndex> db_;
  uint64_t keys_ = 0;
};

}  // namespace

uint64_t Write(Store& store, const Limits& limits, Output& out, const Progress& progress, Filters filters) {
  store.log().WaitUntilAllApplied();
  return Exporter(store, limits, progress, filters).WriteTo(out);
}

uint64_t Export(Store& store, const Limits& limits, const std::string& path, const Progress& progress,
                Filters filters) {
  const std::string unfinished = path + ".unfinished";
  File file(unfinished, File::Mode::kCreate);
  const absl::Cleanup cleanup = [&] { std::remove(unfinished.c_str()); };
  Output out([&](std::string_view piece) { file.Write(piece); });
  const uint64_t keys = Write(store, limits, out, progress, filters);
  file.Sync();
  std::filesystem::rename(unfinished, path);
  SyncDirectory(std::filesystem::absolute(path).parent_path());
  return keys;
}

}  // namespace scoria::rdb
