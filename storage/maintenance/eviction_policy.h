#pragma once

namespace scoria {

enum class EvictionPolicy {
  kNone,
  kVolatileLru,
  kVolatileLfu,
  kVolatileLrm,
  kVolatileRandom,
  kVolatileTtl,
  kAllKeysLru,
  kAllKeysLfu,
  kAllKeysLrm,
  kAllKeysRandom
};

// Whether it evicts only keys that have a deadline.
constexpr bool IsVolatile(EvictionPolicy policy) {
  return policy >= EvictionPolicy::kVolatileLru && policy <= EvictionPolicy::kVolatileTtl;
}

}  // namespace scoria
