#include "base/random.h"

#include <random>

namespace scoria {
namespace {

std::mt19937_64& Generator() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device entropy;
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy()};
    return std::mt19937_64(seed);
  }();
  return generator;
}

}  // namespace

uint64_t RandomU64() { return Generator()(); }
uint64_t RandomBelow(uint64_t bound) { return std::uniform_int_distribution<uint64_t>(0, bound - 1)(Generator()); }

std::string SecureRandomHex(size_t digits) {
  std::random_device entropy("/dev/urandom");
  std::string hex(digits, '0');
  for (char& digit : hex) digit = "0123456789abcdef"[entropy() % 16];
  return hex;
}

}  // namespace scoria
