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

// A row does not say which key it belongs to. But every change to a key is announced, so the rows of a transaction that
// announces none of ours are of no interest.
void SlotWatch::NoteWhileOn(std::span<const Row> rows, std::span<const Effect> effects) {
  const MutexLock lock(mutex_);
  bool concerns_us = false;
  for (const Effect& effect : effects) {
    const bool is_change = effect.kind == Effect::Kind::kKeyChanged || effect.kind == Effect::Kind::kKeyReady;
    if (!is_change || !slots_[SlotOf(effect.key)]) continue;
    concerns_us = true;
    Add(changes_.keys, effect.key);
  }
  if (!concerns_us) return;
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
