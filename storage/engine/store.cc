#include "storage/engine/store.h"

#include <cstdlib>

#include "base/errors.h"
#include "base/log.h"
#include "base/text.h"

namespace scoria {
namespace {

// Memory now holds writes that the log does not. Starting again from the log is the only way to agree with it.
[[noreturn]] void StopProcess(const std::string& reason) {
  Log(LogLevel::kWarning, "Stopping, because the write-ahead log cannot be written: {}", reason);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

Store::Store(const StoreOptions& options) try
    : clock_(*options.environment.clock),
      opened_ms_(clock_.NowMs()),
      directory_(options.directory),
      disk_({.path = DataDirectory::RowsPath(directory_.path()),
             .memory = options.tuning.memory,
             .env = options.environment.files}),
      max_backlog_bytes_(disk_.volume().Measure().budget().backlog()),
      catalog_(disk_, options.databases),
      backlog_(DataDirectory::RowsPath(directory_.path())),
      committer_(disk_, catalog_, backlog_,
                 options.environment.on_log_failure ? options.environment.on_log_failure : StopProcess),
      hot_tier_(0, committer_.applied()) {
  backlog_.Open(catalog_.progress_at_opening().offset);
  Tune(options.tuning);
  if (options.role == Role::kMirror) BuryUnfinishedObjects(kFirstLocalId);  // The primary may yet finish the others.
  else Assume(options.role);
} catch (const std::runtime_error& error) {
  throw StorageError(fmt::format("cannot use the data directory {}: {}", Quote(options.directory), error.what()));
}

void Store::Tune(const StoreTuning& tuning) {
  Retune([&] { tuning_ = tuning; });
}

void Store::ScaleCaches(uint64_t scale) {
  Retune([&] { cache_scale_ = scale; });
}

void Store::Retune(absl::FunctionRef<void()> change) {
  const std::lock_guard lock(tuning_mutex_);
  change();
  const MemoryBudget memory{.total = tuning_.memory.total / (on_loan_ ? 2 : 1), .cache_scale = cache_scale_};
  disk_.Resize(memory);
  hot_tier_.Resize(tuning_.hot_tier_bytes.value_or(memory.hot_tier()));
  committer_.Configure(tuning_.sync, memory.unlogged_groups());
  backlog_.SetLimit({std::min(tuning_.backlog.bytes, max_backlog_bytes_),
                     std::min(tuning_.backlog.bytes_while_read, max_backlog_bytes_)});
}

Store::Loan::Loan(Store& store) : store_(store), turn_(store.loan_mutex_) {
  store_.Retune([this] { store_.on_loan_ = true; });
}

Store::Loan::~Loan() {
  store_.Retune([this] { store_.on_loan_ = false; });
}

StoreOptions Store::Loan::OptionsFor(std::string directory, Role role) const {
  const std::lock_guard lock(store_.tuning_mutex_);
  return {.directory = std::move(directory),
          .databases = store_.catalog_.databases(),
          .role = role,
          .tuning = {.memory = {.total = store_.tuning_.memory.total / 2}, .sync = SyncPolicy::kNever},
          .environment = {.clock = &store_.clock_}};
}

void Store::Assume(Role role) {
  if (role == role_) return;
  committer_.WaitUntilApplied(committer_.committed());
  committer_.SetMirroring(role == Role::kMirror);
  role_ = role;
  // From here on the data is no longer Redis's, and following it again takes a full sync.
  if (role == Role::kPrimary) committer_.Commit({{Row::Absent(SystemRowKey(SystemTag::kUpstream))}});
  if (role != Role::kMirror) BuryUnfinishedObjects(0);
}

void Store::ExchangeRowsWith(const std::string& directory) {
  committer_.Sync();
  hot_tier_.Clear();
  std::string failure;
  try {
    disk_.Reopen([&] {
      try {
        ExchangePaths(DataDirectory::RowsPath(directory), DataDirectory::RowsPath(directory_.path()));
      } catch (const StorageError& error) {
        failure = error.what();
      }
      SyncDirectory(directory_.path());
    });
    committer_.Reload();
  } catch (const std::runtime_error& error) {
    Log(LogLevel::kWarning, "Stopping, because the data cannot be opened after a full sync: {}", error.what());
    std::_Exit(EXIT_FAILURE);
  }
  if (!failure.empty()) throw StorageError(failure);
}

uint64_t Store::Prefetch(DbIndex db, std::span<const std::string> keys) {
  std::vector<std::string> cold;
  for (const std::string& key : keys) {
    std::string row_key = MetadataRowKey(catalog_.keyspace(db), key);
    if (!hot_tier_.Find(HashedKey::Of(row_key), /*now_s=*/0)) cold.push_back(std::move(row_key));
  }
  return cold.size() > 1 ? disk_.Prefetch(cold) : 0;
}

void Store::Bury(ObjectId unfinished) {
  committer_.Commit({{Row::Absent(SystemRowKey(SystemTag::kBuilding, unfinished)),
                      Row(SystemRowKey(SystemTag::kDeadObject, unfinished), {})}});
}

void Store::BuryUnfinishedObjects(ObjectId first) {
  const RowRange records{.begin = SystemRowKey(SystemTag::kBuilding, first),
                         .end = RowsStartingWith(SystemRowKey(SystemTag::kBuilding)).end};
  for (auto record = disk_.Scan(records); record.valid(); record.Next()) Bury(LastIdInSystemRow(record.key()));
}

}  // namespace scoria
