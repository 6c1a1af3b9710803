#pragma once

#include "storage/backup/object_store.h"

namespace scoria {

// Objects as files under `path`. Unless `create` is set, that must be a repository already.
std::unique_ptr<ObjectStore> OpenFolderStore(const std::string& path, bool create, const TransferOptions& options);

}  // namespace scoria
