// What can be locked. A key's lock depends on its name alone: not on its database, nor on the process.
//
// The locks fall into 4,096 stripes, and a whole stripe can be locked at once. That is how a mirror locks, since a
// record names only stripes. Locking every stripe is *the gate*: nothing else can then touch any key.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string_view>

namespace scoria {

using Stripe = uint16_t;
inline constexpr size_t kStripes = 4096;

// The stripe, then 50 more bits of the key's hash, then 11 for a key or 10 for a whole stripe. So it is never 0 or 1.
enum class LockId : uint64_t {};

LockId LockOf(std::string_view key);
// For a writer that names no key, so that the gate still keeps it out. Each `owner` has its own.
LockId KeylessLock(uint64_t owner);
inline LockId WholeStripe(Stripe stripe) { return LockId{uint64_t{stripe} << 52 | 2}; }
inline Stripe StripeOf(LockId lock) { return static_cast<uint64_t>(lock) >> 52; }
inline bool Conflict(LockId a, LockId b) {
  return a == b || a == WholeStripe(StripeOf(b)) || b == WholeStripe(StripeOf(a));
}

// Keys or whole stripes, but not both, or its holder could wait for itself.
class LockSet {
 public:
  static LockSet Gate();

  void Add(LockId lock) {
    if (!is_gate_) locks_.push_back(lock);
  }
  void AddKey(std::string_view key) { Add(LockOf(key)); }
  // Puts them in the order in which locks are taken, once each.
  void Sort();

  bool is_gate() const { return is_gate_; }
  bool empty() const { return locks_.empty(); }
  size_t size() const { return locks_.size(); }
  const LockId* begin() const { return locks_.begin(); }
  const LockId* end() const { return locks_.end(); }

 private:
  absl::InlinedVector<LockId, 4> locks_;
  bool is_gate_ = false;
};

}  // namespace scoria
