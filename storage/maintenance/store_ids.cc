#include "storage/maintenance/store_ids.h"

#include <fstream>
#include <iterator>
#include <span>

#include "base/file.h"
#include "encoding/backup_manifest.h"
#include "storage/engine/engine.h"
#include "storage/engine/store.h"

namespace scoria {
namespace {

constexpr const char* kFormerStores = "/FORMER_STORES";

std::string PresentIdOf(Store& store) { return StoreIdOf(store.engine().catalog.member_hash_seed()); }

void WriteFormerIds(const std::string& folder, std::span<const std::string> ids) {
  if (ids.size() < 2) return;
  File file(folder + kFormerStores, File::Mode::kCreate);
  for (const std::string& id : ids.first(ids.size() - 1)) file.Write(id + '\n');
  file.Sync();
}

}  // namespace

StoreIds::StoreIds(Store& store) : store_(store), ids_(FormerIn(DataDirectory::RowsPath(store.directory().path()))) {
  ids_.push_back(PresentIdOf(store));
}

std::vector<std::string> StoreIds::All() {
  const MutexLock lock(mutex_);
  if (std::string id = PresentIdOf(store_); id != ids_.back()) ids_.push_back(std::move(id));
  // Each full sync takes the file away with the old rows, even one that brings the same store.
  const std::string rows = DataDirectory::RowsPath(store_.directory().path());
  if (ids_.size() > 1 && FormerIn(rows).size() + 1 != ids_.size()) WriteFormerIds(rows, ids_);
  return ids_;
}

void StoreIds::WriteInto(const std::string& checkpoint) { WriteFormerIds(checkpoint, All()); }

std::vector<std::string> StoreIds::FormerIn(const std::string& checkpoint) {
  std::ifstream file(checkpoint + kFormerStores);
  return {std::istream_iterator<std::string>(file), {}};
}

}  // namespace scoria
