#pragma once

#include <cstdint>
#include <string>

namespace scoria {

// Quick, and not for secrets.
uint64_t RandomU64();
uint64_t RandomBelow(uint64_t bound);

// Picks `count` of `total` items that go by one at a time, or all if there are fewer. Every choice is as likely.
class Selection {
 public:
  Selection(uint64_t count, uint64_t total) : wanted_(count), unseen_(total) {}

  bool TakesNext() {
    const bool taken = RandomBelow(unseen_--) < wanted_;
    wanted_ -= taken;
    return taken;
  }

 private:
  uint64_t wanted_;
  uint64_t unseen_;
};

// From the operating system's generator.
std::string SecureRandomHex(size_t digits);

}  // namespace scoria
