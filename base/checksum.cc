#include "base/checksum.h"

#include <fmt/core.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

namespace scoria {

Checksum::Checksum() : state_(std::make_unique<XXH3_state_t>()) { XXH3_128bits_reset(state_.get()); }
Checksum::~Checksum() = default;

void Checksum::Add(std::string_view bytes) { XXH3_128bits_update(state_.get(), bytes.data(), bytes.size()); }

std::string Checksum::Hex() const {
  const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string Checksum::Of(std::string_view bytes) {
  Checksum checksum;
  checksum.Add(bytes);
  return checksum.Hex();
}

bool Checksum::IsWellFormed(std::string_view hex) {
  return hex.size() == kDigits && hex.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace scoria
