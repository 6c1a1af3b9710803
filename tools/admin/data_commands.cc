#include <fmt/core.h>

#include "base/errors.h"
#include "base/text.h"
#include "storage/engine/keyspace.h"
#include "storage/maintenance/check.h"
#include "storage/maintenance/repair.h"
#include "storage/rdb/files.h"
#include "storage/rocks/disk.h"
#include "storage/values/dump.h"
#include "tools/admin/commands.h"
#include "tools/admin/terminal.h"

namespace scoria {
namespace {

// A mistyped path must not become a new, empty store.
template <typename Directory = DataDirectory>
Directory OpenExisting(const std::string& path) try {
  if (!DataDirectory::HoldsData(path)) throw StorageError("it holds no data");
  return Directory(path);
} catch (const StorageError& error) {
  throw StorageError(fmt::format("cannot use the data directory {}: {}", Quote(path), error.what()));
}

std::vector<std::string> ProblemsIn(const std::string& directory) try {
  const Disk disk({.path = DataDirectory::NewestRowsPath(directory), .opening = Opening::kReadOnly});
  return CheckDisk(disk, ShowProgress);
} catch (const StorageError& error) {
  return {fmt::format("the store does not open: {}", error.what())};
}

ExitCode CheckAndReport(const std::string& directory) {
  const std::vector<std::string> problems = ProblemsIn(directory);
  for (const std::string& problem : problems) PrintLine(problem);
  if (!problems.empty()) return ExitCode::kFoundDamage;
  PrintLine("The check found no problems.");
  return ExitCode::kDone;
}

void PrintLoss(const RepairLoss& loss) {
  PrintLine(fmt::format("Cut the log at the damage. Commit groups up to {} are kept, and every later write is lost.",
                        loss.last_kept));
  if (loss.last_seen <= loss.last_kept) return PrintLine("Nothing beyond the damage could be read.");
  PrintLine(fmt::format("That is at least {} groups, which changed at least {} keys{}", loss.last_seen - loss.last_kept,
                        loss.changed_keys, loss.listed.empty() ? "." : ", among them:"));
  for (const auto& [db, name] : loss.listed) PrintLine(fmt::format("  {} in database {}", Quote(name), db));
}

StoreOptions StoreOptionsFor(const AdminOptions& options) {
  return {.directory = options.directory, .databases = options.databases, .tuning = {.memory = {options.maxmemory}}};
}

void NameFilters(Store& store, const Limits& limits, std::string_view fate) {
  Transaction txn(store, limits, Thread::kWorker);
  txn.Begin();
  for (DbIndex db = 0; db < txn.databases(); ++db) {
    for (KeyCursor keys(txn, db); keys.valid(); keys.Next()) {
      if (!rdb::IsFilter(keys.metadata().type)) continue;
      PrintLine(fmt::format("The filter {} in database {} {}.", Quote(keys.key()), db, fate));
    }
  }
}

}  // namespace

StoreOptions OptionsForReading(const AdminOptions& options) {
  OpenExisting(options.directory);
  StoreOptions untouched = StoreOptionsFor(options);
  untouched.role = Role::kMirror;  // If this is a replica, it can still resume afterwards.
  return untouched;
}

ExitCode CheckData(const AdminOptions& options) {
  const auto lock = OpenExisting<DirectoryLock>(options.directory);  // Opening it would also tidy it.
  return CheckAndReport(options.directory);
}

ExitCode RepairData(const AdminOptions& options) {
  const DataDirectory directory = OpenExisting(options.directory);
  try {
    if (const std::optional<RepairLoss> loss = RepairLog(directory)) PrintLoss(*loss);
    else PrintLine("The log needs no repair, and nothing was lost.");
  } catch (const StorageError& error) {
    throw StorageError(fmt::format("cutting the log does not make the store open: {}", error.what()));
  }
  return CheckAndReport(directory.path());
}

ExitCode ImportData(const AdminOptions& options) {
  const uint64_t keys =
      rdb::Import(options.files, StoreOptionsFor(options), {.memory = {options.maxmemory}}, ShowProgress);
  PrintLine(fmt::format("Imported {} keys into {}.", keys, Quote(options.directory)));
  return ExitCode::kDone;
}

ExitCode ExportData(const AdminOptions& options) {
  Store store(OptionsForReading(options));
  const Limits limits{.memory = {options.maxmemory}};
  NameFilters(store, limits, options.skip_filters ? "is left out" : "needs Scoria: for Redis, give --skip-filters");
  const rdb::Exported exported =
      rdb::Export(store, limits, options.file, {.skip_filters = options.skip_filters, .progress = ShowProgress});
  PrintLine(fmt::format("Exported {} keys to {}: {}.", exported.keys, Quote(options.file), exported.DescribeVersion()));
  return ExitCode::kDone;
}

}  // namespace scoria
