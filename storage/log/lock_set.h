#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string_view>

namespace scoria {

// A key is locked by locking its stripe, which depends on its name alone: not on its database, nor on the
// process, since records name stripes.
using Stripe = uint16_t;
inline constexpr size_t kStripes = 4096;
Stripe StripeOf(std::string_view key);

// Stripes in ascending order, which is the order they are locked in.
class LockSet {
 public:
  // Holding every stripe is the exclusive gate: nothing else can touch any key.
  static LockSet Gate();

  void Add(Stripe stripe);
  void AddKey(std::string_view key) { Add(StripeOf(key)); }

  bool contains(Stripe stripe) const;
  bool empty() const { return stripes_.empty(); }
  bool is_gate() const { return stripes_.size() == kStripes; }
  auto begin() const { return stripes_.begin(); }
  auto end() const { return stripes_.end(); }

 private:
  absl::InlinedVector<Stripe, 8> stripes_;
};

}  // namespace scoria
