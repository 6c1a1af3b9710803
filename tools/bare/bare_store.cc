#include "tools/bare/bare_store.h"

#include <fmt/core.h>
#include <rocksdb/cache.h>

#include "storage/rocks/database.h"
#include "storage/rocks/options.h"
#include "storage/rocks/rocksdb_compat.h"

namespace scoria {

BareStore::BareStore(const std::string& path, const MemoryBudget& memory) {
  const auto cache = rocksdb::NewLRUCache(memory.hot_tier() + memory.block_cache() - memory.memtables());
  const rocksdb::ColumnFamilyDescriptor family(rocksdb::kDefaultColumnFamilyName,
                                               FamilyOptions(Family::kMetadata, memory, cache));
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  Check(OpenRocksDb(DatabaseOptions({.memory = memory}, nullptr), path, {family}, /*read_only=*/false, handles, db_));
  Check(db_->DestroyColumnFamilyHandle(handles.front()));
}

void BareStore::Run(Request request, rocksdb::WriteBatch& batch) const {
  const std::string_view command = request[0];
  const std::string key = fmt::format("{}:", request[1]);
  if (command == "GET") return Get(key);
  if (command == "HGETALL") return Walk(key, UINT64_MAX);
  if (command == "ZREVRANGE") return Walk(key + 's', std::stoull(std::string(request[3])) + 1);
  if (command == "SET") {
    Get(key);
    Check(batch.Put(key, request[2]));
  } else if (command == "HSET") {
    Get(fmt::format("{}{}", key, request[2]));
    for (size_t i = 2; i < request.size(); i += 2)
      Check(batch.Put(fmt::format("{}{}", key, request[i]), request[i + 1]));
  } else if (command == "ZADD") {
    const std::string by_member = fmt::format("{}m{}", key, request[3]);
    Get(by_member);
    Check(batch.Put(by_member, request[2]));
    Check(batch.Put(fmt::format("{}s{}{}", key, request[2], request[3]), {}));
  } else {
    throw std::invalid_argument(fmt::format("it cannot run {}", command));
  }
}

void BareStore::Write(rocksdb::WriteBatch& batch) {
  if (batch.Count() > 0) Check(db_->Write({}, &batch));
  batch.Clear();
}

void BareStore::Get(const std::string& row_key) const {
  std::string value;
  if (const rocksdb::Status status = db_->Get(DiskRead(), row_key, &value); !status.IsNotFound()) Check(status);
}

void BareStore::Walk(const std::string& prefix, uint64_t max_rows) const {
  const std::unique_ptr<rocksdb::Iterator> row(db_->NewIterator(DiskRead()));
  std::string copy;
  for (row->Seek(prefix); max_rows-- > 0 && row->Valid() && row->key().starts_with(prefix); row->Next()) {
    copy.append(row->key().ToStringView()).append(row->value().ToStringView());
  }
  Check(row->status());
}

}  // namespace scoria
