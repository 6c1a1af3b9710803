#include "storage/engine/slot_watch.h"

#include <utility>

namespace scoria {

void SlotWatch::Start(const SlotSet& slots, uint64_t max_bytes) {
  const MutexLock lock(mutex_);
  slots_ = slots;
  max_bytes_ = max_bytes;
  changes_ = {};
  is_on_ = true;
}

void SlotWatch::Stop() {
  is_on_ = false;
  Take();
}

SlotWatch::Changes SlotWatch::Take() {
  const MutexLock lock(mutex_);
  return std::exchange(changes_, {});
}

bool SlotWatch::CoversSlot(Slot slot) {
  const MutexLock lock(mutex_);
  return slots_[slot];
}

void SlotWatch::Note(std::span<const std::string> covered_keys, std::span<const Row> rows) {
  const MutexLock lock(mutex_);
  for (const std::string& key : covered_keys) Add(changes_.keys, key);
  for (const Row& row : rows) {
    const bool names_object = IsSystemRow(row.key(), SystemTag::kObject) && row.exists();
    if (names_object || HoldsObjects(FamilyOf(row.key()))) Add(changes_.rows, row.key());
  }
}

void SlotWatch::Add(absl::btree_set<std::string>& names, std::string_view name) {
  changes_.has_overflowed |= changes_.bytes > max_bytes_;
  if (!changes_.has_overflowed && names.emplace(name).second) changes_.bytes += 2 * sizeof(std::string) + name.size();
}

}  // namespace scoria
