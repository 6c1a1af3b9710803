#pragma once

#include "storage/engine/engine.h"
#include "storage/engine/store.h"
#include "storage/maintenance/check.h"

namespace scoria {

// What `scoria-admin check` would say of an open store in which nobody is writing.
inline std::vector<std::string> CheckStore(Store& store) {
  store.log().WaitUntilAllApplied();
  return CheckDisk(store.engine().disk);
}

}  // namespace scoria
