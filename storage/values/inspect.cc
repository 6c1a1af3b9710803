#include "storage/values/inspect.h"

#include <algorithm>
#include <cmath>

#include "storage/engine/engine.h"
#include "storage/engine/row_cursor.h"
#include "storage/engine/store.h"
#include "storage/values/type_table.h"

namespace scoria {
namespace {

// Redis's counter starts at 5, takes about 10n uses to go from 5+n to 6+n, and loses one for each idle minute.
constexpr int64_t kFirstFrequency = 5;
constexpr int64_t kUsesPerSquaredStep = 5;
constexpr int64_t kDecaySeconds = 60;

// Measures the first rows of an object in one family. The disk's estimate stands for the rest.
uint64_t BytesInFamily(Transaction& txn, Family family, ObjectId object, uint64_t rows_to_measure) {
  RowRange rows = RowsStartingWith(RowPrefix(family, object));
  RowCursor row(txn, rows);
  uint64_t bytes = 0;
  for (uint64_t measured = 0; row.valid() && measured < rows_to_measure; row.Next(), ++measured) {
    bytes += row.key().size() + row.value().size();
  }
  if (!row.valid()) return bytes;
  rows.begin = row.key();
  return bytes + txn.store().engine().disk.ApproximateBytes(rows);
}

RowUsage UsageOf(const Key& key) { return key.txn().store().engine().hot_tier.Usage(key.row().key()); }

std::function<void()> SettingUsage(const Key& key, int64_t idle_s, uint32_t uses) {
  const RowUsage usage{static_cast<uint32_t>(std::max<int64_t>(key.txn().now_ms() / 1000 - idle_s, 1)), uses};
  return [&hot_tier = key.txn().store().engine().hot_tier, row_key = std::string(key.row().key()), usage] {
    hot_tier.SetUsage(row_key, usage);
  };
}

}  // namespace

std::string_view TypeName(ValueType type) { return RowOf(type).name; }
std::string_view EncodingName(const Key& key) { return RowOf(key.metadata().type).encoding(key); }

uint64_t StoredBytes(const Key& key, uint64_t rows_to_measure) {
  uint64_t bytes = key.row().key().size() + key.row().value().size();
  if (key.metadata().object == 0) return bytes;
  for (const Family family : RowOf(key.metadata().type).families) {
    bytes += BytesInFamily(key.txn(), family, key.metadata().object, rows_to_measure);
  }
  return bytes;
}

int64_t IdleSeconds(const Key& key) {
  const int64_t used_s = UsageOf(key).last_used_s;
  const int64_t since_s = used_s != 0 ? used_s : key.txn().store().opened_ms() / 1000;
  return std::max<int64_t>(key.txn().now_ms() / 1000 - since_s, 0);
}

int64_t AccessFrequency(const Key& key) {
  const int64_t steps = std::lround(std::ceil(std::sqrt(UsageOf(key).uses / double{kUsesPerSquaredStep})));
  return std::clamp<int64_t>(kFirstFrequency + steps - IdleSeconds(key) / kDecaySeconds, 0, UINT8_MAX);
}

std::function<void()> SettingIdleSeconds(const Key& key, int64_t idle_s) { return SettingUsage(key, idle_s, 0); }

std::function<void()> SettingAccessFrequency(const Key& key, int64_t frequency) {
  const int64_t steps = frequency - kFirstFrequency;
  if (steps < 0) return SettingUsage(key, -steps * kDecaySeconds, 0);
  return SettingUsage(key, 0, kUsesPerSquaredStep * steps * steps);
}

}  // namespace scoria
