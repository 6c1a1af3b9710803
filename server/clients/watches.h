#pragma once

#include <map>
#include <string_view>

#include "base/mutex.h"
#include "server/clients/client.h"
#include "server/clients/key_filter.h"

namespace scoria {

// Who WATCHes which key. A watch is added and broken under the key's lock. Thread-safe.
class Watches {
 public:
  // These two are for the thread that runs the client.
  void Add(Client& client, const DbKey& key, bool exists);
  void Forget(Client& client);

  void BreakKey(DbIndex db, std::string_view key);
  // For a flush or a swap. Neither is a change to a key that was absent and still is.
  void BreakExistingKeys(DbIndex db);

  std::vector<std::string> KeysIn(DbIndex db);
  size_t key_count() const { return watched_.size(); }

 private:
  Mutex mutex_;
  std::map<DbKey, std::map<Client*, bool /*existed*/>> watchers_ ABSL_GUARDED_BY(mutex_);
  KeyFilter watched_;
};

}  // namespace scoria
