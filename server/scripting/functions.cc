#include "server/scripting/functions.h"

#include <set>

namespace scoria {
namespace {

constexpr std::string_view kAnyLock = "\xff libraries";

}  // namespace

Functions::Libraries Functions::Open(Transaction& txn) {
  txn.RequireLock(kAnyLock);
  FollowRow(txn);
  const MutexLock lock(mutex_);
  return libraries_;
}

// Until a lock is held the libraries may change, so the first look only says which lock to take.
std::shared_ptr<Library> Functions::LockLibraryOf(Transaction& txn, const std::string& function) {
  const std::shared_ptr<Library> likely = LibraryOf(function);
  txn.RequireLock(likely ? likely->lock_name() : kAnyLock);
  FollowRow(txn);
  std::shared_ptr<Library> library = LibraryOf(function);
  if (library && library != likely) txn.RequireLock(library->lock_name());
  return library;
}

std::shared_ptr<Library> Functions::LibraryOf(const std::string& function) const {
  const MutexLock lock(mutex_);
  const auto found = by_function_.find(function);
  return found == by_function_.end() ? nullptr : found->second;
}

void Functions::FollowRow(Transaction& txn) {
  Row row = txn.Libraries();
  Libraries loaded;
  {
    const MutexLock lock(mutex_);
    if (row_ && (row_->value().data() == row.value().data() || row_->value() == row.value())) {
      row_ = std::move(row);  // It may have been evicted and read again. The next comparison will be of addresses.
      return;
    }
    loaded = libraries_;
  }
  txn.RequireGate();
  Libraries libraries;
  for (const std::string& source : LibrariesRow::Decode(row.value()).sources) {
    const std::string name = Library::NameOf(source, Library::Standing::kAccepted);
    std::shared_ptr<Library>& library = libraries[name] = loaded[name];
    if (library && library->source() == source) continue;
    library = std::make_shared<Library>(source, txn.limits().memory.one_script(), Library::Standing::kAccepted);
  }
  Adopt(std::move(row), std::move(libraries));
}

void Functions::Replace(Transaction& txn, Libraries libraries) {
  LibrariesRow stored;
  std::set<std::string_view> names;
  for (const auto& [library_name, library] : libraries) {
    stored.sources.push_back(library->source());
    for (const auto& [name, function] : library->functions()) {
      if (!names.insert(name).second) throw Error("Function {} already exists", function.name);
    }
  }
  Row row = txn.SetLibraries(stored);
  if (const size_t limit = txn.limits().memory.script_sources(); row.value().size() > limit) {
    throw Error("libraries would take more than the {} bytes that maxmemory allows them", limit);
  }
  Adopt(std::move(row), std::move(libraries));
}

void Functions::Adopt(Row row, Libraries libraries) {
  const MutexLock lock(mutex_);
  row_ = std::move(row);
  libraries_ = std::move(libraries);
  by_function_.clear();
  for (const auto& [library_name, library] : libraries_) {
    for (const auto& [name, function] : library->functions()) by_function_.emplace(name, library);
  }
}

Functions::Totals Functions::totals() const {
  const MutexLock lock(mutex_);
  Totals totals{.libraries = libraries_.size(), .functions = by_function_.size()};
  for (const auto& [name, library] : libraries_) {
    totals.source_bytes += library->source().size();
    totals.interpreter_bytes += library->bytes();
  }
  return totals;
}

}  // namespace scoria
