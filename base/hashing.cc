#include "base/hashing.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>

namespace scoria {

uint64_t HashBytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t HashForTable(std::string_view bytes) {
  static const uint64_t seed = [] {
    std::random_device entropy;
    return std::uniform_int_distribution<uint64_t>()(entropy);
  }();
  return HashBytes(bytes, seed);
}

}  // namespace scoria
