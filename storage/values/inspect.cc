#include "storage/values/inspect.h"

#include <algorithm>
#include <cmath>

#include "base/numbers.h"
#include "storage/engine/engine.h"
#include "storage/engine/row_cursor.h"
#include "storage/engine/store.h"
#include "storage/types/list.h"

namespace scoria {
namespace {

constexpr size_t kMaxEmbeddedBytes = 41;  // Of the key and the value together.
constexpr int kRowsToMeasure = 256;

std::string_view StringEncodingName(const Key& key) {
  const Metadata& metadata = key.metadata();
  if (metadata.backing != Backing::kInline) return "raw";
  if (ParseInt64(metadata.payload)) return "int";
  return key.name().size() + metadata.size <= kMaxEmbeddedBytes ? "embstr" : "raw";
}

// Measures the first rows of an object in one family. The disk's estimate stands for the rest.
uint64_t BytesInFamily(Transaction& txn, Family family, ObjectId object) {
  RowRange rows = RowsStartingWith(RowPrefix(family, object));
  RowCursor row(txn, rows);
  uint64_t bytes = 0;
  for (int measured = 0; row.valid() && measured < kRowsToMeasure; row.Next(), ++measured) {
    bytes += row.key().size() + row.value().size();
  }
  if (!row.valid()) return bytes;
  rows.begin = row.key();
  return bytes + txn.store().engine().disk.ApproximateBytes(rows);
}

RowUsage UsageOf(const Key& key) { return key.txn().store().engine().hot_tier.Usage(key.row().key()); }

}  // namespace

std::string_view EncodingName(const Key& key) {
  const Metadata& metadata = key.metadata();
  if (metadata.backing == Backing::kInlineIntegers) return "intset";
  if (metadata.backing == Backing::kInlineExpiring) return "listpackex";
  const bool small = metadata.backing != Backing::kRows;
  switch (metadata.type) {
    case ValueType::kString: return StringEncodingName(key);
    case ValueType::kList: return List(key).FitsInListpack() ? "listpack" : "quicklist";
    case ValueType::kSet: return small ? "listpack" : "hashtable";
    case ValueType::kSortedSet: return small ? "listpack" : "skiplist";
    case ValueType::kHash: return small ? "listpack" : "hashtable";
    case ValueType::kStream: return "stream";
    case ValueType::kBloomFilter:
    case ValueType::kCuckooFilter: return "raw";
  }
  return "unknown";
}

uint64_t StoredBytes(const Key& key) {
  uint64_t bytes = key.row().key().size() + key.row().value().size();
  if (key.metadata().object == 0) return bytes;
  for (const Family family : kFamilies) {
    if (HoldsObjects(family)) bytes += BytesInFamily(key.txn(), family, key.metadata().object);
  }
  return bytes;
}

int64_t IdleSeconds(const Key& key) {
  const int64_t since_s = std::max<int64_t>(UsageOf(key).last_used_s, key.txn().store().opened_ms() / 1000);
  return std::max<int64_t>(key.txn().now_ms() / 1000 - since_s, 0);
}

// Redis's counter starts at 5, takes about 10n uses to go from 5+n to 6+n, and loses one for each idle minute.
int64_t AccessFrequency(const Key& key) {
  const int64_t counter = 5 + std::lround(std::ceil(std::sqrt(UsageOf(key).uses / 5.0)));
  return std::max<int64_t>(counter - IdleSeconds(key) / 60, 0);
}

}  // namespace scoria
