#include "storage/engine/store.h"

#include <cassert>
#include <cstdlib>

#include "base/errors.h"
#include "base/log.h"
#include "base/text.h"
#include "storage/engine/engine.h"
#include "storage/engine/transaction.h"
#include "storage/rocks/tombstone_hints.h"

namespace scoria {
namespace {

// Memory now holds writes that the log does not. Starting again from the log is the only way to agree with it.
[[noreturn]] void StopProcess(const std::string& reason) {
  Log(LogLevel::kWarning, "Stopping, because the write-ahead log cannot be written: {}", reason);
  std::_Exit(EXIT_FAILURE);
}

std::unique_ptr<Engine> OpenEngine(const DataDirectory& directory, const StoreOptions& options) {
  const StoreEnvironment& environment = options.environment;
  return std::make_unique<Engine>(DiskOptions{.path = DataDirectory::RowsPath(directory.path()),
                                              .memory = options.tuning.memory,
                                              .env = environment.files,
                                              .progress = environment.progress},
                                  options.databases, *environment.clock,
                                  environment.on_log_failure ? environment.on_log_failure : StopProcess);
}

}  // namespace

Store::Store(const StoreOptions& options) try
    : clock_(*options.environment.clock),
      opened_ms_(clock_.NowMs()),
      directory_(options.directory),
      engine_(OpenEngine(directory_, options)),
      log_(engine_->committer),
      max_backlog_bytes_(engine_->disk.volume().Measure().budget().backlog()) {
  Tune(options.tuning);
  if (options.role == Role::kMirror) DiscardUnfinishedObjects(kFirstLocalId);  // The primary may yet finish the others.
  else ChangeRole(options.role);
} catch (const std::runtime_error& error) {
  throw StorageError(fmt::format("cannot use the data directory {}: {}", Quote(options.directory), error.what()));
}

Store::~Store() = default;

std::string Store::EngineVersion() { return Disk::EngineVersion(); }

void Store::Tune(const StoreTuning& tuning) {
  const MutexLock lock(mutex_);
  tuning_ = tuning;
  Retune();
}

void Store::ScaleCaches(uint64_t scale) {
  const MutexLock lock(mutex_);
  cache_scale_ = scale;
  Retune();
}

void Store::TrimCaches() { engine_->hot_tier.Trim(); }

void Store::Retune() {
  const MemoryBudget memory{.total = tuning_.memory.total / (budget_is_shared_ ? 2 : 1), .cache_scale = cache_scale_};
  engine_->disk.Resize(memory);
  engine_->hot_tier.Resize(tuning_.hot_tier_bytes.value_or(memory.hot_tier()));
  engine_->committer.Configure(tuning_.sync, memory.unlogged_groups());
  const BacklogLimit limit{std::min(tuning_.backlog.bytes, max_backlog_bytes_),
                           std::min(tuning_.backlog.bytes_while_read, max_backlog_bytes_), max_backlog_bytes_};
  journal().backlog().SetLimit(limit);
  commands().backlog().SetLimit(limit);
}

void Store::PrepareToClose() { engine_->committer.StopWaitingForSpace(); }

Store::SecondBudget::SecondBudget(Store& store) : store_(store) {
  const MutexLock lock(store.mutex_);
  while (store.budget_is_shared_) store.budget_returned_.Wait(store.mutex_);
  store.budget_is_shared_ = true;
  store.Retune();
}

Store::SecondBudget::~SecondBudget() {
  const MutexLock lock(store_.mutex_);
  store_.budget_is_shared_ = false;
  store_.Retune();
  store_.budget_returned_.NotifyOne();
}

StoreOptions Store::SecondBudget::OptionsFor(std::string directory, Role role) const {
  const MutexLock lock(store_.mutex_);
  return {.directory = std::move(directory),
          .databases = store_.databases(),
          .role = role,
          .tuning = {.memory = {.total = store_.tuning_.memory.total / 2}, .sync = SyncPolicy::kNever},
          .environment = {.clock = &store_.clock_, .on_log_failure = [](const std::string& /*reason*/) {}}};
}

void Store::Assume(Role role, [[maybe_unused]] const Transaction& gate) {
  assert(gate.holds_gate());
  ChangeRole(role);
}

void Store::ChangeRole(Role role) {
  if (role == role_) return;
  if (role == Role::kMirror) commands().End();
  log_.WaitUntilAllApplied();
  journal().SetCopying(role == Role::kMirror);
  role_ = role;
  engine_->NoteExpiry(0);  // The sweeper has not looked at the rows that came while this was a replica.
  // From here on the data is no longer Redis's, and following it again takes a full sync.
  if (role == Role::kPrimary) engine_->committer.Commit({{Row::Absent(SystemRowKey(SystemTag::kUpstream))}});
  if (role != Role::kMirror) DiscardUnfinishedObjects(0);
}

UpstreamRow Store::ReadUpstream() {
  log_.WaitUntilAllApplied();
  return engine_->disk.Read<UpstreamRow>(SystemRowKey(SystemTag::kUpstream));
}

void Store::ForgetPosition(const Transaction& gate) {
  Assume(Role::kMirror, gate);
  log_.WaitUntilAllApplied();
  engine_->committer.Commit({{Row::Absent(SystemRowKey(SystemTag::kUpstream))}});
  journal().EndHistory();
  log_.Sync();
}

void Store::ReplaceRowsWith(const std::string& directory, [[maybe_unused]] const Transaction& gate) {
  assert(gate.holds_gate() && role_ == Role::kMirror);
  log_.Sync();
  try {
    directory_.AcceptRows(directory);
    const auto while_closed = [&] {
      engine_->hot_tier.Clear();  // Not before, when a Fetch could still add one of the old rows.
      directory_.InstallAcceptedRows(directory);
    };
    engine_->disk.Reopen(while_closed, [&] { engine_->Load(); });
  } catch (const std::runtime_error& error) {  // Starting again finds the old rows or the new, whole.
    Log(LogLevel::kWarning, "Stopping, because the data of a full sync cannot be put in place: {}", error.what());
    std::_Exit(EXIT_FAILURE);
  }
}

void Store::NoteIfCold(DbIndex db, std::string_view key, std::vector<std::string>& row_keys) {
  std::string row_key = MetadataRowKey(engine_->catalog.keyspace(db), key);
  if (!engine_->IsHot(row_key)) row_keys.push_back(std::move(row_key));
}

uint64_t Store::Fetch(std::vector<std::string> row_keys) { return engine_->Fetch(std::move(row_keys)); }

LibrariesRow Store::ReadLibraries() {
  log_.WaitUntilAllApplied();
  return engine_->disk.Read<LibrariesRow>(SystemRowKey(SystemTag::kLibraries));
}

void Store::FlushMemtables() { engine_->disk.FlushMemtables(); }

DbIndex Store::databases() const { return engine_->catalog.databases(); }
SlotsRow Store::slots() const { return engine_->catalog.slots(); }
bool Store::Owns(Slot slot) const { return engine_->catalog.Owns(slot); }
KeyCounts Store::LoggedCounts(DbIndex db) const { return engine_->catalog.LoggedCounts(db); }
Journal& Store::journal() { return engine_->journal; }
CommandStream& Store::commands() { return engine_->commands; }
KeyLocks& Store::locks() { return engine_->locks; }

CacheReport Store::caches() const {
  const BlockReads blocks = engine_->disk.block_reads();
  return {engine_->hot_tier.bytes(), engine_->disk.cache_bytes(), blocks.from_cache, blocks.from_files,
          engine_->disk.tombstone_hints().total_skipped()};
}

void Store::DiscardUnfinishedObjects(ObjectId first) {
  const RowRange records{.begin = SystemRowKey(SystemTag::kBuilding, first),
                         .end = RowsStartingWith(SystemRowKey(SystemTag::kBuilding)).end};
  for (auto record = engine_->disk.Scan(records); record.valid(); record.Next()) {
    engine_->DiscardUnfinished(LastIdInSystemRow(record.key()));
  }
}

}  // namespace scoria
