#include "storage/log/lock_set.h"

#include <algorithm>
#include <numeric>

#include "base/hashing.h"

namespace scoria {

Stripe StripeOf(std::string_view key) { return HashBytes(key, /*seed=*/0) % kStripes; }

void LockSet::Add(Stripe stripe) {
  const auto* const place = std::lower_bound(stripes_.begin(), stripes_.end(), stripe);
  if (place == stripes_.end()) stripes_.push_back(stripe);
  else if (*place != stripe) stripes_.insert(place, stripe);
}

LockSet LockSet::Gate() {
  LockSet gate;
  gate.stripes_.resize(kStripes);
  std::iota(gate.stripes_.begin(), gate.stripes_.end(), 0);
  return gate;
}

bool LockSet::contains(Stripe stripe) const { return std::binary_search(begin(), end(), stripe); }

}  // namespace scoria
