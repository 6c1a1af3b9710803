#include <fmt/core.h>

#include <filesystem>

#include "base/errors.h"
#include "base/numbers.h"
#include "base/text.h"
#include "storage/rdb/files.h"
#include "storage/rocks/new_data_directory.h"
#include "storage/values/load.h"

namespace scoria::rdb {
namespace {

constexpr size_t kPieceBytes = 1 << 20;
constexpr size_t kMaxShownKeyBytes = 100;

class Importer {
 public:
  Importer(Store& store, const Limits& limits, Input& in, DueKeys due_keys)
      : store_(store), limits_(limits), in_(in), due_keys_(due_keys) {}

  Loaded Run() try {
    const uint64_t version = ReadHeader();
    while (ReadRecord()) continue;
    if (version >= kFirstVersionWithChecksum) VerifyChecksum();
    Transact([&](Transaction& txn) { txn.Put(SystemRowKey(SystemTag::kLibraries), libraries_.Encode()); });
    store_.log().Sync();
    return loaded_;
  } catch (const CorruptData& error) {
    throw CorruptData(Located(error));
  } catch (const LimitExceeded& error) {
    throw LimitExceeded(Located(error));
  }

 private:
  std::string Located(const std::exception& error) const {
    const std::string key = name_ ? ", in the key " + Quote(name_->substr(0, kMaxShownKeyBytes)) : "";
    return fmt::format("cannot import the file, at offset {}{}: {}", in_.offset(), key, error.what());
  }

  uint64_t ReadHeader() {
    Require(in_.Bytes(5) == "REDIS", "it is not an RDB file");
    const uint64_t version = ParseUint64(in_.Bytes(4)).value_or(0);
    if (version >= 1 && version <= kNewestVersion) return version;
    throw CorruptData(fmt::format("it has version {}, and this release reads 1 to {}", version, kNewestVersion));
  }

  void VerifyChecksum() {
    const uint64_t computed = in_.crc();
    const uint64_t stored = in_.Fixed(8);
    Require(stored == computed || stored == 0, "its checksum is wrong");  // `rdbchecksum no` writes 0.
  }

  // Returns false at the end.
  bool ReadRecord() {
    switch (const uint8_t first = in_.U8(); Opcode{first}) {
      case Opcode::kEnd: return false;
      case Opcode::kDatabase: db_ = ToDatabase(in_.Length()); break;
      case Opcode::kDeadlineMs: deadline_ms_ = SignedLittleEndian(in_.Bytes(8)); break;
      case Opcode::kDeadlineSeconds: deadline_ms_ = 1000 * SignedLittleEndian(in_.Bytes(4)); break;
      case Opcode::kFunction: AddLibrary(in_.String()); break;
      case Opcode::kAuxiliary: ReadAuxiliary(); break;
      case Opcode::kFrequency: in_.U8(); break;
      case Opcode::kIdle: SkipLengths(1); break;
      case Opcode::kSizeHint: SkipLengths(2); break;
      case Opcode::kSlotInfo: SkipLengths(3); break;
      default: ReadKey(Type{first});
    }
    return true;
  }

  void SkipLengths(int count) {
    for (; count > 0; --count) in_.Length();
  }

  void ReadAuxiliary() {
    const std::string name = in_.String();
    const std::string value = in_.String();
    if (name == "repl-stream-db" && due_keys_ == DueKeys::kKept)
      loaded_.stream_db = ToDatabase(ParseUint64(value).value_or(0));
  }

  DbIndex ToDatabase(uint64_t db) const {
    const DbIndex databases = store_.databases();
    if (db >= databases) throw LimitExceeded(fmt::format("it has database {}, but 'databases' is {}", db, databases));
    return db;
  }

  void AddLibrary(std::string source) {
    library_bytes_ += sizeof(std::string) + source.size();
    if (library_bytes_ > limits_.memory.script_sources()) throw LimitExceeded("its functions need a larger maxmemory");
    libraries_.sources.push_back(std::move(source));
  }

  void ReadKey(Type type) {
    Require(static_cast<uint8_t>(type) < kFirstOpcode, "it has a module's data, or a record that is unknown");
    const std::string& name = name_.emplace(in_.String());
    const std::optional<int64_t> deadline_ms = std::exchange(deadline_ms_, std::nullopt);
    Transact([&](Transaction& txn) {
      Key key(txn, db_, name);
      Require(!key.exists(), "the key is there twice");
      Key value = LoadValue(txn, in_, type);
      if (!value.exists() || (deadline_ms && *deadline_ms <= txn.expiry_clock_ms())) return;
      if (deadline_ms) value.SetDeadline(*deadline_ms);
      key.TakeFrom(value);
      ++loaded_.keys;
    });
    name_.reset();
  }

  void Transact(absl::FunctionRef<void(Transaction&)> body) {
    store_.log().WaitForRoom();
    Transaction txn(store_, limits_, Thread::kWorker);
    txn.Begin();  // No other thread runs, so keys are locked as they are opened.
    if (due_keys_ == DueKeys::kKept) txn.Replay();
    body(txn);
    txn.Commit();
  }

  Store& store_;
  const Limits& limits_;
  Input& in_;
  const DueKeys due_keys_;
  DbIndex db_ = 0;
  std::optional<int64_t> deadline_ms_;  // Of the next key.
  std::optional<std::string> name_;     // Of the key being read.
  LibrariesRow libraries_;
  uint64_t library_bytes_ = 0;
  Loaded loaded_;
};

uint64_t ImportInto(Store&& store, const std::string& path, const Limits& limits, const Progress& progress) {
  File file(path);
  const uint64_t size = std::filesystem::file_size(path);
  std::string buffer(kPieceBytes, '\0');
  uint64_t done = 0;
  const auto next_piece = [&] {
    progress("importing", done, size);
    const std::string_view piece = file.Read(buffer);
    done += piece.size();
    return piece;
  };
  Input in(next_piece, limits.memory.one_value());
  return Load(store, limits, in, DueKeys::kLeftOut).keys;
}

}  // namespace

Loaded Load(Store& store, const Limits& limits, Input& in, DueKeys due_keys) {
  return Importer(store, limits, in, due_keys).Run();
}

uint64_t Import(const std::string& path, StoreOptions options, const Limits& limits, const Progress& progress) {
  const NewDataDirectory target(options.directory);
  options.directory = target.staging_path();
  const uint64_t keys = ImportInto(Store(options), path, limits, progress);
  target.Publish();
  return keys;
}

}  // namespace scoria::rdb
