// A repository belongs to the store that its newest backup is of. Another store's backups would soon push the owner's
// out, as when two servers share a setting, or one starts with an empty disk.
#pragma once

#include <span>
#include <string>

#include "storage/backup/repository.h"

namespace scoria {

// What the files of a store that is not running say of it.
struct StoreFacts {
  std::string store_id;
  HistoryPosition position;

  // Opens the folder of rows as a server would, but writes nothing. Throws std::runtime_error if it does not open.
  static StoreFacts Of(const std::string& rows_path);
};

// Throws StorageError unless the repository has no owner, or its owner is one of `store_ids`.
void RequireOwner(const Repository& repository, std::span<const std::string> store_ids);

}  // namespace scoria
