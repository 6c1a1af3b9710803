#include "storage/engine/lock_set.h"

#include <algorithm>
#include <numeric>

#include "encoding/hashing.h"

namespace scoria {

Stripe StripeOf(std::string_view key) { return HashForTable(key) % kStripes; }

void LockSet::Add(Stripe stripe) {
  const auto* const place = std::lower_bound(stripes_.begin(), stripes_.end(), stripe);
  if (place == stripes_.end()) stripes_.push_back(stripe);
  else if (*place != stripe) stripes_.insert(place, stripe);
}

void LockSet::AddAll() {
  stripes_.resize(kStripes);
  std::iota(stripes_.begin(), stripes_.end(), 0);
}

bool LockSet::contains(Stripe stripe) const { return std::binary_search(begin(), end(), stripe); }

}  // namespace scoria
