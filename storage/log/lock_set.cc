#include "storage/log/lock_set.h"

#include <algorithm>

#include "base/hashing.h"

namespace scoria {
namespace {

LockId LockOfHash(uint64_t hash) { return LockId{hash % kStripes << 52 | hash / kStripes | 3}; }

}  // namespace

LockId LockOf(std::string_view key) { return LockOfHash(HashBytes(key, /*seed=*/0)); }
LockId KeylessLock(uint64_t owner) { return LockOfHash(owner << 14 | owner % kStripes); }

LockSet LockSet::Gate() {
  LockSet gate;
  for (size_t stripe = 0; stripe < kStripes; ++stripe) gate.Add(WholeStripe(stripe));
  gate.is_gate_ = true;
  return gate;
}

void LockSet::Sort() {
  if (is_gate_ || size() < 2) return;
  std::sort(locks_.begin(), locks_.end());
  locks_.erase(std::unique(locks_.begin(), locks_.end()), locks_.end());
}

}  // namespace scoria
