#include <fmt/core.h>

#include <deque>
#include <filesystem>

#include "base/errors.h"
#include "base/numbers.h"
#include "base/text.h"
#include "encoding/rdb/collections.h"
#include "encoding/rdb/header.h"
#include "storage/rdb/files.h"
#include "storage/rocks/new_data_directory.h"
#include "storage/values/load.h"

namespace scoria::rdb {
namespace {

constexpr size_t kPieceBytes = 1 << 20;

class Importer {
 public:
  Importer(Store& store, const Limits& limits, Input& in, DueKeys due_keys, std::string file_name)
      : store_(store), limits_(limits), in_(in), due_keys_(due_keys), file_name_(std::move(file_name)) {}

  Loaded Run() try {
    version_ = ReadHeader(in_);
    Transact([&](Transaction& txn) {
      for (std::string& source : LibrariesRow::Decode(txn.Libraries().value()).sources) AddLibrary(std::move(source));
    });
    while (ReadRecord()) continue;
    if (version_ >= kFirstVersionWithChecksum) VerifyChecksum();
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
    const std::string key = name_ ? ", in the key " + QuoteStart(*name_) : "";
    return fmt::format("cannot import {}, at offset {}{}: {}", file_name_, in_.offset(), key, error.what());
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
      case Opcode::kModuleAuxiliary: SkipEmptyModuleRecord(in_); break;
      case Opcode::kSlotImport: throw CorruptData("it was saved while slots were moving in, and has only part of them");
      case Opcode::kFrequency: in_.U8(); break;
      case Opcode::kIdle: SkipLengths(1); break;
      case Opcode::kSizeHint: SkipLengths(2); break;
      case Opcode::kSlotInfo: SkipLengths(3); break;
      default: ReadKey(first);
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

  // The first line holds a library's name.
  void AddLibrary(std::string source) {
    const std::string first_line = source.substr(0, source.find('\n') + 1);
    for (const std::string& known : libraries_.sources) {
      if (known == source) return;
      if (first_line.empty() || !known.starts_with(first_line)) continue;
      throw CorruptData("it has another version of the library " + QuoteStart(first_line));
    }
    library_bytes_ += sizeof(std::string) + source.size();
    if (library_bytes_ > limits_.memory.script_sources()) throw LimitExceeded("its functions need a larger maxmemory");
    libraries_.sources.push_back(std::move(source));
  }

  void ReadKey(uint8_t type) {
    Require(type < kFirstOpcode, "it has a record that is unknown");
    const std::string& name = name_.emplace(in_.String());
    const std::optional<int64_t> deadline_ms = std::exchange(deadline_ms_, std::nullopt);
    Transact([&](Transaction& txn) {
      Key key(txn, db_, name);
      Require(!key.exists(), "the key is there twice");
      Key value = LoadValue(txn, in_, TypeIn(version_, type));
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
  const std::string file_name_;
  uint64_t version_ = 0;
  DbIndex db_ = 0;
  std::optional<int64_t> deadline_ms_;  // Of the next key.
  std::optional<std::string> name_;     // Of the key being read.
  LibrariesRow libraries_;
  uint64_t library_bytes_ = 0;
  Loaded loaded_;
};

uint64_t ImportInto(Store&& store, const std::vector<std::string>& paths, const Limits& limits,
                    const Progress& progress) {
  std::deque<File> files;  // All at once, so that a mistyped name does not come to light an hour later.
  uint64_t total = 0;
  for (const std::string& path : paths) {
    files.emplace_back(path);
    total += std::filesystem::file_size(path);
  }
  std::string buffer(kPieceBytes, '\0');
  uint64_t done = 0;
  uint64_t keys = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    const auto next_piece = [&] {
      progress("importing", done, total);
      const std::string_view piece = files[i].Read(buffer);
      done += piece.size();
      return piece;
    };
    Input in(next_piece, limits.memory.one_value());
    keys += Importer(store, limits, in, DueKeys::kLeftOut, paths.size() > 1 ? Quote(paths[i]) : "the file").Run().keys;
  }
  return keys;
}

}  // namespace

Loaded Load(Store& store, const Limits& limits, Input& in, DueKeys due_keys) {
  return Importer(store, limits, in, due_keys, "the file").Run();
}

uint64_t Import(const std::vector<std::string>& paths, StoreOptions options, const Limits& limits,
                const Progress& progress) {
  const NewDataDirectory target(options.directory);
  options.directory = target.staging_path();
  const uint64_t keys = ImportInto(Store(options), paths, limits, progress);
  target.Publish();
  return keys;
}

}  // namespace scoria::rdb
