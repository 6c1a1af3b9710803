#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include "base/text.h"
#include "storage/engine/engine.h"
#include "storage/engine/keyspace.h"
#include "storage/rdb/files.h"
#include "storage/values/dump.h"

namespace scoria::rdb {
namespace {

bool AnyKey(const Metadata& /*metadata*/) { return true; }

bool MayNeedNewerVersion(const Metadata& metadata) {
  return metadata.type >= ValueType::kStream || metadata.member_deadline_ms != kNoDeadline;
}

class Exporter {
 public:
  Exporter(Store& store, const Limits& limits, const ExportOptions& options)
      : store_(store), limits_(limits), options_(options) {}

  Exported WriteTo(Output& out) {
    const auto libraries =
        LibrariesRow::Decode(store_.engine().disk.Get(SystemRowKey(SystemTag::kLibraries)).value()).sources;
    exported_.version =
        std::max(libraries.empty() ? kOldestVersionWritten : kFirstVersionWithFunctions, options_.least_version);
    ForEachKey("surveying", MayNeedNewerVersion, [&](const Key& key, Form form) {
      exported_.has_json |= key.metadata().type == ValueType::kJson;
      if (form.version <= exported_.version) return;
      exported_.version = form.version;
      exported_.deciding_key = key.name();
    });
    options_.after_survey(exported_);
    in_valkeys_dialect_ = options_.for_valkey && exported_.version == kFirstVersionWithFieldDeadlines;
    out.Bytes(in_valkeys_dialect_ ? fmt::format("VALKEY{:03}", kVersionOfValkey9)
                                  : fmt::format("REDIS{:04}", exported_.version));
    for (const std::string& source : libraries) {
      out.U8(Opcode::kFunction);
      out.String(source);
    }
    ForEachKey("exporting", AnyKey, [&](const Key& key, Form form) { WriteKey(key, form.type, out); });
    out.U8(Opcode::kEnd);
    out.Fixed(out.crc(), 8);
    out.Flush();
    return exported_;
  }

 private:
  // Each key has a transaction of its own, which is dropped: whatever it finds due is left for the server to remove.
  void ForEachKey(std::string_view stage, bool (*wanted)(const Metadata&),
                  absl::FunctionRef<void(const Key&, Form)> visit) {
    if (options_.only_functions) return;
    Transaction listing(store_, limits_, Thread::kWorker);
    Begin(listing);
    exported_.skipped_filters = 0;
    uint64_t total = 0;
    uint64_t done = 0;
    for (DbIndex db = 0; db < listing.databases(); ++db) total += listing.Counts(db).keys;
    for (DbIndex db = 0; db < listing.databases(); ++db) {
      for (KeyCursor cursor(listing, db); cursor.valid(); cursor.Next()) {
        options_.progress(stage, ++done, total);
        const Metadata metadata = cursor.metadata();
        const bool is_skipped = options_.skip_filters && IsFilter(metadata.type);
        exported_.skipped_filters += is_skipped;
        if (is_skipped || !wanted(metadata)) continue;
        Transaction txn(store_, limits_, Thread::kWorker);
        Begin(txn);
        Key key(txn, db, cursor.key());
        if (const std::optional<Form> form = ChooseForm(key))
          visit(key, options_.omits_activity ? WithoutActivity(*form) : *form);
      }
    }
  }

  void Begin(Transaction& txn) const {
    txn.Begin();
    if (options_.keeps_due_keys) txn.Replay();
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
    const bool is_valkeys_hash = in_valkeys_dialect_ && type == Type::kHashWithDeadlines;
    out.U8(is_valkeys_hash ? Type::kHashWithAbsoluteDeadlines : type);  // Whose number Valkey uses for it.
    out.String(key.name());
    is_valkeys_hash ? DumpHashForValkey(key, out) : DumpValue(key, type, out);
    ++exported_.keys;
  }

  Store& store_;
  const Limits& limits_;
  const ExportOptions& options_;
  bool in_valkeys_dialect_ = false;
  std::optional<DbIndex> db_;
  Exported exported_;
};

}  // namespace

std::string Exported::DescribeVersion() const {
  constexpr const char* kFirstRedis[] = {"2.6", "3.2", "4.0", "5.0", "7.0", "7.2", "7.4", "8.6", "8.8"};
  static_assert(std::size(kFirstRedis) == 1 + kNewestVersion - kOldestVersionWritten);
  return fmt::format("RDB version {}, as of Redis {}{}", version, kFirstRedis[version - kOldestVersionWritten],
                     deciding_key.empty() ? "" : ", which the key " + QuoteStart(deciding_key) + " needs");
}

Exported Write(Store& store, const Limits& limits, Output& out, const ExportOptions& options) {
  store.log().WaitUntilAllApplied();
  return Exporter(store, limits, options).WriteTo(out);
}

std::string UnfinishedPathOf(const std::string& path) { return path + ".unfinished"; }

Exported Export(Store& store, const Limits& limits, const std::string& path, const ExportOptions& options) {
  const std::string unfinished = UnfinishedPathOf(path);
  File file(unfinished, File::Mode::kCreate);
  const absl::Cleanup cleanup = [&] { std::remove(unfinished.c_str()); };
  Output out([&](std::string_view piece) {
    options.before_write(piece.size());
    file.Write(piece);
  });
  Exported exported = Write(store, limits, out, options);
  file.Sync();
  std::filesystem::rename(unfinished, path);
  SyncDirectory(std::filesystem::absolute(path).parent_path());
  return exported;
}

}  // namespace scoria::rdb
