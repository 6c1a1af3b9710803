#include "storage/values/inspect.h"

#include <algorithm>
#include <cmath>

#include "storage/engine/engine.h"
#include "storage/engine/row_cursor.h"
#include "storage/engine/store.h"
#include "storage/values/type_table.h"

namespace scoria {
namespace {

constexpr int kRowsToMeasure = 256;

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

std::string_view TypeName(ValueType type) { return RowOf(type).name; }
std::string_view EncodingName(const Key& key) { return RowOf(key.metadata().type).encoding(key); }

uint64_t StoredBytes(const Key& key) {
  uint64_t bytes = key.row().key().size() + key.row().value().size();
  if (key.metadata().object == 0) return bytes;
  for (const Family family : RowOf(key.metadata().type).families) {
    bytes += BytesInFamily(key.txn(), family, key.metadata().object);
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
