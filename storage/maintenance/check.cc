#include "storage/maintenance/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "storage/engine/key.h"
#include "storage/rocks/disk.h"
#include "storage/values/check_value.h"

namespace scoria {
namespace {

constexpr size_t kMaxProblems = 100;

// Visits each id that follows `prefix` in some row's key, without reading that id's other rows.
void ForEachId(const Disk& disk, const std::string& prefix, absl::FunctionRef<void(uint64_t)> visit) {
  for (DiskCursor row = disk.Scan(RowsStartingWith(prefix)); row.valid();) {
    visit(ByteReader(row.key().substr(prefix.size())).U64());
    row.Seek(RowsStartingWith(row.key().substr(0, prefix.size() + sizeof(uint64_t))).end);
  }
}

class Checker {
 public:
  Checker(const Disk& disk, const Progress& progress) : disk_(disk), progress_(progress) {}

  std::vector<std::string> Run() && {
    progress_("checksums", 0, 1);
    Attempt("the table files", [&] { disk_.VerifyChecksums(); });
    progress_("checksums", 1, 1);
    if (Attempt("the system rows", [&] { LoadCatalog(); })) {
      for (DbIndex db = 0; db < keyspaces_.size(); ++db) {
        Attempt(fmt::format("database {}", db), [&] { CheckDatabase(db); });
      }
      Attempt("the expiry index", [&] { CheckExpiryEntries(); });
      Attempt("the keyspaces", [&] { CheckKeyspaces(); });
      Attempt("the objects", [&] { CheckObjects(); });
    }
    if (unlisted_ > 0) problems_.push_back(fmt::format("and {} more problems", unlisted_));
    return std::move(problems_);
  }

 private:
  void Report(std::string_view subject, std::string_view problem) {
    if (problems_.size() < kMaxProblems) problems_.push_back(fmt::format("{}: {}", subject, problem));
    else ++unlisted_;
  }

  bool Attempt(std::string_view subject, absl::FunctionRef<void()> check) try {
    check();
    return true;
  } catch (const std::runtime_error& error) {
    Report(subject, error.what());
    return false;
  }

  static std::string NameOf(DbIndex db, std::string_view key) {
    return fmt::format("key {} in database {}", QuoteStart(key), db);
  }

  bool Has(std::string_view row_key) const { return disk_.Get(row_key).exists(); }
  // A start-up turns the first record into the second.
  bool IsGarbage(ObjectId object) const {
    return Has(SystemRowKey(SystemTag::kBuilding, object)) || Has(SystemRowKey(SystemTag::kDeadObject, object));
  }
  bool IsDead(KeyspaceId keyspace) const { return Has(SystemRowKey(SystemTag::kDeadKeyspace, keyspace)); }
  DbIndex DatabaseOf(KeyspaceId keyspace) const { return std::ranges::find(keyspaces_, keyspace) - keyspaces_.begin(); }
  bool IsInUse(KeyspaceId keyspace) const { return DatabaseOf(keyspace) < keyspaces_.size(); }
  KeyCounts StoredCounts(KeyspaceId keyspace) const {
    return KeyCounts::Decode(disk_.Get(SystemRowKey(SystemTag::kCounts, keyspace)).value());
  }

  void LoadCatalog() {
    const Row format = disk_.Get(SystemRowKey(SystemTag::kFormat));
    Verify(format.exists(), "the format row is missing");
    member_hash_seed_ = FormatRow::Decode(format.value()).member_hash_seed;
    next_id_ = ProgressRow::Decode(disk_.Get(SystemRowKey(SystemTag::kProgress)).value()).next_id;
    keyspaces_ = DatabasesRow::Decode(disk_.Get(SystemRowKey(SystemTag::kDatabases)).value()).keyspaces;
    slots_ = disk_.Read<SlotsRow>(SystemRowKey(SystemTag::kSlots));
    LibrariesRow::Decode(disk_.Get(SystemRowKey(SystemTag::kLibraries)).value());
    Verify(std::set(keyspaces_.begin(), keyspaces_.end()).size() == keyspaces_.size(), "databases share a keyspace");
    for (const KeyspaceId keyspace : keyspaces_) total_keys_ += StoredCounts(keyspace).keys;
  }

  void CheckDatabase(DbIndex db) {
    const KeyspaceId keyspace = keyspaces_[db];
    Verify(keyspace < next_id_, "its keyspace has an id that is yet to be given out");
    Verify(!IsDead(keyspace), "its keyspace is recorded as garbage");
    KeyCounts counts;
    Fingerprint named;
    for (auto row = disk_.Scan(RowsStartingWith(RowPrefix(Family::kMetadata, keyspace))); row.valid(); row.Next()) {
      const std::string_view key = KeyInMetadataRow(row.key());
      // A stray may have been copied only in part.
      const bool is_stray = !slots_.owned[SlotOf(key)];
      Attempt(NameOf(db, key), [&] {
        const Metadata metadata = DecodeMetadata(row.value());
        if (!is_stray) counts += CountsOfKey(metadata);
        if (metadata.object != 0) named.Add(ObjectRowKey(keyspace, metadata.object));
        CheckFiling(keyspace, key, metadata);
        if (metadata.object != 0) CheckOwnership(keyspace, metadata.object);
        if (is_stray) Verify(slots_.has_strays, "it is of a slot that has left, and nothing says to delete it");
        else ValueChecker(disk_, member_hash_seed_, metadata).Run();
      });
      progress_("keys", ++checked_keys_, total_keys_);
    }

    const KeyCounts stored = StoredCounts(keyspace);
    VerifyCount("keys", counts.keys, stored.keys);
    VerifyCount("keys with deadlines", counts.keys_with_deadline, stored.keys_with_deadline);
    Verify(counts == stored, "the sum of its deadlines is wrong");
    Fingerprint owned;
    for (auto row = disk_.Scan(RowsStartingWith(SystemRowKey(SystemTag::kObject, keyspace))); row.valid(); row.Next()) {
      owned.Add(row.key());
    }
    Verify(named == owned, "the objects that it owns are not each named by exactly one key");
  }

  void CheckFiling(KeyspaceId keyspace, std::string_view key, const Metadata& metadata) const {
    const int64_t first_ms = EarlierDeadline(metadata.deadline_ms, metadata.member_deadline_ms);
    Verify(EarlierDeadline(metadata.filed_ms, first_ms) == metadata.filed_ms, "it is not filed by its first deadline");
    Verify(metadata.filed_ms == kNoDeadline || Has(ExpiryRowKey({metadata.filed_ms, keyspace, key})),
           "it is missing from the expiry index");
  }

  void CheckOwnership(KeyspaceId keyspace, ObjectId object) const {
    Verify(object < next_id_, "its object has an id that is yet to be given out");
    Verify(Has(ObjectRowKey(keyspace, object)), "its database does not own its object");
    Verify(!IsGarbage(object), "its object is recorded as garbage");
  }

  // The entries of a flushed keyspace may outlive every other trace of it.
  void CheckExpiryEntries() {
    for (auto row = disk_.Scan(RowsOf(Family::kExpiry)); row.valid(); row.Next()) {
      const ExpiryEntry entry = DecodeExpiryRowKey(row.key());
      if (!IsInUse(entry.keyspace)) continue;
      const Row key = disk_.Get(MetadataRowKey(entry.keyspace, entry.key));
      if (key.exists() && DecodeMetadata(key.value()).filed_ms == entry.time_ms) continue;
      Report(NameOf(DatabaseOf(entry.keyspace), entry.key), "it has a stray entry in the expiry index");
    }
  }

  void CheckKeyspaces() {
    const auto check = [&](KeyspaceId keyspace) {
      if (IsInUse(keyspace) || IsDead(keyspace)) return;
      Report(fmt::format("keyspace {}", keyspace), "it has rows, but is neither a database nor garbage");
    };
    ForEachId(disk_, RowsOf(Family::kMetadata).begin, check);
    ForEachId(disk_, SystemRowKey(SystemTag::kObject), check);
    ForEachId(disk_, SystemRowKey(SystemTag::kCounts), check);
  }

  void CheckObjects() {
    std::vector<KeyspaceId> owners;
    ForEachId(disk_, SystemRowKey(SystemTag::kObject), [&](KeyspaceId keyspace) { owners.push_back(keyspace); });
    for (const Family family : kFamilies) {
      if (!HoldsObjects(family)) continue;
      ForEachId(disk_, RowsOf(family).begin, [&](ObjectId object) {
        const auto claims = std::ranges::count_if(owners, [&](KeyspaceId id) { return Has(ObjectRowKey(id, object)); });
        if (claims + IsGarbage(object) == 1) return;
        Report(fmt::format("object {} in {}", object, kFamilyNames[static_cast<size_t>(family)]),
               claims == 0 ? "it is neither owned nor garbage" : "it is owned twice, or both owned and garbage");
      });
    }
  }

  const Disk& disk_;
  const Progress& progress_;
  uint64_t member_hash_seed_ = 0;
  uint64_t next_id_ = 0;
  SlotsRow slots_;
  std::vector<KeyspaceId> keyspaces_;  // By database.
  uint64_t total_keys_ = 0;
  uint64_t checked_keys_ = 0;
  std::vector<std::string> problems_;
  uint64_t unlisted_ = 0;
};

}  // namespace

std::vector<std::string> CheckDisk(const Disk& disk, const Progress& progress) { return Checker(disk, progress).Run(); }

}  // namespace scoria
